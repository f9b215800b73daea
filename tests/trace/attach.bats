#!/usr/bin/env bats
# snug trace --pid and --cgroup. workloads/ebpf_server.c says which signal
# brings which call.
# shellcheck disable=SC2016 # Scripts in single quotes are for the workload.

load ../lib/helpers

teardown() {
    local process

    for process in ${tracer-} ${server-} ${child-}; do
        kill -KILL "$process" || true
        wait "$process" || true
    done 2>/dev/null
    if [[ -d ${cgroup-} ]]; then
        wait_until find "$cgroup" -depth -type d -delete
    fi
    if [[ -n ${public-} ]]; then
        rm -rf "$public"
    fi
}

use() {
    backend=$1
    if [[ $backend == ebpf ]]; then
        need_ebpf
    elif ((EUID != 0)) && grep -qs '[1-9]' /proc/sys/kernel/yama/ptrace_scope; then
        skip "Yama forbids attaching"
    fi
}

is_in_state() {
    grep -q "^State:.[$2]" "/proc/$1/status"
}

# Usage: serve [WRAPPER...]
serve() {
    "$@" ebpf_server >log 3>&- &
    server=$!
    wait_until grep -q ready log
    read -r _ child thread <log
    wait_until is_in_state "$server" S
    wait_until is_in_state "$child" S
    wait_until is_in_state "$thread" S
}

has_logged() {
    (($(grep -c "$1" log) > $2))
}

# Usage: ask PROCESS SIGNAL CALL
ask() {
    local before

    before=$(grep -c "$3" log) || true
    kill "-$2" "$1"
    wait_until has_logged "$3" "$before"
}

ask_everyone() {
    ask "$server" HUP getpriority
    ask "$server" USR2 getsid
    ask "$server" USR1 getcpu
    ask "$child" HUP times
}

attach() {
    snug trace --backend "$backend" -o t.json "$@" 2>err 3>&- &
    tracer=$!
    wait_until grep -q attached err
}

finish() {
    wait "$tracer" || {
        cat err
        return 1
    }
    tracer=
}

detach() {
    kill -INT "$tracer"
    finish
}

end_server() {
    local actual=0

    kill -TERM "$server"
    wait "$server" || actual=$?
    server=
    same "$actual" 7
}

marks_are() {
    same "$(jq -r '[.calls[].name | select(test("^(get(cpu|itimer|priority|resuid|sid)|times)$"))]
                   + [.workloads[].incomplete[]?] | join(" ")' t.json)" "$1"
}

make_cgroup() {
    local top

    use ebpf
    top=$(findmnt -n -f -t cgroup2 -o TARGET) || skip "needs cgroup v2"
    cgroup=$(mktemp -d "$top/snug-test.XXXXXX") || skip "needs to make a cgroup"
    inside=(sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"')
}

records_the_family() {
    serve
    attach --pid "$server"
    ask_everyone
    detach
    marks_are "getcpu getitimer getpriority getsid times"
    same "$(jq -c '.workloads[] | [.label, .backend, .attached, .programs[].path]' t.json)" \
        "[\"ebpf_server\",\"$backend\",true,\"$(realpath "$PROGRAMS/ebpf_server")\"]"

    same "$(grep -h TracerPid "/proc/"{"$server","$child","$thread"}/status | sort -u)" $'TracerPid:\t0'
    ask_everyone
    end_server
}

records_no_one_else() {
    serve
    attach --pid "$child"
    ask_everyone
    trace_work call getsid
    detach
    marks_are times
}

ends_after_duration() {
    python3 -Sc 'import time
for _ in range(6000): time.sleep(0.01)' 3>&- &
    server=$!
    local began=${EPOCHREALTIME/./}

    snug trace --backend "$backend" -o t.json --pid "$server" --duration 0.5
    ((${EPOCHREALTIME/./} - began >= 500000))
    jq -e '.workloads[0].calls > 0' t.json
    is_in_state "$server" RSD
}

ends_with_the_target() {
    serve
    attach --pid "$child"
    ask "$child" HUP times
    kill -TERM "$child"
    finish
    marks_are times
    contains "$(traced_names t.json)" " exit_group "
}

follows_an_orphan() {
    serve
    attach --pid "$server"
    end_server
    ask "$child" HUP times
    kill -TERM "$child"
    finish
    child=
    marks_are times
}

leaves_a_stopped_target_stopped() {
    serve
    kill -STOP "$server"
    wait_until is_in_state "$server" T
    attach --pid "$server"
    kill -HUP "$server"
    ask "$child" HUP times
    detach
    wait_until is_in_state "$server" T
    lacks "$(<log)" getpriority
    ask "$server" CONT getpriority
}

survives_the_tracer() {
    serve
    attach --pid "$server"
    ask "$server" HUP getpriority
    kill -KILL "$tracer"
    wait "$tracer" || tracer=
    ask_everyone
    end_server
}

records_a_refused_call() {
    serve trace_work filter-exec
    attach --pid "$server"
    ask "$server" USR2 getsid
    detach
    marks_are getsid
}

@test "ptrace: --pid records threads and descendants, old and new, and harms none" {
    use ptrace
    records_the_family
}

@test "ebpf: --pid records threads and descendants, old and new, and harms none" {
    use ebpf
    records_the_family
}

@test "ptrace: --pid records neither the target's parent nor a stranger" {
    use ptrace
    records_no_one_else
}

@test "ebpf: --pid records neither the target's parent nor a stranger" {
    use ebpf
    records_no_one_else
}

@test "ptrace: --duration ends the trace, and not the target" {
    use ptrace
    ends_after_duration
}

@test "ebpf: --duration ends the trace, and not the target" {
    use ebpf
    ends_after_duration
}

@test "ptrace: the trace ends when the target does" {
    use ptrace
    ends_with_the_target
}

@test "ebpf: the trace ends when the target does" {
    use ebpf
    ends_with_the_target
}

@test "ptrace: an idle child is still followed after the target ends" {
    use ptrace
    follows_an_orphan
}

@test "ebpf: an idle child is still followed after the target ends" {
    use ebpf
    follows_an_orphan
}

@test "ptrace: a stopped target stays stopped" {
    use ptrace
    leaves_a_stopped_target_stopped
}

@test "ebpf: a stopped target stays stopped" {
    use ebpf
    leaves_a_stopped_target_stopped
}

@test "ptrace: the target goes on after SIGKILL of snug" {
    use ptrace
    survives_the_tracer
}

@test "ebpf: the target goes on after SIGKILL of snug" {
    use ebpf
    survives_the_tracer
}

@test "ptrace: --pid records a call that the target's filter refuses" {
    use ptrace
    records_a_refused_call
}

@test "ebpf: --pid records a call that the target's filter refuses" {
    use ebpf
    records_a_refused_call
}

@test "gen warns that an attached trace lacks start-up" {
    use ptrace
    serve
    attach --pid "$server"
    ask "$server" USR2 getsid
    detach
    run -0 snug gen -o p.json t.json
    contains "$output" "add a trace of the tool starting"
    contains "$(allowed_names p.json)" " getsid "
}

@test "--pid refuses what is not a process" {
    for pid in 0 -1 12x '' 4294967297; do
        run -125 snug trace -o t.json --pid "$pid"
        contains "$output" --pid
    done
    run -125 snug trace -o t.json --pid 2147483647
    contains "$output" "there is no process 2147483647"
    serve
    run -125 snug trace -o t.json --pid "$thread"
    contains "$output" "$thread is a thread"
    contains "$output" "--pid $server"
    [ ! -e t.json ]
}

@test "--pid refuses another user's process, and leaves it alone" {
    need_root
    # The other user may reach neither the build nor the test's directory.
    public=$(mktemp -d /tmp/snug-a.XXXXXX)
    chmod 777 "$public"
    cp "$BUILD/snug" "$public"
    serve
    run -125 setpriv --reuid 65534 --regid 65534 --clear-groups \
        "$public/snug" trace -o "$public/t.json" --pid "$server"
    contains "$output" "cannot attach to process $server"
    contains "$output" "must be your own"
    [ ! -e "$public/t.json" ]
    ask_everyone
}

@test "--cgroup records members, newcomers and groups below, and no one else" {
    make_cgroup
    mkdir "$cgroup/below"
    serve "${inside[@]}" "$cgroup"
    attach --cgroup "$cgroup"
    ask "$server" USR2 getsid
    ask "$child" HUP times
    "${inside[@]}" "$cgroup/below" trace_work call getcpu
    trace_work call getitimer
    detach
    marks_are "getcpu getsid times"
    ask_everyone
    end_server
    run -0 snug gen -o p.json t.json
    contains "$output" "add a trace of the tool starting"
}

@test "--cgroup takes no resident, and no sandbox of a tool's own, for a runtime" {
    make_cgroup
    serve "${inside[@]}" "$cgroup"
    attach --cgroup "$cgroup"
    ask "$server" USR2 getsid
    "${inside[@]}" "$cgroup" unshare --mount sh -c 'bwrap --bind / / trace_work call getcpu; :'
    detach
    marks_are "getcpu getsid"
    contains "$(traced_names t.json)" " pivot_root "
    same "$(jq -c '[.workloads[] | .label, .attached]' t.json)" "[\"${cgroup##*/}\",true]"
    end_server
}

@test "--cgroup records a process that is moved in, and one that only makes a namespace" {
    make_cgroup
    serve
    attach --cgroup "$cgroup"
    echo "$server" >"$cgroup/cgroup.procs"
    ask "$server" USR2 getsid
    "${inside[@]}" "$cgroup" sh -c 'unshare --mount trace_work call getcpu; :'
    detach
    marks_are "getcpu getsid"
    contains "$(traced_names t.json)" " unshare "
    lacks "$(<err)" "left out"
    end_server
}

@test "--cgroup takes a process that enters with a mount namespace for no container" {
    make_cgroup
    attach --cgroup "$cgroup"
    "${inside[@]}" "$cgroup" trace_work call getsid
    "${inside[@]}" "$cgroup" unshare --mount trace_work call getcpu
    detach
    marks_are "getcpu getsid"
    lacks "$(<err)" "left out"
}

@test "--cgroup records a container whose runtime is exiting as it starts" {
    make_cgroup
    attach --cgroup "$cgroup"
    exec_at_exit "$cgroup/cgroup.procs" trace_work call getsid | cat
    detach
    marks_are getsid
    lacks "$(traced_names t.json)" " unshare "
}

@test "--cgroup records nothing of a process after it has left" {
    make_cgroup
    attach --cgroup "$cgroup"
    "${inside[@]}" "$cgroup" "${inside[@]}" "${cgroup%/*}" trace_work call getsid
    detach
    marks_are ""
    lacks "$(jq -c '.workloads[0].programs' t.json)" trace_work
}

@test "--cgroup ends when the cgroup is removed" {
    make_cgroup
    attach --cgroup "$cgroup"
    "${inside[@]}" "$cgroup" trace_work call getsid
    wait_until rmdir "$cgroup"
    finish
    marks_are getsid
}

@test "--cgroup does not record snug itself, and an empty trace is an error" {
    make_cgroup
    run -125 "${inside[@]}" "$cgroup" snug trace -o t.json --cgroup "$cgroup" --duration 0.05
    contains "$output" "the target made no call"
    [ ! -e t.json ]
}

@test "--cgroup refuses what is not a cgroup" {
    use ebpf
    run -125 snug trace -o t.json --cgroup .
    contains "$output" ". is not a cgroup v2 directory"
    run -125 snug trace -o t.json --cgroup absent
    contains "$output" "cannot open the cgroup absent"
    [ ! -e t.json ]
}

@test "options that do not go together are refused" {
    local words complaint

    serve
    while IFS='|' read -r words complaint; do
        read -ra words <<<"$words"
        run -125 timeout 10 snug trace -o t.json "${words[@]}"
        contains "$output" "$complaint"
    done <<EOF
--pid $server -- touch ran|only one of
--cgroup . -- touch ran|only one of
--pid $server --cgroup .|only one of
--duration 1 -- touch ran|--duration needs --pid or --cgroup
--pid $server --duration 0|more than zero
--pid $server --only sh|need a command
--pid $server --user nobody|need a command
--pid $server --linger 1|need a command
--cgroup . --container|need a command
--cgroup . --backend ptrace|--cgroup needs the eBPF back end
--container --backend ptrace -- touch run ran|--container needs the eBPF back end
--container --user nobody -- touch run ran|give --user to the engine
EOF
    same "$(ls -A)" log
}

is_in_openat2() {
    grep -qs '^437 ' "/proc/$1/task/"*/syscall
}

keeps_the_last_calls() {
    mkfifo gate pipe
    echo n >flag
    ebpf_work hold cold <>gate 3>&- &
    server=$!
    attach --pid "$server"
    echo >gate
    wait_until grep -q y flag
    wait_until is_in_openat2 "$server"
    detach
    contains "$(traced_names t.json)" " socket "
    contains "$(traced_names t.json)" " openat2 "
}

@test "ptrace: each thread's last call before the end is recorded" {
    use ptrace
    keeps_the_last_calls
}

@test "eBPF: each thread's last call before the end is recorded" {
    use ebpf
    keeps_the_last_calls
}
