#!/usr/bin/env bats
# tests/run-tests, and the count with which CI ends.
# shellcheck disable=SC2016 # The scripts expand their own.

load ../lib/helpers

# Usage: program NAME SCRIPT
program() {
    printf '#!/bin/bash\n%s\n' "$2" >"$1"
    chmod +x "$1"
}

run_tests() {
    TEST_JOBS=2 "$ROOT/tests/run-tests" . results "$@"
}

count_as_ci() {
    printf '%s\n' "$@" | awk -v expected_skips="$ROOT/.ci/expected-skips" -f "$ROOT/tests/count.awk"
}

@test "files run at once, and each one's output stays together" {
    mkfifo meeting
    program a 'echo 1..2; echo ok 1 a; timeout 20 tee meeting </dev/null && echo ok 2 a'
    program b 'echo 1..2; echo ok 1 b; timeout 20 cat meeting && echo "ok 2 b # skip why"'
    run -0 run_tests ./a ./b
    same "${lines[-1]}" "3 passed, 0 failed, 1 skipped"
    [[ $(awk '/^ok/ { printf "%s", $3 }' results.tap) == @(aabb|bbaa) ]]
}

@test "a failed test, an early end, a bad status and a missing file each count as one failure" {
    local name
    program good 'echo 1..1; echo ok 1'
    program failed 'echo 1..1; echo not ok 1; exit 1'
    program early 'echo 1..2; echo ok 1'
    program leaky 'echo 1..1; echo ok 1; exit 23'
    program silent true
    for name in failed early leaky silent missing; do
        run -1 run_tests ./good "./$name"
        contains "${lines[-1]}" " 1 failed"
    done
}

@test "a file ignores no signal that the runner's caller does not" {
    program signals 'echo 1..1; echo "ok 1 $(trap -p INT QUIT)."'
    env --default-signal "$ROOT/tests/run-tests" . results ./signals
    grep -Fx 'ok 1 .' results.tap
}

@test "in CI, a skip fails unless its reason is expected" {
    run -0 count_as_ci 'ok 1 a' 'ok 2 b # skip no birth went unreported'
    same "$output" "1 passed, 0 failed, 1 skipped"
    run -1 count_as_ci 'ok 1 a' 'ok 2 b # skip needs root' 'ok 3 c # skip' 'not ok 4 # SKIP unit'
    same "${lines[0]}" "unexpected skip: ok 2 b # skip needs root"
    same "${lines[-1]}" "1 passed, 3 failed, 0 skipped"
}

@test "each expected skip is one that some test can make" {
    local reason
    while read -r reason; do
        grep -rqF "skip \"$reason\"" "$ROOT/tests"
    done < <(grep '^[^#]' "$ROOT/.ci/expected-skips")
}
