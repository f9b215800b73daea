#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154 # inner shells expand; run sets $stderr

load ../lib/helpers
load engines

SIGNALS=5000

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    jq -n '{defaultAction: "SCMP_ACT_ALLOW",
        syscalls: [{names: ["getsid"], action: "SCMP_ACT_KILL_PROCESS"}]}' >profile.json
    export PROFILE=$PWD/profile.json
    ulimit -c 0
}

teardown() {
    if [[ -s session ]]; then
        # shellcheck disable=SC2046 # a list of numbers
        kill -KILL $(survivors) 2>/dev/null || true
    fi
    stop_docker
}

# Usage: alone COMMAND...   Runs it in a session of its own, whose id is its pid.
alone() {
    setsid sh -c 'echo $$ >session; exec "$@"' - "$@" >out 2>err 3>&-
}

survivors() {
    ps -o pid=,stat= --sid "$(<session)" | awk '$2 !~ /^Z/ { print $1 }'
}

none_left() {
    [[ -z $(survivors) ]]
}

# Usage: weathers KIND COUNT COMMAND...   The command wraps fault_storm.
weathers() {
    local job
    rm -f out
    alone "${@:3}" -- fault_storm "$1" "$2" &
    job=$!
    if [[ $1 == signals ]]; then
        wait_until grep -qs ready out
        fault_storm send "$2" "$(<session)"
    fi
    wait "$job" || {
        cat err
        return 1
    }
    [[ $(tail -n 1 out) == "$2" ]]
    none_left
}

# Usage: traces BACKEND KIND COUNT
traces() {
    weathers "$2" "$3" snug trace --backend "$1" -o trace.json
    jq -e --argjson count "$3" '[.calls[] | select(.name == "fcntl").args[0].value - 1000000
        | select(. >= 0)] | sort == [range($count)]' trace.json
}

# A process makes the same calls each time, so the total follows from two small runs.
counts_processes_exactly() {
    local one two
    traces "$1" processes 100
    one=$(jq '.workloads[0].calls' trace.json)
    traces "$1" processes 200
    two=$(jq '.workloads[0].calls' trace.json)
    traces "$1" processes 10000
    ((two - one >= 400))
    (($(jq '.workloads[0].calls' trace.json) == one + 99 * (two - one)))
}

@test "ptrace loses no call of 10,000 processes" {
    counts_processes_exactly ptrace
}

@test "ptrace loses no call of 1,000 threads" {
    traces ptrace threads 1000
}

@test "ptrace loses no call or signal in a storm of signals" {
    traces ptrace signals "$SIGNALS"
}

@test "eBPF loses no call of 10,000 processes" {
    need_ebpf
    counts_processes_exactly ebpf
}

@test "eBPF loses no call of 1,000 threads" {
    need_ebpf
    traces ebpf threads 1000
}

@test "eBPF loses no call or signal in a storm of signals" {
    need_ebpf
    traces ebpf signals "$SIGNALS"
}

@test "run sees 10,000 processes, 1,000 threads and a storm of signals through" {
    weathers processes 10000 snug run -p "$PROFILE"
    weathers threads 1000 snug run -p "$PROFILE"
    weathers signals "$SIGNALS" snug run -p "$PROFILE"
}

@test "run finds the one offender in a crowd, and ends them all" {
    local crowd
    for crowd in "processes 10000" "threads 1000"; do
        # shellcheck disable=SC2086 # two words
        run -159 alone snug run -p "$PROFILE" -- fault_storm $crowd stray
        contains "$(<err)" "blocked getsid"
        [[ ! -s out ]]
        none_left
    done
}

@test "when snug is killed amid the forks, no process is left" {
    local how
    is_busy() { [[ -s session ]] && (($(survivors | wc -l) > 4)); }
    for how in "run -p $PROFILE" "trace --backend ptrace"; do
        rm -f session
        # shellcheck disable=SC2086 # several words
        alone snug $how -- sh -c 'for i in 1 2 3 4; do fault_storm processes 100000000 & done; wait' &
        wait_until is_busy
        kill -KILL "$(<session)"
        wait $! || true
        wait_until none_left
    done
}

@test "trace --append never makes a file too large to read again" {
    local room
    snug trace --backend ptrace -o small.json -- true
    room=$(((64 << 20) - $(stat -c %s small.json) - 50))
    {
        sed '/"label"/,$d' small.json
        printf '"label": "' && head -c "$room" /dev/zero | tr '\0' x && echo '",'
        sed '1,/"label"/d' small.json
    } >large.json
    cp large.json old
    run -125 snug trace --backend ptrace --append -o large.json -- true
    contains "$output" "64 MiB"
    contains "$output" "this workload is saved in"
    cmp large.json old
}

@test "trace, gen and run work in an ordinary container, as an ordinary user" {
    need_root
    start_docker
    import_image snug/inside snug run_stray
    run -159 docker run --rm --pull never --network none --user 65534 --cap-drop ALL \
        --workdir /tmp --env ASAN_OPTIONS=detect_leaks=0 snug/inside sh -ec '
        snug trace -o stray.trace.json -- run_stray
        snug gen -o stray.json stray.trace.json
        snug run -p stray.json -- run_stray
        echo clean run passed
        snug run -p stray.json -- run_stray inet'
    contains "$output" "with ptrace"
    contains "$output" "clean run passed"
    contains "$output" "blocked socket(AF_INET, SOCK_STREAM, 0) in run_stray"
    contains "$output" "at phone_home"
}

@test "a trace that is too large to read is an error, and does not replace the earlier one" {
    snug trace --backend ptrace -o t.json -- true
    cp t.json earlier.json
    run -125 snug trace --backend ptrace --access -o t.json -- python3 -c 'import os
for _ in range(14):
    os.mkdir("d" * 250)
    os.chdir("d" * 250)
for number in range(20000):
    open(str(number), "w").close()'
    contains "$output" "t.json would grow past the limit of 64 MiB; split the work"
    contains "$output" "this workload is saved in"
    cmp t.json earlier.json
}
