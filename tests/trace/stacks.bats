#!/usr/bin/env bats
# The stack that a trace records for each call.

load ../lib/helpers

WHOLE_STACK="inner (deep.c:3), folded (deep.c:4), outer (deep.c:5), main (deep.c:6)"

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cat >deep.c <<'END'
#include <sys/syscall.h>
#include <unistd.h>
static long __attribute__((noinline)) inner(long id) { return getsid(id) + 1; }
static inline long folded(long id) { return inner(id) * 3; }
static long __attribute__((noinline)) outer(long id) { return folded(id) + 2; }
int main(int count, char **words) { _exit(outer(count - 1) == (long)words); }
END
    cc -g -O2 -fomit-frame-pointer -o deep deep.c
}

teardown() {
    [[ -z ${listener-} ]] || kill "$listener"
}

# Usage: frames_of BACKEND COMMAND...   Sets $frames, the four above libc's.
frames_of() {
    snug trace --backend "$1" -o deep.trace.json -- "${@:2}"
    frames=$(snug show --format json deep.trace.json getsid | jq -r '.sightings[0].frames[1:5] | join(", ")')
    echo "$frames"
}

has_stacks() {
    frames_of "$1" ./deep
    [[ $frames == "$WHOLE_STACK" ]]
    frames_of "$1" sh -c './deep; true'
    [[ $frames == "$WHOLE_STACK" ]]

    objcopy --only-keep-debug deep deep.debug
    objcopy --strip-all --add-gnu-debuglink=deep.debug deep
    frames_of "$1" ./deep
    [[ $frames == "$WHOLE_STACK" ]]

    mv deep.debug aside
    frames_of "$1" ./deep
    [[ $frames =~ ^deep\+(0x[0-9a-f]+),\ deep\+(0x[0-9a-f]+), ]]
    [[ $(addr2line -s -e aside "${BASH_REMATCH[1]}") == deep.c:3* ]]
}

@test "stacks without frame pointers, from a debug file, and stripped: ptrace" {
    has_stacks ptrace
}

@test "stacks without frame pointers, from a debug file, and stripped: ebpf" {
    need_ebpf
    has_stacks ebpf
}

@test "a function that is inlined from another unit has its frame" {
    cc -g -O2 -flto -o deep deep.c
    frames_of ptrace ./deep
    [[ $frames == "$WHOLE_STACK" ]]
}

asks_no_server() {
    python3 -u - >server.log 2>&1 3>&- <<'END' &
import socket
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1])
while True:
    client = server.accept()[0]
    print("connection")
    client.close()
END
    listener=$!
    wait_until grep -q '^[0-9]' server.log
    local url
    url=http://127.0.0.1:$(head -1 server.log)
    strip deep
    DEBUGINFOD_URLS=$url DEBUGINFOD_CACHE_PATH=$PWD/cache frames_of "$1" ./deep
    [[ $frames == deep+0x* ]]
    # Connections are taken in order, so this one comes after any of snug's.
    run ! curl --silent --noproxy '*' "$url"
    [[ $(grep -c connection server.log) == 1 && ! -e cache ]]
}

@test "no debuginfod server is asked: ptrace" {
    asks_no_server ptrace
}

@test "no debuginfod server is asked: ebpf" {
    need_ebpf
    asks_no_server ebpf
}
