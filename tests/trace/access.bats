#!/usr/bin/env bats
# What trace --access records, with each back end. The rules that come of it are
# in access.bats.
# shellcheck disable=SC2016 # Scripts in single quotes are for the workload.

load ../lib/helpers

setup() {
    cd -P "$BATS_TEST_TMPDIR" || return
    backend=ptrace
    if [[ $BATS_TEST_DESCRIPTION == *eBPF ]]; then
        need_ebpf
        backend=ebpf
    fi
}

trace() {
    snug trace --access --backend "$backend" -o t.json -- "$@"
}

# With a space around each.
uses() {
    jq -r '" \([.workloads[] | .. | strings] | join(" ")) "' t.json
}

used() {
    local seen use

    seen=$(uses)
    for use; do
        contains "$seen" " $use "
    done
}

one_port_and_two_protocols() {
    trace python3 -ISc 'from socket import *
for kind in SOCK_DGRAM, SOCK_STREAM: socket(AF_INET, kind).bind(("127.0.0.1", 0))'
    used bind:0 bind:0/udp
}

@test "a port is recorded for both TCP and UDP: ptrace" {
    one_port_and_two_protocols
}

@test "a port is recorded for both TCP and UDP: eBPF" {
    one_port_and_two_protocols
}

inherited_streams() {
    trace sh -c 'echo >/dev/stdout; echo >/dev/stderr; echo >/dev/fd/7; echo >own' >out 2>err 7>log
    same "$(uses | grep -o "[a-z]*:$PWD/[^ ]*" | xargs)" "create:$PWD/own write:$PWD/own"
    ln -s /dev/stderr alias
    trace sh -c 'cat /dev/stdin /proc/self/fd/0 >alias' <own 2>err
    lacks "$(uses)" ":$PWD/"
    # By its own name, or in the other direction, it is more than a stream.
    # shellcheck disable=SC2094
    trace sh -c 'echo >>/dev/stderr; echo >>err; : </dev/fd/7' 2>err 7>log
    used "write:$PWD/err" "read:$PWD/log"
}

@test "reopening an inherited stream is no use of its file: ptrace" {
    inherited_streams
}

@test "reopening an inherited stream is no use of its file: eBPF" {
    inherited_streams
}

renamed_directory() {
    mkdir -p a/b
    touch a/b/file
    cp "$PROGRAMS/trace_work" a/b/tool
    printf '#!/bin/sh\n' >a/b/script
    chmod +x a/b/script
    trace sh -ec 'cd a/b; use() { : <file; ./tool call getsid; ./script; }
                  use; mv "$0/a" "$0/c"; use' "$PWD"
    used "read:$PWD/"{a,c}/b/file "exec:$PWD/"{a,c}/b/tool "exec:$PWD/c/b/script"
}

@test "a file is recorded again after a directory above it is renamed: ptrace" {
    renamed_directory
}

@test "a file is recorded again after a directory above it is renamed: eBPF" {
    renamed_directory
}

two_mounts() {
    unshare -m true || skip "needs mount namespaces"
    mkdir -p a/b c
    touch a/b/file
    unshare -m sh -c 'mount --bind a c && exec "$@"' - \
        snug trace --access --backend "$backend" -o t.json -- cat a/b/file c/b/file
    used "read:$PWD/"{a,c}/b/file
}

@test "a file is recorded under each mount that leads to it: ptrace" {
    two_mounts
}

@test "a file is recorded under each mount that leads to it: eBPF" {
    two_mounts
}

narrow_calls() {
    local ports

    [[ $(run_call i386 20) == ok ]] || skip "needs i386 calls"
    touch file
    trace access_narrow file >ports
    mapfile -t ports <ports
    used "write:$PWD/file" {bind,connect}:{"${ports[0]}","${ports[1]}","${ports[2]}"}/udp
}

@test "socketcall and truncate64 are recorded: ptrace" {
    narrow_calls
}

@test "socketcall and truncate64 are recorded: eBPF" {
    narrow_calls
}

many_messages_in_one_call() {
    cc -D_GNU_SOURCE -x c -o send - <<'END'
#include <sys/socket.h>
#include <sys/un.h>
int main(void)
{
    struct sockaddr_un to[] = {{AF_UNIX, "one"}, {AF_UNIX, "two"}, {AF_UNIX, "three"}};
    struct mmsghdr messages[3] = {0};
    for (int i = 0; i < 3; i++) {
        bind(socket(AF_UNIX, SOCK_DGRAM, 0), (void *)&to[i], sizeof *to);
        messages[i].msg_hdr = (struct msghdr){&to[i], sizeof *to};
    }
    return sendmmsg(socket(AF_UNIX, SOCK_DGRAM, 0), messages, 3, 0) != 3;
}
END
    trace ./send
    used "unix:$PWD/one" "unix:$PWD/two" "unix:$PWD/three"
}

@test "each message of a sendmmsg is recorded: ptrace" {
    many_messages_in_one_call
}

@test "each message of a sendmmsg is recorded: eBPF" {
    many_messages_in_one_call
}

@test "an exec from too deep a directory marks the trace only if it is recorded: eBPF" {
    local deep
    deep=$(printf 'd/%.0s' {1..45})
    mkdir -p "$deep"
    cp /bin/true "$deep/other"
    local job=(sh -c '(cd "$1" && ./other); ls' sh "$deep")
    snug trace --access --backend "$backend" --only ls -o t.json -- "${job[@]}"
    run -125 snug trace --access --backend "$backend" --only other -o t.json -- "${job[@]}"
    contains "$output" "the trace is incomplete"
}
