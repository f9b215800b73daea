# shellcheck shell=bash
# Profiles for events_work, and questions about events. Load helpers first.

# Usage: all_but DEFAULT SYSCALL...   Writes p.json, which allows every other syscall.
all_but() {
    sed -n 's/^CALL(\([a-z_0-9]*\),.*/\1/p' "$ROOT/lib/syscall/table.def" |
        jq -Rn --arg default "SCMP_ACT_$1" '{defaultAction: $default, syscalls: [
            {names: ([inputs] - $ARGS.positional), action: "SCMP_ACT_ALLOW"}]}' \
            --args "${@:2}" >p.json
}

# Usage: events FILTER   Applies it to each line of e.jsonl, and joins the results.
events() {
    jq -rs "map($1) | join(\" \")" e.jsonl
}

teardown() {
    if [[ -n ${SUPERVISOR:-} ]]; then
        kill -KILL "$SUPERVISOR" 2>/dev/null || true
        wait "$SUPERVISOR" 2>/dev/null || true
    fi
}
