#!/usr/bin/env bats
# What snug trace --access records of an ordinary user's workload.
# shellcheck disable=SC2016

load ../lib/helpers
load ../lib/account
load ../lib/access

every_use() {
    serve "$WORK/tool.sock"
    serve 0
    as_user ln -s ../secret link
    as_user touch out/old out/cut
    as_user sh -c 'printf "#!/bin/sh\nmv ../out/a ../b\n" >src/script; chmod +x src/script'
    trace sh -c 'access_do "$@" && cd src && ./script' sh read link read missing list src write out/a \
        remove out/old truncate out/cut mkdir out/new connect "$PORT" send "$PORT" bind 0 \
        connect "$WORK/tool.sock" exec /proc/self/exe

    local use seen
    seen=$(uses)
    for use in "read:$WORK/home/secret" "list:$PWD/src" "write:$PWD/out/a" "create:$PWD/out/a" \
        "remove:$PWD/out/old" "write:$PWD/out/cut" "create:$PWD/out/new" "remove:$PWD/out/a" \
        "create:$PWD/b" "connect:$PORT" "connect:$PORT/udp" bind:0 "unix:$WORK/tool.sock" \
        "exec:$PWD/src/script" "exec:$(realpath /bin/sh)"; do
        contains "$seen" " $use "
    done
    [[ $seen =~ exec:[^\ ]*/ld-linux ]]
    lacks "$seen" "$PWD/missing"
    lacks "$seen" "exec:$WORK/bin/snug"
}

@test "every kind of use is recorded, resolved: ptrace" {
    every_use
}

@test "every kind of use is recorded, resolved: eBPF" {
    need_ebpf
    BACKEND=ebpf every_use
}

@test "a path that cannot be followed marks the trace" {
    run trace access_do mkdir /proc/self/cwd/out/new
    contains "$(uses)" "a path that it used could not be read"
}

@test "a path that is too long for the file marks the trace" {
    run trace python3 -c 'import os
while len(os.getcwd()) < 3900:
    os.mkdir("d" * 100)
    os.chdir("d" * 100)
os.mkdir("x" * 250)'
    contains "$output" "incomplete: it used a path that is longer than a trace can hold"
    contains "$(snug show "$WORK/trace.json")" "longer than a trace can hold"
}
