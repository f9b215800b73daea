#!/usr/bin/env bats
# diff, check and audit are held to what snug run does, over random profiles.
# AGREEMENT_SEED and AGREEMENT_ROUNDS search further.

load ../lib/helpers

# Linked statically, the program needs one file rule and few calls of its own.
setup_file() {
    "${CC:-cc}" -std=gnu11 -D_GNU_SOURCE -O1 -static -o "$BATS_FILE_TMPDIR/probe" \
        "$ROOT/tests/workloads/agreement_probe.c"
}

# Usage: agrees SUBCOMMAND   A pass that left something out shows as a skip.
agrees() {
    local report status=0
    mkdir world
    cd world || return
    report=$(python3 -B "$BATS_TEST_DIRNAME/agreement.py" "$1" "$BATS_FILE_TMPDIR/probe" "$(access_abi)") ||
        status=$?
    echo "$report"
    ((status == 0)) || return
    [[ $report != *"lacks: "* ]] || skip "held, but the kernel lacks ${report##*lacks: }"
}

@test "if diff says that a profile allows no more, no probe succeeds under it alone" {
    agrees diff
}

@test "if check says that every call fits, run gives the same results" {
    agrees check
}

@test "run refuses what audit calls closed, and not what it calls open" {
    agrees audit
}
