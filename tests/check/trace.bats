#!/usr/bin/env bats
# snug check, with a trace in place of a command.
# shellcheck disable=SC2154 # run sets $stderr

load ../lib/helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    profile_of p run_call getppid
}

trace() {
    snug trace --backend ptrace -o t.json -- "$@" >/dev/null
}

@test "a trace fits its own profile, probes and fall-backs included" {
    trace python3 -c 'import pwd, threading; pwd.getpwuid(0); threading.Thread().start()'
    local fit
    for fit in exact safe; do
        snug gen --fit "$fit" -o q.json t.json
        run -0 snug check -p q.json t.json
        same "$output" "snug: every call fits q.json"
    done
}

@test "a call outside is listed with its caller, and the printed command mends it" {
    trace run_call socket AF_INET SOCK_DGRAM 0
    run -159 snug check -p p.json p.trace.json ./t.json
    contains "$output" "outside the profile: socket(AF_INET, SOCK_DGRAM, 0) in run_call"
    contains "$output" "at main (run_call.c:"
    eval "${output##*to allow them: }"
    snug check -p p.json t.json
}

@test "a trace gets the verdict that its command gets" {
    local call live
    for call in getppid 'prlimit64 0 RLIMIT_CORE @xxxxxxxxxxxxxxxx 0' 'prlimit64 0 3 0 0' \
        'mmap 0 4096 PROT_WRITE|PROT_EXEC 34 -1 0' 'madvise 0 0 14' mseal 9999; do
        read -ra words <<<"$call"
        trace run_call "${words[@]}"
        run snug check -p p.json -- run_call "${words[@]}"
        live=$status
        run snug check -p p.json t.json
        same "$call: $status" "$call: $live"
    done
}

@test "a rule on what a trace does not record gives a warning" {
    echo '{"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"names": ["write"], "action": "SCMP_ACT_KILL",
        "args": [{"index": 0, "op": "SCMP_CMP_EQ", "value": 1}]}]}' >q.json
    run -0 snug check -p q.json p.trace.json
    contains "$output" "write is judged as if the arguments that a trace lacks were zero"
}

@test "a command is still a command, and an incomplete trace never passes" {
    touch run_call
    run -0 snug check -p p.json run_call
    contains "$output" "check does not confine"
    run -126 snug check -p p.json -- ./p.trace.json
    echo '#!/bin/sh' >script
    run -126 snug check -p p.json ./script
    run -125 snug check -p p.json p.json
    run -125 snug check -p p.json -o out.json p.trace.json
    jq '.workloads[0].incomplete = ["events were lost"]' p.trace.json >t.json
    run -125 snug check -p p.json t.json
    contains "$output" "the check is incomplete: events were lost"
}
