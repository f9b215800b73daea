#!/usr/bin/env bats
# The heavier toolchains under the profile "shell".

load ../lib/helpers
load ../lib/account
load ../lib/shell

@test "npm, Go, Java and Rust work" {
    all_work <"$ROOT/tests/workloads/shell/slow.txt"
}

@test "npm, Go, Java and Rust work with --ephemeral" {
    all_work --ephemeral <"$ROOT/tests/workloads/shell/slow.txt"
}
