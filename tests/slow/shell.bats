#!/usr/bin/env bats
# The heavier toolchains under the profile "shell".
# shellcheck disable=SC2154 # run sets $stderr.

load ../lib/helpers
load ../lib/account
load ../lib/shell
load engines
load static

setup_file() {
    start_docker
}

teardown_file() {
    stop_docker
}

@test "npm, Go, Java and Rust work" {
    all_work <"$ROOT/tests/workloads/shell/slow.txt"
}

@test "npm, Go, Java and Rust work with --ephemeral" {
    all_work --ephemeral <"$ROOT/tests/workloads/shell/slow.txt"
}

@test "the static snug holds the ready-made profiles" {
    need_static
    cp "$STATIC" "$WORK/bin/snug"
    same "$(in_shell 'cat src/a')" first
    as_user snug profiles jq | cmp - "$ROOT/profiles/jq.json"
}

@test "Docker takes shell.json" {
    need_root
    make_rootfs image
    tar -C image -c . | docker import - snug/shell
    run -1 --separate-stderr docker run --rm --network none \
        --security-opt "seccomp=$ROOT/profiles/shell.json" snug/shell \
        sh -c 'seq 3 | gzip >/tmp/a; zcat /tmp/a | wc -l; unshare -U true'
    same "$output" 3
    contains "$stderr" "Operation not permitted"
}
