#!/usr/bin/env bats
# snug trace with the ptrace back end. --only and signals have their own files.
# shellcheck disable=SC2016 # Scripts in single quotes are for the workload.

load ../lib/helpers
load ../lib/tracing
load ../lib/ptrace

# An orphan stays a zombie where process 1 does not reap.
has_ended() {
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

# A shell cannot tell death by a signal from an exit with 128 more.
ending_of() {
    python3 -c 'import subprocess, sys; print(subprocess.call(sys.argv[1:]))' "$@"
}

socket_purposes() {
    holds '[.calls[] | select(.name == "socket" or .name == "connect")
            | "\(.name) \(.purpose // "own")"] | sort | join(", ")' "\"$1\""
}

# An empty /run keeps the probe away from any real nscd.
trace_without_nscd() {
    unshare -rm mount -t tmpfs none /run || skip "needs user namespaces"
    unshare -rm sh -c 'mount -t tmpfs none /run && exec "$@"' - \
        "${TRACE[@]}" -o t.json "$@"
}

@test "records a call only if it was made, and counts each exactly" {
    seal_after never
    trace -- trace_work call getsid 0
    never_saw getsid
    local base
    base=$(jq '.workloads[0].calls' t.json)

    trace -- trace_work call getsid 1000
    holds '.workloads[0].calls' $((base + 1000))
    holds '[.calls[] | select(.name == "getsid") | .workloads]' '[[0]]'
    holds '.workloads[0] | [.label, .backend]' '["trace_work","ptrace"]'
    holds '.workloads[0].programs[0].traits | index("glibc") != null' true
}

# bats test_tags=toolchain
@test "snug's own launch calls are not in the trace" {
    printf '%s\n' '#include <unistd.h>' 'void _start(void) { _exit(0); }' >bare.c
    cc -static -nostartfiles -fno-stack-protector -o bare bare.c
    trace -- ./bare
    holds '[.workloads[0].calls, .calls[].name]' '[1,"exit_group"]'

    trace_work filter-exec "${TRACE[@]}" -o t.json -- ./bare
    holds '[.workloads[0].calls, .calls[].name]' '[1,"exit_group"]'
}

@test "the trace holds no arguments, environment or buffers" {
    HIDDEN=swordfish trace -- sh -c 'echo "$HIDDEN" swordfish >swordfish'
    lacks "$(<t.json)" swordfish
}

@test "follows threads, forks and vforks" {
    for mode in thread fork vfork leader-first; do
        trace -- trace_work "$mode"
        saw getsid
        is_whole
    done
}

@test "follows children made with CLONE_UNTRACED" {
    for mode in untraced-clone untraced-clone3; do
        trace -- trace_work "$mode"
        saw getsid
    done
}

@test "follows posix_spawn, and names the program that made each call" {
    cp "$PROGRAMS/trace_work" child
    trace -- trace_work spawn ./child call getsid
    saw execve
    programs_are "child trace_work"
    holds '.calls[] | select(.name == "getsid").site.program' "\"$(realpath child)\""
}

@test "follows an exec from a thread that is not the leader" {
    for mode in thread-exec leader-first; do
        run -5 trace -- trace_work "$mode" sh -c 'trace_work call getsid; exit 5'
        saw getsid
        is_whole
    done
}

@test "follows many children at once" {
    trace -- sh -c 'for i in 1 2 3 4 5 6 7 8; do trace_work thread & done
                    trace_work call times & wait'
    saw getsid
    saw times
    is_whole
}

@test "names a daemon, follows it to its end, and keeps the command's status" {
    start -- trace_work daemon
    wait_until grep -q 'waiting for' err
    contains "$(<err)" "the command has ended; waiting for trace_work (pid $(<out))"
    contains "$(<err)" "--linger"
    kill -USR1 "$(<out)"
    finish 3
    saw getsid
    is_whole
}

@test "--linger kills a daemon and still writes the trace" {
    for seconds in 0 0.1; do
        start --linger "$seconds" -- trace_work daemon
        finish 3
        contains "$(<err)" "killing trace_work (pid $(<out))"
        has_ended "$(<out)"
        never_saw getsid
    done
}

@test "--linger does not wait longer than the daemon lives" {
    start --linger 3600 -- trace_work daemon
    wait_until grep -q 'waiting for' err
    kill -USR1 "$(<out)"
    finish 3
    saw getsid
    lacks "$(<err)" killing
}

@test "--linger refuses what is not a time" {
    for seconds in -1 soon 1x nan ''; do
        run -125 trace --linger "$seconds" -- touch ran
        contains "$output" --linger
    done
    [ ! -e ran ]
}

@test "SIGTERM to snug kills a daemon that ignores it" {
    start -- sh -c 'trap "" TERM; exec trace_work daemon'
    wait_until grep -q 'waiting for' err
    # The second one cuts the grace period short, unless it merges with the first.
    kill -TERM "$tracer"
    wait_until grep -q '^ShdPnd:.0*$' "/proc/$tracer/status"
    kill -TERM "$tracer" || true
    finish 3
    has_ended "$(<out)"
    is_whole
}

@test "the command owns its streams, and snug speaks on standard error" {
    head -c 300000 /dev/urandom >in
    trace -- sh -c 'cat; echo complaint >&2' <in >out 2>err
    cmp in out
    same "$(head -n 1 err)" complaint
    contains "$(<err)" "snug: traced"
}

@test "input that the command leaves unread stays for the next reader" {
    same "$(printf 'one\ntwo\n' | { trace -- sh -c 'read -r line'; cat; })" two
}

@test "arguments, environment, directory and umask pass through" {
    local command=(sh -c 'printf "[%s]" "$@"; pwd; umask; env | grep -v ^_=' - '' 'a b' --help -o)

    umask 027
    same "$(trace -- "${command[@]}")" "$("${command[@]}")"
}

@test "a closed stream stays closed for the command" {
    trace -- test ! -e /proc/self/fd/0 <&-
    trace -- test ! -e /proc/self/fd/1 >&-
    rm t.json
    trace -- test ! -e /proc/self/fd/2 2>&-
    saw exit_group
}

@test "a reader sees the end of a stream that the command closed" {
    mkfifo first second gate
    "${TRACE[@]}" -o t.json -- sh -c 'echo a; echo b >&7; exec >&- 7>&-; read -r _ <gate' \
        >first 7>second 3>&- &
    tracer=$!
    exec 5<first 6<second
    timeout 10 cat <&5 >out
    timeout 10 cat <&6 >>out
    same "$(<out)" $'a\nb'
    echo >gate
    finish 0
}

@test "a writer gets SIGPIPE when the command closes its input" {
    mkfifo gate
    { timeout 10 env --default-signal=PIPE yes || echo $? >gate; } |
        "${TRACE[@]}" -o t.json -- sh -c 'exec <&-; cat gate' >out
    same "$(<out)" 141
}

@test "a command whose reader has gone dies of SIGPIPE, and is traced" {
    env --default-signal=PIPE "${TRACE[@]}" -o t.json -- yes 2>&1 | head -n 1
    same "${PIPESTATUS[0]}" 141
    saw write
}

@test "a failing workload keeps its status and gives a whole trace" {
    for code in 1 42 125 126 127 159 255; do
        rm -f t.json
        run "-$code" trace -- sh -c "trace_work call getsid; exit $code"
        saw getsid
        is_whole
    done
}

# bats test_tags=toolchain
@test "snug dies of the signal that killed the command" {
    ulimit -c 0
    for name in TERM KILL SEGV; do
        rm -f t.json
        same "$(ending_of "${TRACE[@]}" -o t.json -- sh -c "kill -$name \$\$")" "-$(kill -l "$name")"
        saw kill
        is_whole
    done
}

@test "a missing command gives 127 and leaves an earlier trace alone" {
    echo earlier >t.json
    run -127 trace -- no-such-command
    same "$output" "snug: no-such-command: command not found"
    run -127 trace -- ./absent
    contains "$output" "./absent: No such file or directory"
    run -127 trace -- ''
    same "$(<t.json)" earlier
}

@test "a command that cannot be executed gives 126 and no trace" {
    mkdir folder
    touch folder/plain
    run -126 trace -- folder/plain
    contains "$output" "folder/plain: Permission denied"
    run -126 trace -- ./folder
    PATH=$PWD/folder:$PATH run -126 trace -- plain
    contains "$output" "plain: not executable"
    [ ! -e t.json ]
}

@test "a script without an interpreter line runs in sh" {
    echo 'exit "$1"' >plain
    chmod +x plain
    run -9 trace -- ./plain 9
    never_saw execve
}

@test "an output that cannot be written is refused before the command runs" {
    mkdir folder
    for path in absent/t.json folder; do
        run -125 "${TRACE[@]}" -o "$path" -- touch ran
        contains "$output" "cannot write $path"
    done
    [ ! -e ran ]
}

@test "--append keeps each workload's calls under its label" {
    trace --append --label first -- trace_work call getsid
    trace --append --label 'se"cond' -- trace_work call times
    holds '[.workloads[].label]' '["first","se\"cond"]'
    holds '[.calls[] | select(.name | IN("exit_group", "getsid", "times")) | .workloads]' '[[0,1],[0],[1]]'

    trace -- trace_work call times
    holds '.workloads | length' 1
    never_saw getsid
}

@test "--append takes an empty file as a new one" {
    touch t.json
    trace --append -- true
    holds '[.workloads[].label]' '["true"]'
}

@test "parallel appends lose nothing" {
    local names=(getcpu getitimer getpriority getresuid getsid sched_getparam sched_yield times)
    local jobs=() name job

    # They all wait for one lock, so that they end together.
    exec 5>gate
    flock 5
    for name in "${names[@]}"; do
        trace --append --label "$name" -- \
            sh -c 'touch "$0.ready"; flock -s gate trace_work call "$0"' "$name" 3>&- 5>&- &
        jobs+=($!)
    done
    for name in "${names[@]}"; do
        wait_until test -e "$name.ready"
    done
    flock -u 5
    for job in "${jobs[@]}"; do
        wait "$job"
    done
    same "$(jq -r '[.workloads[].label] | sort | join(" ")' t.json)" "${names[*]}"
    holds '[.workloads as $all | .calls[] | select(.name | IN($all[].label))
            | [$all[.workloads[]].label] == [.name]] | [length, all]' '[8,true]'
    same "$(find . -name '.snug*' -o -name 't.json.*')" ""
}

@test "--append refuses a file that is no trace, before the command runs" {
    for content in 'notes' '{}' '{"format": "snug-trace", "version": 999}'; do
        echo "$content" >t.json
        run -125 trace --append -- touch ran
        contains "$output" t.json
        same "$(<t.json)" "$content"
    done
    run -125 "${TRACE[@]}" -o /dev/null --append -- touch ran
    contains "$output" "not a regular file"
    [ ! -e ran ]
}

@test "--append saves the workload elsewhere if the file is spoiled meanwhile" {
    run -125 trace --append -- sh -c 'echo spoiled >t.json; trace_work call getsid'
    same "$(<t.json)" spoiled
    local saved=(t.json.*)
    contains "$output" "this workload is saved in $(pwd -P)/${saved[0]}"
    contains "$(traced_names "${saved[0]}")" " getsid "
}

# bats test_tags=toolchain
@test "a workload built with AddressSanitizer does not hang" {
    echo 'int main(void) { return 0; }' >clean.c
    cc -fsanitize=address -o clean clean.c || skip "needs AddressSanitizer"
    # The leak checker uses ptrace, so it fails; a hang would give 137.
    ASAN_OPTIONS=detect_leaks=1 run timeout -s KILL 20 "${TRACE[@]}" -o t.json -- ./clean
    ((status <= 1))
    contains "$output" "uses ptrace itself"
    saw exit_group

    ASAN_OPTIONS=detect_leaks=0 run -0 trace -- ./clean
}

@test "a workload that uses ptrace is pointed to the other back end" {
    run -1 trace -- trace_work ptrace
    contains "$output" "trace_work uses ptrace itself"
    contains "$output" "--backend ebpf"
    saw ptrace
}

@test "records a call that the workload's own filter refuses" {
    for mode in filter-seccomp filter-prctl filter-fork filter-exec; do
        same "$(trace -- trace_work "$mode" trace_work report)" EXDEV
        saw getsid
        is_whole
    done
}

@test "records a call refused in a running thread by a TSYNC filter" {
    same "$(trace -- trace_work filter-tsync)" EXDEV
    saw getsid
}

# bats test_tags=toolchain
@test "records a call for which the workload's own filter kills it" {
    same "$(ending_of "${TRACE[@]}" -o t.json -- trace_work filter-kill)" "-$(kill -l SYS)"
    saw getsid
}

@test "a filter that asks for a tracer gets ENOSYS, as it does untraced" {
    same "$(trace_work filter-trace)" ENOSYS
    same "$(trace -- trace_work filter-trace)" ENOSYS
    saw getsid
}

@test "a workload with its own filter has each call counted once" {
    seal_after 1000
    trace -- trace_work filter-exec trace_work call times 0
    local base
    base=$(jq '.workloads[0].calls' t.json)
    trace -- trace_work filter-exec trace_work call times 100
    holds '.workloads[0].calls' $((base + 100))
}

@test "--only records a call refused by a filter from before the program" {
    cp "$PROGRAMS/trace_work" tool
    same "$(trace --only ./tool -- trace_work filter-exec ./tool report)" EXDEV
    saw getsid
    never_saw seccomp
}

@test "inside another filter, records what that filter refuses" {
    same "$(trace_work filter-exec "${TRACE[@]}" -o t.json -- trace_work spawn trace_work report)" EXDEV
    saw getsid
    is_whole

    same "$(trace_work filter-exec "${TRACE[@]}" -o t.json -- trace_work thread-exec trace_work report)" EXDEV
    saw getsid
}

@test "inside another filter, the trace is the same as outside" {
    seal_after 1000
    trace -- trace_work call times 10
    trace_work filter-exec "${TRACE[@]}" -o inside.json -- trace_work call times 10
    diff t.json inside.json
}

@test "glibc's probe of nscd is marked" {
    trace_without_nscd -- trace_work user
    socket_purposes "connect nscd-probe, socket nscd-probe"
}

@test "a tool's own Unix socket is not taken for the probe" {
    trace -- trace_work connect
    socket_purposes "connect own, socket own"
    trace -- trace_work socket
    socket_purposes "socket own"
}

@test "the probe and a tool's own socket are both kept" {
    trace_without_nscd -- sh -c 'trace_work user; trace_work connect'
    socket_purposes "connect nscd-probe, connect own, socket nscd-probe, socket own"
}

@test "the summary gives the counts and a next command that works" {
    run -0 snug trace --backend ptrace -- trace_work call getsid
    local counts
    counts=$(jq -r '"\(.workloads[0].calls) calls to \([.calls[].name] | unique | length) syscalls"' \
        trace_work.trace.json)
    same "$output" "snug: traced $counts with ptrace, into trace_work.trace.json
  next: snug gen -o trace_work.json trace_work.trace.json"
    eval "${lines[1]#*next: }"
    contains "$(allowed_names trace_work.json)" " getsid "
}

@test "the next command quotes an awkward file name" {
    run -0 "${TRACE[@]}" -o "-it's a.trace.json" -- true
    eval "${lines[1]#*next: }"
    contains "$(allowed_names "./-it's a.json")" " exit_group "
}

@test "the summary says what an appended workload added" {
    trace -- trace_work call getsid
    run -0 trace --append --label clock -- trace_work call times
    same "${lines[1]}" "  workload 2, 'clock', added times"
    run -0 trace --append --label again -- trace_work call times
    same "${lines[1]}" "  workload 3, 'again', added nothing new"
}
