# shellcheck shell=bash
# Tracing in the background, into t.json, and reading its workloads.

# Usage: start_tracer ARGUMENT...
start_tracer() {
    snug trace -o t.json "$@" >out 2>err 3>&- &
    tracer=$!
}

# Usage: finish_tracer [STATUS]
finish_tracer() {
    local actual=0
    wait "$tracer" || actual=$?
    tracer=
    same "$actual" "${1:-0}" || {
        cat err
        return 1
    }
}

stop_tracer() {
    [[ -n ${tracer-} ]] || return 0
    kill "$tracer" || true
    wait "$tracer" || true
}

labels() {
    jq -r '[.workloads[].label] | sort | join(" ")' t.json
}

# Usage: workload LABEL FILTER
workload() {
    jq -c --arg name "$1" ".workloads[] | select(.label == \$name) | $2" t.json
}

# Usage: calls_of LABEL   With a space around each name.
calls_of() {
    jq -r --arg name "$1" '(.workloads | map(.label) | index($name) // error("no such label")) as $i
        | [.calls[] | select(.workloads | index($i)).name] | unique | " \(join(" ")) "' t.json
}

# Usage: marks_of LABEL   The calls that only trace_work makes.
marks_of() {
    calls_of "$1" | grep -owE 'getcpu|getitimer|getresuid|getsid|times' | paste -sd ' '
}

# Usage: lacks_runtime NAMES
lacks_runtime() {
    local name
    contains "$1" " brk "
    for name in capset keyctl mount pivot_root setgroups setns unshare; do
        lacks "$1" " $name " || return
    done
}
