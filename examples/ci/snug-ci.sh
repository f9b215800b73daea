#!/bin/bash
# Usage: snug-ci.sh trace SHARD TOOL COMMAND...
#        snug-ci.sh review PROFILE [GEN_OPTION...]
# README.md beside this file describes both, and the variables.
set -euo pipefail

out=${SNUG_OUT:-snug-out}

trace() {
    mkdir -p "$out"
    snug trace --backend "${SNUG_BACKEND:-auto}" --access --label "shard $1" --only "$2" \
        -o "$out/$1.trace.json" -- "${@:3}"
}

# Usage: report COMMAND...   A finding must not stop the rest of the report.
report() {
    local result=0
    snug "$@" --format markdown >>"$out/report.md" || result=$?
    status=$((result > status ? result : status))
}

# The committed rules are kept, so a lost shard would otherwise look like a pass.
check_shards() {
    local shard
    for shard in ${SNUG_SHARDS-}; do
        if [[ ! -s $out/$shard.trace.json ]]; then
            echo "Shard $shard is missing: there is no $out/$shard.trace.json." | tee "$out/report.md" >&2
            return 2
        fi
    done
}

# Usage: merge PROFILE [GEN_OPTION...]   It gains file rules only if it has some.
merge() {
    local options=("${@:2}")
    grep -qi '"access" *: *\[' <(tr -d '\0\r\n' <"$1") || options+=(--no-access)
    snug gen -o "$out/profile.json" "${options[@]}" "$1" "${traces[@]}"
}

review() {
    local committed=$1 traces=("$out"/*.trace.json) status=0
    scratch=$(mktemp -d)
    trap 'rm -r "$scratch"' EXIT
    mkdir -p "$out"
    rm -f "$out/report.md" "$out/profile.json"
    check_shards
    merge "$@" 2>"$scratch/log" || { cat "$scratch/log" >&2 && return 2; }
    report diff "${traces[@]/#/--sites=}" "$committed" "$out/profile.json"
    report audit --fail-on "${SNUG_FAIL_ON:-high}" "$out/profile.json"
    if ((status == 1)); then
        echo "To accept a change, commit $out/profile.json as $committed." >>"$scratch/log"
    fi
    # gen keeps a committed denial, so the diff does not show that it is broken.
    if [[ " ${*:2}" != *" --deny"* ]] &&
        grep -E 'denying .* will break|, which is denied' "$scratch/log" >"$scratch/broken"; then
        printf '\n### Denied, but needed\n\n' | cat - "$scratch/broken" >>"$out/report.md"
        status=$((status ? status : 1))
    fi
    if ((status == 0)) && grep -q '^They mean the same' "$out/report.md"; then
        echo "No change: $committed allows all that the tests need." | tee "$out/report.md"
        grep 'warning:' "$scratch/log" >&2 || true
    else
        cat "$out/report.md"
        cat "$scratch/log" >&2
    fi
    return "$status"
}

if [[ ${1-} == trace && $# -ge 4 || ${1-} == review && $# -ge 2 ]]; then
    "$@"
else
    sed -n '2,3s/^# //p' "$0" >&2
    exit 2
fi
