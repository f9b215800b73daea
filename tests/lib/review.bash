# shellcheck shell=bash
# For tests of show, diff and audit. Load helpers first. Each test starts with
# local.json and the wider stray.json, and with the trace of each.
# shellcheck disable=SC2154 # run sets $output

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    profile_of local run_stray
    cp local.trace.json stray.trace.json
    snug trace --backend ptrace --append --label again -o stray.trace.json -- run_stray
    snug trace --backend ptrace --append --label online -o stray.trace.json -- run_stray stray
    snug gen -o stray.json stray.trace.json
}

setup() {
    cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR"/*.json .
}

# Usage: field FILTER   Of the JSON in $output.
field() {
    jq -r "$1" <<<"$output"
}

# Usage: entry ACTION NAME [INDEX OPERATOR VALUE [VALUE_TWO]]
entry() {
    local args=
    (($# < 3)) || args="{\"index\": $3, \"op\": \"SCMP_CMP_$4\", \"value\": $5, \"valueTwo\": ${6:-0}}"
    echo "{\"action\": \"SCMP_ACT_$1\", \"names\": [\"$2\"], \"args\": [$args]}"
}

# Usage: [ARCHES=LIST] write FILE DEFAULT [ENTRY...]
write() {
    local IFS=,
    echo "{\"defaultAction\": \"SCMP_ACT_$2\", \"architectures\": [${ARCHES-}], \"syscalls\": [${*:3}]}" >"$1"
}
