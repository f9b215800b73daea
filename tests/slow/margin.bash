# shellcheck shell=bash
# What holds of every trace, whatever the job. Load helpers first.

# Usage: margin_opens_nothing TRACE [--allow RULE]
margin_opens_nothing() {
    python3 "$ROOT/tests/acceptance/entry_points.py" --snug "$BUILD/snug" "$@"
}
