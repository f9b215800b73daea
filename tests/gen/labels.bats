#!/usr/bin/env bats
# Picking workloads with --label, in gen and check.

load ../lib/helpers

POD=$ROOT/tests/fixtures/formats/v2-containers.trace.json

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    snug trace -o t.json --label first -- trace_work call getsid
    snug trace -o t.json --append --label second/small -- trace_work call getcpu
    snug trace -o t.json --append --label second/large -- trace_work call times
    snug trace -o t.json --append --label secondary -- trace_work call getitimer
}

# Usage: marks ARGUMENT...
marks() {
    snug gen --fit exact -o p.json "$@" 2>err
    allowed_names p.json | grep -owE 'getcpu|getitimer|getsid|times' | paste -sd ' '
}

@test "--label picks whole labels" {
    same "$(marks t.json)" "getcpu getitimer getsid times"
    lacks "$(<err)" warning
    same "$(marks --label first t.json)" getsid
    run -2 snug gen --label second t.json
    same "$(marks --label second/large --label first t.json)" "getsid times"
}

@test "--label picks a container by its name, and not one below it" {
    jq '.workloads |= map(if .container == "web" then .label = "web/smoke"
        else .label = "web/helper/smoke" | .container = "web/helper" end)' "$POD" >nested.json
    snug gen -o web.json --label web nested.json
    contains "$(allowed_names web.json)" " getrusage "
    lacks "$(allowed_names web.json)" " times "
}

@test "a picked workload gives the profile that it would give alone" {
    snug trace -o alone.json --label second/small -- trace_work call getcpu
    diff <(snug gen alone.json) <(snug gen --label second/small t.json)
}

@test "--label holds across files, and leaves profiles whole" {
    snug trace -o other.json --label other -- trace_work call getsid
    same "$(marks --label secondary other.json t.json)" getitimer
    mv p.json old.json
    same "$(marks --label other old.json other.json t.json)" "getitimer getsid"
}

@test "a label that picks nothing is an error that lists the labels" {
    run -2 snug gen -o p.json --label first --label sec t.json
    contains "$output" "no workload has the label 'sec'"
    contains "$output" "the labels are first, second/small, second/large and secondary"
    [[ ! -e p.json ]]
}

@test "an incomplete workload stops gen only if it is picked" {
    jq '.workloads[0].incomplete = ["the buffer was full"]' t.json >broken.json
    same "$(marks --label secondary broken.json)" getitimer
    run -2 snug gen --label first broken.json
    contains "$output" "'first' is incomplete"
}

@test "check judges just the picked workloads, and its advice keeps the label" {
    snug gen --fit exact -o p.json --label first t.json
    run -0 snug check -p p.json --label first t.json
    run -159 snug check -p p.json --label secondary t.json
    contains "$output" getitimer
    lacks "$output" getcpu
    contains "$output" "snug gen -o p.json p.json --label secondary t.json"
    run -125 snug check -p p.json --label first -- true
    contains "$output" "--label picks from a trace"
}

@test "a container's margin follows its own imports" {
    snug gen -o web.json --label web "$POD"
    snug gen -o db.json --label db "$POD"
    contains "$(allowed_names web.json)" " getrusage "
    lacks "$(allowed_names db.json)" " getrusage "
    contains "$(allowed_names db.json)" " times "
    run -0 snug gen -o both.json "$POD"
    contains "$output" "this takes the containers web and db together"
}
