#!/bin/bash
# Usage: snug-ci.sh trace SHARD TOOL COMMAND...
#        snug-ci.sh review PROFILE [GEN_OPTION...]
# README.md beside this file describes both, and the variables.
set -euo pipefail

out=${SNUG_OUT:-snug-out}

trace() {
    mkdir -p "$out"
    snug trace --backend "${SNUG_BACKEND:-auto}" --label "shard $1" --only "$2" \
        -o "$out/$1.trace.json" -- "${@:3}"
}

# Usage: report COMMAND...   A finding must not stop the rest of the report.
report() {
    local result=0
    snug "$@" --format markdown >>"$out/report.md" || result=$?
    status=$((result > status ? result : status))
}

review() {
    local committed=$1 traces=("$out"/*.trace.json) status=0
    rm -f "$out/report.md" "$out/profile.json"
    snug gen -o "$out/profile.json" "${@:2}" "${traces[@]}"
    report diff "${traces[@]/#/--sites=}" "$committed" "$out/profile.json"
    report audit --fail-on "${SNUG_FAIL_ON:-high}" "$out/profile.json"
    cat "$out/report.md"
    if ((status == 1)); then
        echo "To accept a change, commit $out/profile.json as $committed." >&2
    fi
    return "$status"
}

if [[ ${1-} == trace && $# -ge 4 || ${1-} == review && $# -ge 2 ]]; then
    "$@"
else
    sed -n '2,3s/^# //p' "$0" >&2
    exit 2
fi
