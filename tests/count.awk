# Usage: awk [-v expected_skips=FILE] -f count.awk TAP...
# Sums TAP results, and fails unless something passed and nothing failed. With
# FILE, a skip is a failure unless its reason is a line there.
BEGIN {
    while (expected_skips && (getline line <expected_skips) > 0)
        if (line !~ /^(#|$)/) expected[line] = 1
}
/^(not )?ok / && match($0, /# (skip|SKIP) ?/) {
    if (!expected_skips || substr($0, RSTART + RLENGTH) in expected) {
        skipped++
    } else {
        print "unexpected skip: " $0
        failed++
    }
    next
}
/^ok / { passed++ }
/^not ok / { failed++ }
END {
    printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
    exit failed || !passed
}
