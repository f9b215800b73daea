#!/usr/bin/env bats
# The libraries that snug loads on demand.

load ../lib/helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    unset LD_LIBRARY_PATH
    mkdir lib
    echo '{"defaultAction": "SCMP_ACT_ALLOW",
           "syscalls": [{"names": ["getsid"], "action": "SCMP_ACT_KILL_PROCESS"}]}' >open.json
    cc -g -o stray -x c - <<'END'
#include <unistd.h>
int main(void) { return getsid(0) < 0; }
END
}

# Usage: without LIBRARY ARGUMENT...   Runs snug with an empty file in its place.
without() {
    local file
    file=$(objdump -p "$BUILD/snug-linked" | awk -v name="$1" '$1 == "NEEDED" && index($2, name) == 1 { print $2 }')
    rm -f lib/*
    : >"lib/$file"
    LD_LIBRARY_PATH=$PWD/lib snug "${@:2}"
}

# Usage: opened ARGUMENT...   What snug's first process opens.
opened() {
    ASAN_OPTIONS=detect_leaks=0 strace -qq -e trace=openat -o opened.log snug "$@"
    cat opened.log
}

@test "a plain run loads none of them" {
    run -0 opened run -p open.json -- true
    contains "$output" libjson-c
    for name in libbpf libcapstone libdw libelf libresolv libseccomp libsepol libyaml libz; do
        lacks "$output" "/$name"
    done
}

@test "a missing library is named, and the command does not start" {
    printf 'apiVersion: v1\nkind: SeccompProfile\n' >manifest.yaml
    sed s/getsid/swapcontext/ open.json >foreign.json
    while read -r name arguments; do
        # shellcheck disable=SC2086
        run -125 without "$name" $arguments -- touch started
        contains "$output" "cannot load $name"
        contains "$output" "install "
        [[ ! -e started ]]
    done <<'END'
libyaml run -p manifest.yaml
libseccomp run -p foreign.json
libz run -p shell
libelf trace -o t.json
libresolv trace -o t.json
libelf check -p open.json
END
}

@test "a scan and a log of strace's name the library that they lack" {
    for name in libelf libcapstone; do
        run -2 without $name scan ./stray
        contains "$output" "cannot load $name"
    done
    strace -f -o stray.log ./stray
    run -2 without libelf gen stray.log
    contains "$output" "cannot load libelf"
}

@test "without libbpf, snug traces with ptrace unless it was told not to" {
    run -0 without libbpf trace -o t.json -- ./stray
    same "$(jq -r '.workloads[0].backend' t.json)" ptrace
    run -125 without libbpf trace --backend ebpf -o t.json -- ./stray
    contains "$output" "cannot load libbpf"
}

@test "without libdw, a violation and a trace lack only their stacks" {
    run -159 snug run -p open.json -- ./stray
    contains "$output" "main ("
    run -159 without libdw run -p open.json -- ./stray
    contains "$output" "blocked getsid"
    lacks "$output" "main ("
    without libdw trace --backend ptrace -o t.json -- ./stray
    contains "$(traced_names t.json)" " getsid "
}

@test "a library that the tool puts in LD_LIBRARY_PATH is not loaded" {
    echo 'void __attribute__((constructor)) loaded(void) { write(2, "LOADED", 6); }' |
        cc -w -shared -fPIC -x c -o loud.so -
    run -0 env LD_PRELOAD=./loud.so true
    contains "$output" LOADED
    # libdw looks for a debuginfod client when a file has no debug information.
    strip stray
    for name in libdw.so.1 libelf.so.1 libz.so.1 libdebuginfod.so.1; do
        LD_LIBRARY_PATH=$PWD/lib run -159 snug run -p open.json -- sh -c "cp loud.so lib/$name; ./stray"
        contains "$output" "stray+0x"
        lacks "$output" LOADED
        rm "lib/$name"
    done
}

@test "for root's tool under file rules, libdw is loaded beforehand" {
    need_root
    (($(access_abi) >= 1)) || skip "needs Landlock"
    run -0 opened run -p open.json --best-effort --allow read:/ --allow exec:/ -- true
    contains "$output" /libdw
}
