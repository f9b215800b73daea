# shellcheck shell=bash
# For tests that run the command in the array TRACE. Load helpers first.

start() {
    "${TRACE[@]}" -o t.json "$@" >out 2>err 3>&- &
    tracer=$!
}

# Usage: finish STATUS
finish() {
    local actual=0

    wait "$tracer" || actual=$?
    tracer=
    same "$actual" "$1"
}

# Usage: holds QUERY JSON
holds() {
    same "$(jq -c "$1" t.json)" "$2"
}
