# shellcheck shell=bash
# For tests of snug trace with the ptrace back end. Load tracing first.

# SEAL_AFTER=5 seals nearly every process.
TRACE=(snug trace --backend ptrace ${SEAL_AFTER:+--seal-after "$SEAL_AFTER"})

trace() {
    "${TRACE[@]}" -o t.json "$@"
}

# For a test that needs the exact count, or the default, whatever SEAL_AFTER is.
seal_after() {
    TRACE=(snug trace --backend ptrace --seal-after "$1")
}

# The tree dies with snug, so this is all that a failed test needs.
teardown() {
    if [[ -n ${tracer-} ]]; then
        kill -KILL "$tracer" || true
    fi
}

saw() {
    contains "$(traced_names t.json)" " $1 "
}

never_saw() {
    local names

    names=$(traced_names t.json)
    lacks "$names" " $1 "
}

is_whole() {
    holds '[.workloads[].incomplete // empty]' '[]'
}

programs_are() {
    same "$(jq -r '[.workloads[].programs[].path | sub(".*/"; "")]
                   | sort | join(" ")' t.json)" "$1"
}

script() {
    printf '#!/bin/sh\n%s\n' "$2" >"$1"
    chmod +x "$1"
}
