#!/usr/bin/env bats
# snug as the first process of a PID namespace, as it is in a container.
# shellcheck disable=SC2016 # Single quotes are for inner shells.

load ../lib/helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    AROUND=(unshare --pid --fork --kill-child --mount-proc)
    ((EUID == 0)) || AROUND+=(--map-root-user)
    "${AROUND[@]}" true || skip "needs PID namespaces"
    echo '{"defaultAction": "SCMP_ACT_ALLOW"}' >any.json
    WAYS=("run -p any.json" "check -p any.json" "trace -o t.json --backend ptrace")
    if ((EUID == 0)) && [[ -r /sys/kernel/btf/vmlinux ]]; then
        WAYS+=("trace -o t.json --backend ebpf")
    fi
}

teardown() {
    [[ -z ${OUTER:-} ]] || kill -KILL "$OUTER"
}

# Usage: start WAY SCRIPT   Sets FIRST to snug's id, once the script has made "ready".
start() {
    echo "$1"
    rm -f ready t.json
    # shellcheck disable=SC2086 # The way comes with its options.
    "${AROUND[@]}" snug $1 -- sh -c "$2" 2>err 3>&- &
    OUTER=$!
    wait_until test -e ready
    FIRST=$(pgrep -P "$OUTER")
    ((FIRST > 1))
}

ends_with() {
    local status=0
    wait_until test ! -e "/proc/$FIRST"
    wait "$OUTER" || status=$?
    OUTER=
    same "$status" "$1"
}

# As docker exec does.
enter() {
    local user=()
    ((EUID == 0)) || user=(--user="/proc/$OUTER/ns/user" --preserve-credentials)
    nsenter "${user[@]}" --pid="/proc/$OUTER/ns/pid_for_children" "$@" 3>&-
}

# Usage: is_reaped NAME   Kills snug's child of that name.
is_reaped() {
    local child
    wait_until pgrep -x -P "$FIRST" "$1"
    child=$(pgrep -x -P "$FIRST" "$1")
    kill -KILL "$child"
    wait_until test ! -e "/proc/$child"
}

@test "the status is the tool's, and 128 more than a signal that kills it" {
    for way in "${WAYS[@]}"; do
        read -ra words <<<"$way"
        run -7 "${AROUND[@]}" snug "${words[@]}" -- sh -c 'test $PPID = 1 && exit 7'
        run -138 "${AROUND[@]}" snug "${words[@]}" -- sh -c 'kill -USR1 $$'
    done
}

@test "SIGTERM reaches the tool, and a trace is still written" {
    for way in "${WAYS[@]}"; do
        start "$way" 'trap "mkdir -p made; exit 5" TERM; : >ready; while :; do sleep 0.05; done'
        kill "$FIRST"
        ends_with 5
        [[ $way != trace* ]] || contains "$(traced_names t.json)" " mkdir"
    done
}

@test "orphans are reaped, whoever started them, and are not taken for the tool" {
    for way in "${WAYS[@]}"; do
        start "$way" '(tail -f /dev/null &); : >ready; exec sleep 100'
        is_reaped tail
        enter sh -c 'tail -f /dev/null &'
        is_reaped tail
        enter sh -c 'tail -f /dev/null &'
        kill "$FIRST"
        ends_with 143
    done
}

@test "a zombie whose parent never waited is reaped" {
    for way in "${WAYS[@]}"; do
        start "$way" '(sh -c "sleep 0.1 & exec tail -f /dev/null" &); : >ready; exec sleep 100'
        wait_until pgrep -x -P "$FIRST" tail
        parent=$(pgrep -x -P "$FIRST" tail)
        wait_until pgrep -r Z -P "$parent"
        zombie=$(pgrep -P "$parent")
        is_reaped tail
        wait_until test ! -e "/proc/$zombie"
        kill "$FIRST"
        ends_with 143
    done
}

@test "signals are still passed on once the witness is killed" {
    start "run -p any.json" ': >ready; exec sleep 100'
    is_reaped witness
    kill -CONT "$FIRST"
    kill "$FIRST"
    ends_with 143
}

@test "what outlives a tool that was stopped is killed and named" {
    for way in "${WAYS[@]}"; do
        start "$way" 'sleep 100 & : >ready; wait'
        kill "$FIRST"
        ends_with 143
        contains "$(<err)" "the command has ended; killing "
    done
}

@test "--linger gives it more than two seconds" {
    start "run -p any.json --linger 60" '(sleep 3; : >late) & : >ready; wait'
    kill "$FIRST"
    ends_with 143
    [[ -e late ]]
}

@test "a tool that becomes a daemon is waited for" {
    for way in "${WAYS[@]}"; do
        read -ra words <<<"$way"
        run -3 "${AROUND[@]}" snug "${words[@]}" -- sh -c '(sleep 0.3; echo late) & exit 3'
        contains "$output" late
    done
}

@test "--ephemeral gives the tool's status too" {
    unshare -rmpf --mount-proc true || skip "needs user namespaces"
    run -3 "${AROUND[@]}" snug run -p any.json --ephemeral --linger 0 -- sh -c 'sleep 100 & exit 3'
}

@test "behind another process 1, run --linger 0 ends with the tool" {
    run -3 "${AROUND[@]}" timeout 20 snug run -p any.json --linger 0 -- sh -c 'sleep 100 & exit 3'
    run -125 snug run -p any.json --linger 0 --no-supervise -- true
    contains "$output" "--linger needs a supervisor"
}
