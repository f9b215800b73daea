#!/usr/bin/env bats
# The heavier toolchains under the profile "shell".

load ../lib/helpers
load ../lib/account
load ../lib/shell
load static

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
