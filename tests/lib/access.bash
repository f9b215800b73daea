# shellcheck shell=bash
# Learns and applies file and network rules as an ordinary user. Load helpers and
# account first.
# shellcheck disable=SC2016,SC2119,SC2120 # jq expands its own; the tests pass options

setup() {
    make_account /tmp
}

# Usage: [BACKEND=ebpf] trace COMMAND...
trace() {
    local drop=("${DROP[@]}")
    [[ ${BACKEND:-} != ebpf ]] || drop=()
    "${drop[@]}" "${SETTINGS[@]}" snug trace --access --backend "${BACKEND:-ptrace}" \
        -o "$WORK/trace.json" -- "$@"
    [[ ${BACKEND:-} != ebpf ]] || chown -R 65534:65534 "$WORK"
}

generate() {
    as_user snug gen -o "$PROFILE" "$@" "$WORK/trace.json"
}

learn() {
    trace "$@"
    generate
}

# With a space around each.
rules() {
    jq -r '.["x-snug"].access | " \(join(" ")) "' "$PROFILE"
}

uses() {
    jq -r '" \([.workloads[] | .. | strings] | join(" ")) "' "$WORK/trace.json"
}

# Usage: grant RULE...   Writes a profile that allows every syscall.
grant() {
    jq -n '{defaultAction: "SCMP_ACT_ALLOW", "x-snug": {version: 1, access: $ARGS.positional}}' \
        --args exec:/usr exec:/lib "exec:$WORK/bin" read:/etc/ld.so.cache "$@" >"$PROFILE"
}

confined() {
    as_user snug run -p "$PROFILE" -- "$@"
}

checked() {
    as_user snug check -p "$PROFILE" -- "$@"
}
