#!/usr/bin/env bats
# eBPF watches a run that ptrace traces, and must see no pattern more or less.
# services.bats does the same for servers.

BATS_TEST_TIMEOUT=${BATS_TEST_TIMEOUT:-600}

load ../lib/helpers
load ../lib/seal

# Usage: watch SEAL-AFTER COMMAND...   Writes t.json and watch.json.
watch() {
    need_ebpf
    snug trace --backend ebpf --only "$2" -o watch.json -- \
        snug trace --backend ptrace --seal-after "$1" -o t.json -- "${@:2}"
}

# Usage: cases_agree SEAL-AFTER
cases_agree() {
    local cases=$ROOT/tests/workloads/cases name source compiler

    while IFS=$'\t' read -r name source compiler _; do
        echo "$name"
        # shellcheck disable=SC2086 # The compiler comes with its options.
        $compiler -O1 -pthread -o program "$cases/$source"
        watch "$1" ./program </dev/null &>/dev/null
        same_patterns t.json watch.json || echo "$name" >>faults
        jq '.workloads[0].callsLowerBound' t.json >>sealed
    done < <(sed 1d "$cases/cases.tsv")
    [[ ! -e faults ]]
    grep -q true sealed
}

@test "the acceptance cases" {
    cases_agree 1000
}

@test "the acceptance cases, sealed after five calls" {
    cases_agree 5
    (($(grep -c true sealed) >= 25))
}

@test "the tracer's tests pass when sealed after five calls" {
    SEAL_AFTER=5 bats "$ROOT"/tests/trace/{trace,only}.bats 3>&-
}

@test "a storm of forks, signals and stops" {
    need_ebpf
    run -0 --separate-stderr watch 20 seal_work storm 300
    storm_was_whole "$output" t.json
    same_patterns t.json watch.json
}
