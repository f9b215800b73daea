#!/usr/bin/env bats
# snug trace with the eBPF back end. Attaching is in attach.bats.
# shellcheck disable=SC2016 # Scripts in single quotes are for the workload.

load ../lib/helpers
load ../lib/tracing

TRACE=(snug trace --backend ebpf)

setup() {
    [[ $BATS_TEST_DESCRIPTION == "without privilege"* ]] || need_ebpf
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    local process

    for process in ${tracer-} ${other-}; do
        kill -KILL "$process" || true
    done
    if [[ -n ${public-} ]]; then
        rm -rf "$public"
    fi
}

trace() {
    "${TRACE[@]}" -o t.json "$@"
}

# Usage: marks_are NAMES [TRACE]   The calls that only trace_work makes.
marks_are() {
    same "$(jq -r '[.calls[].name | select(IN("getcpu", "getsid", "times"))]
                   + [.workloads[].incomplete[]?] | join(" ")' "${2:-t.json}")" "$1"
}

# Usage: arguments_of SYSCALL
arguments_of() {
    jq -r --arg name "$1" '[.calls[] | select(.name == $name)
        | [.args[]?.text] | join(",")] | join(" ")' t.json
}

# Usage: agree OPTION...   Leaves the eBPF trace in t.json.
agree() {
    local by_ptrace=0 by_ebpf=0

    "${around[@]}" snug trace --backend ptrace -o p.json "$@" >p.out || by_ptrace=$?
    "${around[@]}" "${TRACE[@]}" -o t.json "$@" >t.out || by_ebpf=$?
    same "$by_ebpf" "$by_ptrace"
    diff p.out t.out
    # Which of two processes waits or exits first is a race. Only ptrace sees results.
    local steady='del(.workloads[].backend, .calls[].failed, (.calls[] | select(.name == "wait4" or .name == "exit_group").site))'
    diff -u <(jq "$steady" p.json) <(jq "$steady" t.json)
}

script() {
    printf '#!/bin/sh\n%s\n' "$2" >"$1"
    chmod +x "$1"
}

# Another user may reach neither the build nor the test's directory.
enter_public_directory() {
    public=$(mktemp -d /tmp/snug-e.XXXXXX)
    chmod 777 "$public"
    cp "$BUILD/snug" "$public"
    cd "$public" || return
}

unprivileged() {
    if ((EUID == 0)); then
        setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
    else
        "$@"
    fi
}

# Usage: while_snug_is_stopped SCRIPT [OPTION...]
while_snug_is_stopped() {
    mkfifo gate
    start "${@:2}" -- sh -c "echo ready; read -r _ <gate; $1; echo done"
    wait_until grep -q ready out
    kill -STOP "$tracer"
    wait_until grep -q '^State:.T' "/proc/$tracer/status"
    echo >gate
    wait_until grep -q 'done' out
    kill -CONT "$tracer"
}

is_unloaded() {
    ebpf_work loaded "$@"
    (($? == 1))
}

has_ended() {
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

job() {
    local scenario

    for scenario; do
        echo "$scenario"
        python3 "$ROOT/tests/drivers/job.py" "$scenario" "${TRACE[@]}" -o t.json --
    done
}

@test "agrees with ptrace on calls, counts, programs and the exit status" {
    agree -- sh -c 'trace_work call getsid 1000; trace_work vfork
                    trace_work spawn trace_work call times; ls / >/dev/null; exit 9'
    marks_are "getsid times"
    holds '.workloads[0] | [.backend, .calls > 1000]' '["ebpf",true]'
}

@test "agrees with ptrace on a program that has two names" {
    cp "$PROGRAMS/trace_work" first
    ln first second
    agree -- sh -c './first call getsid; ./second call times'
}

@test "agrees with ptrace on argument values" {
    agree -- sh -c '
        run_call ioctl -1 FIONREAD; run_call ioctl -1 "TIOCSTI|BIT_32"
        run_call socket AF_INET "SOCK_DGRAM|SOCK_CLOEXEC" 0; run_call socket AF_INET6 SOCK_DGRAM 0
        run_call socket AF_NETLINK SOCK_RAW NETLINK_ROUTE
        run_call setsockopt -1 SOL_SOCKET SO_KEEPALIVE; run_call setsockopt -1 IPPROTO_TCP TCP_NODELAY
        run_call mprotect 0 0 "PROT_WRITE|PROT_EXEC"; run_call sendto -1 0 0 MSG_OOB
        run_call prlimit64 0 RLIMIT_CORE 0 0; run_call prlimit64 0 RLIMIT_CORE BIT_32 0
        run_call prlimit64 NOBODY RLIMIT_CORE 0 0; run_call kill NOBODY SIGUSR1'
    contains "$(arguments_of ioctl)" FIONREAD
    contains "$(arguments_of ioctl)" TIOCSTI
    contains "$(arguments_of socket)" AF_INET6
}

@test "agrees with ptrace on 32-bit calls and unknown numbers" {
    [[ $(run_call i386 20) == ok ]] || skip "needs i386 calls"
    agree -- sh -c 'run_call 20 -1; run_call i386 20; run_call 0x40000027
                    run_call 575; run_call 9999; run_call -1'
    holds '[.calls[] | select(.abi != "x86_64") | "\(.abi) \(.name)"] | sort' '["i386 getpid","x32 getpid"]'
    holds '[.calls[] | select(.name == null).number]' '[575,9999,4294967295]'
}

@test "agrees with ptrace on flags in memory, paged in or not" {
    for memory in warm cold; do
        agree -- sh -c 'ebpf_work openat2 "$0"; ebpf_work clone3 "$0"' "$memory"
        contains "$(arguments_of openat2)" O_CREAT
        contains "$(arguments_of clone3)" CLONE_NEWUTS
    done
}

@test "agrees with ptrace on the probe of nscd and a tool's own socket" {
    # An empty /run keeps the probe away from any real nscd.
    local around=(unshare -m sh -c 'mount -t tmpfs none /run && exec "$@"' -)

    "${around[@]}" true || skip "needs mount namespaces"
    agree -- sh -c 'trace_work user; trace_work connect'
    holds '[.calls[] | select(.name | IN("socket", "connect")) | "\(.name) \(.purpose)"] | sort' \
        '["connect nscd-probe","connect null","socket nscd-probe","socket null"]'
}

@test "agrees with ptrace on --only with a path or a bare name" {
    mkdir other
    cp "$PROGRAMS/trace_work" tool
    cp tool other/tool
    ln tool twin
    local work='./twin call getcpu; ./twin call getsid; other/tool call times
                (cd other; ../tool spawn trace_work call getsid); ./twin call getcpu'

    agree --only ./tool -- sh -c "$work"
    marks_are getsid
    agree --only tool -- sh -c "$work"
    marks_are "getsid times"
}

@test "agrees with ptrace on --only with a script" {
    mkdir sub
    script wanted 'trace_work call getsid'
    script unwanted 'trace_work call times'
    for only in ./wanted wanted; do
        agree --only "$only" -- sh -c './unwanted; cd sub; ../wanted; ../unwanted'
        marks_are getsid
    done
}

@test "--only tells scripts apart by the end of a long path" {
    script wanted 'trace_work call getsid'
    script unwanted 'trace_work call times'
    for length in 150 2000; do
        trace --only wanted -- sh -c '"$0"wanted; "$0"unwanted; :' "$(printf './%.0s' $(seq "$length"))"
        marks_are getsid
    done
}

@test "--only follows links that do not change" {
    script wanted 'trace_work call getsid'
    ln -s wanted link
    run -0 trace --only ./wanted -- sh -c './link; trace_work call times; :'
    marks_are getsid
    ln -s . here
    run -0 trace --only here/out/built -- sh -c 'mkdir out; cp /bin/true out/built; out/built; :'
}

@test "a script run from too deep a directory marks the trace, unless its name is enough" {
    local deep

    deep=$(printf 'd/%.0s' {1..50})
    mkdir -p "$deep"
    script "$deep/wanted" 'trace_work call getsid'
    run -125 trace --only "$deep/wanted" -- sh -c 'cd "$0"; ./wanted; "$PWD/wanted"; :' "$deep"
    contains "$output" "a path that it used could not be read; if it was deep or long, trace with --backend ptrace"
    trace --only wanted -- sh -c 'cd "$0"; ./wanted; :' "$deep"
    marks_are getsid
}

@test "--only matches a program that is rebuilt, and is an error if it never ran" {
    trace --only ./tool -- sh -ec '
        cp "$PROGRAMS/trace_work" tool; ./tool call getsid
        mv tool old; ./old call getcpu
        cp old tool; ./tool call times'
    marks_are "getsid times"
    run -125 trace --only ./tool -- true
    contains "$output" "./tool never ran"
}

@test "agrees with ptrace on a call that the workload's own filter refuses" {
    ulimit -c 0
    for mode in filter-seccomp filter-prctl filter-exec filter-kill; do
        agree -- trace_work "$mode" trace_work report
        marks_are getsid
    done
    trace -- trace_work filter-fork
    marks_are getsid
}

@test "agrees with ptrace inside another filter" {
    local around=(trace_work filter-exec)

    agree -- trace_work report
    same "$(<t.out)" EXDEV
    marks_are getsid
}

@test "records a call refused in a running thread by a TSYNC filter" {
    same "$(trace -- trace_work filter-tsync)" EXDEV
    marks_are getsid
}

@test "records a call for which the workload's own filter kills one thread" {
    trace -- ebpf_work kill-thread
    marks_are getsid
}

@test "follows threads, untraced children and an exec from a thread" {
    for mode in thread untraced-clone3 thread-exec leader-first; do
        trace -- trace_work "$mode" trace_work call getsid
        marks_are getsid
    done
}

@test "a workload can use ptrace itself" {
    run -0 trace -- ebpf_work debug
    lacks "$output" "uses ptrace itself"
    marks_are getsid
}

@test "as root, the default back end is eBPF" {
    run -0 snug trace -o t.json -- true
    contains "$output" "with ebpf, into t.json"
    holds '.workloads[0].backend' '"ebpf"'
}

@test "without privilege, the default back end is ptrace" {
    enter_public_directory
    run -0 unprivileged ./snug trace --backend auto -o t.json -- true
    contains "${lines[0]}" "with ptrace, into t.json"
    holds '.workloads[0].backend' '"ptrace"'
}

@test "without privilege, --backend ebpf says what is missing and runs nothing" {
    enter_public_directory
    run -125 unprivileged ./snug trace --backend ebpf -o t.json -- touch ran
    contains "$output" "CAP_BPF and CAP_PERFMON"
    same "$(ls -A)" snug
}

@test "without the kernel's types, --backend ebpf says so and auto takes ptrace" {
    local hidden=(unshare -m sh -c 'mount -t tmpfs none /sys/kernel/btf && exec "$@"' -)

    "${hidden[@]}" true || skip "needs mount namespaces"
    run -125 "${hidden[@]}" "${TRACE[@]}" -o t.json -- true
    contains "$output" CONFIG_DEBUG_INFO_BTF
    run -0 "${hidden[@]}" snug trace -o t.json -- true
    contains "$output" "with ptrace"
}

@test "records only its target, while other work and another tracer run" {
    mkfifo gate
    start -- sh -c 'echo ready; read -r _ <gate; trace_work call getsid'
    wait_until grep -q ready out
    trace_work call getcpu
    "${TRACE[@]}" -o second.json -- sh -c 'trace_work call times; echo >gate; cat out'
    finish 0
    marks_are getsid
    marks_are times second.json
}

@test "two tracers of one workload both see all of it" {
    trace --only trace_work -- "${TRACE[@]}" -o inner.json -- trace_work call getsid 10
    marks_are getsid
    diff t.json inner.json
}

@test "works inside a PID namespace, and names a survivor by its id there" {
    local around=(unshare --pid --fork --mount-proc)

    "${around[@]}" true || skip "needs PID namespaces"
    agree -- sh -c 'trace_work vfork; exit 4'
    marks_are getsid
    run -3 "${around[@]}" "${TRACE[@]}" -o t.json --linger 0 -- trace_work daemon
    contains "$output" "killing trace_work (pid ${lines[0]})"
}

@test "a flood of one call loses nothing, even while snug cannot read" {
    while_snug_is_stopped 'trace_work call times 300000; trace_work call getsid'
    finish 0
    marks_are "getsid times"
    holds '.workloads[0].calls > 300000' true
}

@test "--access loses none of 50,000 removals, even while snug cannot read" {
    # A short path, since the buffer holds each one.
    public=$(mktemp -d /dev/shm/snug-e.XXXXXX)
    (cd "$public" && seq 50000 | xargs touch)
    while_snug_is_stopped "rm -r $public" --access
    finish 0
    same "$(grep -o "\"remove:$public/" t.json | wc -l)" 50000
}

@test "a full buffer marks the trace incomplete, and gen refuses it" {
    while_snug_is_stopped 'ebpf_work distinct 150000'
    finish 125
    contains "$(<err)" "the trace is incomplete"
    contains "$(<err)" "trace it with --backend ptrace"
    lacks "$(<err)" "next:"
    grep -Eq '"the event buffer was full, [0-9]{4,} times"' t.json
    run -2 snug gen -o p.json t.json
    contains "$output" "is incomplete"
    [ ! -e p.json ]
}

@test "nothing stays loaded after SIGKILL" {
    start -- sh -c 'echo $$; exec sleep 60'
    wait_until test -s out
    other=$(<out)
    local objects object
    mapfile -t objects < <(grep -hE '^(prog|map)_id:' "/proc/$tracer/fdinfo/"* | sort -u)
    contains "${objects[*]}" prog_id
    contains "${objects[*]}" map_id
    for object in "${objects[@]}"; do
        ebpf_work loaded "${object%:*}" "${object#*:}"
    done

    kill -KILL "$tracer"
    finish 137
    for object in "${objects[@]}"; do
        wait_until is_unloaded "${object%:*}" "${object#*:}"
    done
    [ ! -e t.json ]
}

@test "--user runs the workload as that user, with none of root's privilege" {
    enter_public_directory
    local work='id -u; id -G; echo "$USER $HOME"; grep ^CapPrm /proc/self/status'
    local expected
    expected=$(id -u nobody; id -G nobody; echo nobody ~nobody; printf 'CapPrm:\t%016d' 0)

    agree --user nobody -- sh -c "$work"
    same "$(<t.out)" "$expected"
    same "$(trace --user "$(id -u nobody)" -- sh -c "$work")" "$expected"
}

@test "--user refuses what names no user" {
    for user in no-such-user -1 4294967296 ''; do
        run -125 trace --user "$user" -- touch ran
        contains "$output" --user
    done
    [ ! -e ran ]
}

@test "without privilege, --user cannot name another user" {
    enter_public_directory
    run -125 unprivileged ./snug trace --user root -o t.json -- touch ran
    contains "$output" "only root can use --user"
    [ ! -e ran ]
}

@test "a command that cannot run gives 126 or 127, and no trace" {
    touch plain
    run -126 trace -- ./plain
    run -127 trace -- no-such-command
    [ ! -e t.json ]
}

@test "names a daemon, follows it to its end, and keeps the command's status" {
    start -- trace_work daemon
    wait_until grep -q 'waiting for' err
    other=$(<out)
    contains "$(<err)" "waiting for trace_work (pid $other)"
    kill -USR1 "$other"
    finish 3
    other=
    marks_are getsid
}

@test "--linger kills a daemon and still writes the trace" {
    start --linger 0.05 -- trace_work daemon
    finish 3
    contains "$(<err)" "killing trace_work (pid $(<out))"
    wait_until has_ended "$(<out)"
    marks_are ""
}

@test "a signal reaches the tool once, however it is sent" {
    job to_snug to_group to_group_that_tool_left queued from_terminal \
        twice_to_group queued_ahead_of_group stop_and_continue_at_once
}

@test "Ctrl-C leaves a whole trace, during the command and after it" {
    job ctrl_c
    marks_are getsid
    job ctrl_c_after_command
    marks_are ""
}

@test "a job can be stopped, continued and killed" {
    job ctrl_z ctrl_z_with_tidying ctrl_z_then_kill background_read \
        stop_group stop_group_continue_snug stop_and_kill_tool
}

@test "snug stops with the tool, and SIGCONT to either continues both" {
    job stop_tool
}

@test "the tool inherits the caller's signal settings and none of snug's descriptors" {
    job dispositions descriptors
}
