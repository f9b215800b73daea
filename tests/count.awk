# Sums TAP results, and fails unless something passed and nothing failed.
/^(not )?ok .*# (skip|SKIP)/ { skipped++; next }
/^ok / { passed++ }
/^not ok / { failed++ }
END {
    printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
    exit failed || !passed
}
