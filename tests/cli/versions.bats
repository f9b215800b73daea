#!/usr/bin/env bats
# Files of older and newer format versions.
# shellcheck disable=SC2154 # run sets $stderr

load ../lib/helpers

FORMATS=$ROOT/tests/fixtures/formats

@test "a file of a newer version is refused by name, whatever else is new in it" {
    profile_of call run_call
    jq '.version = 3 | .novelty = 1' call.trace.json | tee old >newer.trace.json
    jq '.["x-snug"] += {version: 3, novelty: 1} | .defaultAction = "NEW"' call.json >newer.json
    refused() {
        run "$1" snug "${@:3}"
        contains "$output" "$2: format version "
        contains "$output" " is newer than this snug"
        contains "$output" "upgrade snug"
    }
    refused -2 "newer.trace.json: version" gen newer.trace.json
    refused -2 "newer.trace.json: version" show newer.trace.json
    refused -125 "newer.trace.json: version" trace --append -o newer.trace.json -- touch started
    refused -2 "newer.json: x-snug.version" gen newer.json
    refused -2 "newer.json: x-snug.version" audit newer.json
    refused -125 "newer.json: x-snug.version" run -p newer.json -- touch started
    [[ ! -e started ]]
    cmp newer.trace.json old
}

@test "a version 1 trace means what it did" {
    run -0 --separate-stderr snug gen --fit exact --runtime none "$FORMATS/v1.trace.json"
    contains "$stderr" "workload 'serve' was already running"
    [[ $(jq -c '[.architectures, (.syscalls[] | select(.action == "SCMP_ACT_ALLOW") |
        .names + [.args[]?.valueTwo])]' <<<"$output") == \
        '[["SCMP_ARCH_X86_64"],["exit_group","read"],["socket",1,1,0],["socket",2,1,0]]' ]]
    jq -e '["bind:53/udp", "connect:443", "exec:/usr/bin/tool", "read:/etc/hosts"]
        - .["x-snug"].access == []' <<<"$output"
    run -0 snug show "$FORMATS/v1.trace.json" socket
    contains "$output" "nscd probe socket(AF_UNIX"
    contains "$output" "dial (net.c:8)"
}

@test "a version 2 trace means what it did" {
    run -0 --separate-stderr snug gen --runtime none "$FORMATS/v2.trace.json"
    contains "$stderr" "chroot"
    contains "$stderr" "EPERM"
    jq -e '[.syscalls[] | select(.action == "SCMP_ACT_ALLOW").names[]] |
        index("getrusage") and (index("times") | not)' <<<"$output"
    jq -e '["connect:32768-60999", "read:$PWD/in", "read:/run/dns"] - .["x-snug"].access == []' <<<"$output"
}

@test "a version 1 profile means what it did" {
    ulimit -c 0
    confined() { snug run -p "$FORMATS/v1.json" -- run_call "$@"; }
    [[ $(confined socket AF_UNIX SOCK_STREAM 0) == ok ]]
    run -159 confined socket AF_INET SOCK_STREAM 0
    # An entry for the runtime alone.
    run -159 confined getppid
    # clone3, openat2, and a call newer than the profile.
    [[ $(confined 435) == ENOSYS && $(confined 437) == ENOSYS && $(confined mseal) == ENOSYS ]]
}

@test "a version 2 profile means what it did" {
    run -0 snug show "$FORMATS/v2.json" connect:8099
    contains "$output" "connect:8099 is allowed"
    run -0 snug show "$FORMATS/v2.json" connect:8100
    contains "$output" "connect:8100 is not allowed"
    run -0 --separate-stderr snug gen "$FORMATS/v2.json"
    same "$(jq -c '.["x-snug"] | [.version, .ownIds, .access, .deniedAccess]' <<<"$output")" \
        '[2,true,["bind:6000-6009/udp","connect:8000-8099","exec:/usr/bin/tool"],["connect:1-1023"]]'
}

@test "a profile is version 2 only while it holds a range" {
    jq '.["x-snug"].access = ["connect:80", "connect:81"]' "$FORMATS/v1.json" >old.json
    written() { snug gen "$@" old.json 2>/dev/null | jq -c '.["x-snug"] | [.version] + .access'; }
    same "$(written)" '[1,"connect:80","connect:81"]'
    same "$(written --allow connect:82-82)" '[1,"connect:80","connect:81","connect:82"]'
    same "$(written --allow connect:81-90)" '[2,"connect:80","connect:81-90"]'
    same "$(written --deny connect:81-90)" '[2,"connect:80"]'
}
