#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154 # sh expands its own; run sets $stderr
# Every subcommand knows of the signal scope and of the bypass filter.

load ../lib/helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    profile_of scoped run_call
}

setup() {
    cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR"/*.json .
    echo '{"defaultAction": "SCMP_ACT_ALLOW"}' >open.json
    jq '.["x-snug"] = {version: 1, access: ["read:/", "exec:/"]}' open.json >files.json
}

teardown() {
    [[ -z ${outsider-} ]] || kill "$outsider"
}

start_outsider() {
    (($(access_abi) >= 6)) || skip "needs version 6 of Landlock"
    sleep 100 3>&- &
    outsider=$!
}

# Usage: changes OLD NEW STATUS
changes() {
    run "-$3" snug diff --format json "$1" "$2"
    output=$(jq -r '[.changes[] | "\(.change) \(.what)"] | join("; ")' <<<"$output")
}

@test "gen warns of a grant that lifts the signal scope, and diff counts it as wider" {
    run -0 snug gen -o lifted.json --allow 'tgkill(SIGABRT)' scoped.trace.json
    contains "$output" "allows tgkill(SIGABRT), so its signals"
    changes scoped.json lifted.json 1
    same "$output" "added signals to processes outside the tree"
    changes lifted.json scoped.json 0
    same "$output" "removed signals to processes outside the tree"
}

@test "a workload's own abort keeps the scope, and gen warns of an exact fit without it" {
    snug trace --backend ptrace -o abort.trace.json -- run_call tgkill 0 0 6
    run -0 snug gen -o p.json scoped.json abort.trace.json
    lacks "$output" "any process of the user"
    changes scoped.json p.json 0
    run -0 snug gen --fit exact -o p.json abort.trace.json
    contains "$output" "allows tgkill(SIGABRT), so its signals"
    changes scoped.json p.json 1
    contains "$output" "added signals to processes outside the tree"
}

@test "diff sees the scope go when only an origin changes" {
    jq '(.syscalls[] | select(.names == ["tgkill"] and .["x-origin"] == "margin"))["x-origin"] = "user"' \
        scoped.json >lifted.json
    changes scoped.json lifted.json 1
    same "$output" "added signals to processes outside the tree"
}

@test "a profile that can send no signal is no wider for having no scope" {
    snug gen -o exact.json --fit exact scoped.trace.json
    changes scoped.json exact.json 0
    lacks "$output" "signals to"
    snug gen -o owner.json --fit exact --allow 'fcntl(F_SETOWN)' scoped.trace.json
    snug gen -o scoped.json --allow 'fcntl(F_SETOWN)' scoped.trace.json
    changes scoped.json owner.json 1
    contains "$output" "added signals to"
}

@test "check lists a signal that run would keep inside the tree, and its advice lifts that" {
    start_outsider
    jq '.syscalls += [{names: ["tkill"], action: "SCMP_ACT_ALLOW", "x-origin": "margin"}]' scoped.json >p.json
    run -0 snug run -p p.json -- run_call tkill "$outsider" 0
    same "$output" EPERM
    run -159 --separate-stderr snug check -p p.json -- run_call tkill "$outsider" 0
    same "$output" ok
    contains "$stderr" "outside the profile: tkill($outsider, 0)"
    contains "$stderr" "keeps this profile's signals inside the tree"
    snug gen -o p.json --allow tkill p.json
    run -0 snug check -p p.json -- run_call tkill "$outsider" 0
    run -0 snug run -p p.json -- run_call tkill "$outsider" 0
    same "$output" ok
}

@test "check passes signals to the tool's children, its group and nobody, but not to its driver" {
    start_outsider
    jq '.syscalls = [{names: ["kill"], action: "SCMP_ACT_ALLOW", "x-origin": "margin"}]' open.json >p.json
    run -0 snug check -p p.json -- sh -c 'sleep 9 & kill $!; wait; kill -0 0; kill -0 $$; run_call kill NOBODY 0'
    run -0 snug check -p p.json -- sh -c 'run_call kill $$ 0; :'
    run -159 snug check -p p.json --only run_call -- sh -c 'run_call kill $$ 0; :'
}

@test "audit calls closed what the bypass filter refuses" {
    local open='[.findings[] | select(.where | index("snug run")) | .id] | " \(join(" ")) "' id
    for id in io-uring terminal-injection raw-sockets; do
        contains "$(snug audit --format json open.json | jq -r "$open")" " $id "
        lacks "$(snug audit --format json files.json | jq -r "$open")" " $id "
    done
    contains "$(snug audit --format json files.json | jq -r "$open")" " alg-sockets "
}

@test "diff names the calls that come back when the file rules go" {
    changes files.json open.json 1
    contains "$output" "added io_uring_setup"
    contains "$output" "widened ioctl(TIOCSTI)"
}

@test "diff and audit settle the bypass filter beside rules on whole arguments" {
    jq '.syscalls = [(38, 40) as $family | {names: ["socket"], action: "SCMP_ACT_ERRNO",
        args: [{index: 0, op: "SCMP_CMP_EQ", value: $family}]}]' files.json >p.json
    changes p.json p.json 0
    run -0 snug audit --format json p.json
    same "$(jq -c '.findings[] | select(.id == "raw-sockets").where' <<<"$output")" '["container"]'
}

@test "diff counts read: as wider than exec:, since it also lists" {
    jq '.["x-snug"].access = ["exec:/"]' files.json >exec.json
    changes exec.json files.json 1
    same "$output" "added read:/"
}

@test "gen names a grant that the bypass filter always refuses" {
    run -0 snug gen --allow 'socket(AF_INET, SOCK_RAW, 1)' scoped.json
    lacks "$output" "snug run refuses"
    jq '.["x-snug"].access = ["read:/"]' scoped.json >p.json
    run -0 snug gen --allow 'socket(AF_INET, SOCK_RAW, 1)' --allow 'socket(AF_INET6, SOCK_STREAM, 262)' \
        --allow 'socket(AF_INET, SOCK_STREAM, 0)' -o p.json p.json
    contains "$output" "snug run refuses socket(AF_INET, SOCK_RAW, IPPROTO_ICMP) and socket(AF_INET6, SOCK_STREAM,"
}
