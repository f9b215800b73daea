# shellcheck shell=bash
# Writes profiles that snug did not, and probes them. Load helpers first. getppid
# ignores its arguments, so it serves for every test of them.
# shellcheck disable=SC2034,SC2154 # The tests read the constants; run sets $output.

LAYOUTS=$ROOT/tests/fixtures/layouts
TOP_BIT=9223372036854775808
ALL_BITS=18446744073709551615
TWO_ABIS='"architectures": ["SCMP_ARCH_X86_64", "SCMP_ARCH_X86"]'

need_i386() {
    [[ $(probe_call --fork i386:64) == ok ]] || skip "needs i386 calls"
}

# Usage: entry ERRNO ['INDEX OPERATOR VALUE [VALUE_TWO]'...]   For getppid.
# Not through jq, which rounds large numbers.
entry() {
    local test index operator value two tests=()
    for test in "${@:2}"; do
        read -r index operator value two <<<"$test"
        tests+=("{\"index\": $index, \"op\": \"SCMP_CMP_$operator\",
            \"value\": $value, \"valueTwo\": ${two:-0}}")
    done
    local IFS=,
    echo "{\"names\": [\"getppid\"], \"action\": \"SCMP_ACT_ERRNO\",
        \"errnoRet\": $1, \"args\": [${tests[*]}]}"
}

# Usage: refusal [MEMBERS]
refusal() {
    echo "{\"names\": [\"getppid\"], \"action\": \"SCMP_ACT_ERRNO\"${1:+, $1}}"
}

# Usage: [MEMBERS=...] deny_list ENTRY...   Writes p.json.
deny_list() {
    local IFS=,
    echo "{\"defaultAction\": \"SCMP_ACT_ALLOW\", ${MEMBERS:+$MEMBERS,} \"syscalls\": [$*]}" >p.json
}

# Usage: allow_list MEMBERS [ENTRY...]   Writes p.json, under which the probe runs.
allow_list() {
    local names IFS=,
    [[ -e probe.trace ]] || snug trace --backend ptrace -o probe.trace -- probe_call --fork sched_yield >/dev/null
    names=$(jq -c '[.calls[].name] | unique' probe.trace)
    echo "{$1, \"syscalls\": [{\"names\": $names, \"action\": \"SCMP_ACT_ALLOW\"}${2:+, ${*:2}}]}" >p.json
}

# Usage: gives CALL=VERDICT...
gives() {
    local verdicts
    verdicts=$(snug run --no-supervise -p p.json -- probe_call --fork "${@%=*}")
    diff <(printf '%s\n' "$@") <(paste -d = <(printf '%s\n' "${@%=*}") - <<<"$verdicts")
}

# Usage: is_refused PART...   By run, check and gen alike.
is_refused() {
    local part message
    run -2 snug gen p.json
    message=$output
    run -125 snug check -p p.json -- touch ran
    run -125 snug run -p p.json -- touch ran
    [[ ! -e ran ]]
    for part in p.json "$@"; do
        contains "$output" "$part"
        contains "$message" "$part"
    done
}
