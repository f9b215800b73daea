#!/usr/bin/env bats
# Parsing options, and printing help.

load ../lib/helpers

@test "an option that takes -- for its value says so" {
    run -0 snug trace --backend ptrace -o t.json --label -- true
    contains "$output" "--label takes -- for its value"
    run -0 snug trace --backend ptrace -o t.json --label=-- -- true
    lacks "$output" "for its value"
}

@test "help or a version that cannot be printed is a failure" {
    unprintable() {
        run "$1" sh -c 'snug "$@" >/dev/full' sh "${@:2}"
        contains "$output" "cannot write standard output: No space left"
        run "$1" sh -c 'snug "$@" >&-' sh "${@:2}"
        contains "$output" "cannot write standard output: Bad file"
    }
    local name
    for name in --version --help help; do
        unprintable -2 "$name"
    done
    for name in gen show diff audit scan; do
        unprintable -2 "$name" --help
    done
    for name in trace run check; do
        unprintable -125 "$name" --help
        unprintable -125 help "$name"
    done
}
