#!/usr/bin/env bats
# snug run's limits, directory and environment. As root, the ordinary user here
# can have no cgroup.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../lib/helpers
load ../lib/account

FIND_CGROUP='s|^[0-9]*:memory:/|/sys/fs/cgroup/memory/|p'

setup() {
    make_account /var/tmp
    cp "$PROGRAMS/limits_work" "$WORK/bin"
    echo '{"defaultAction": "SCMP_ACT_ALLOW"}' >"$PROFILE"
    REPORT=$WORK/report.json
}

# Usage: limited OPTION... -- COMMAND...
limited() {
    as_user snug run -p "$PROFILE" --report "$REPORT" "$@"
}

as_root() {
    "${SETTINGS[@]}" sh -ec 'echo $$ >"$0/cgroup.procs"; exec "$@"' "${OWN:?}" \
        snug run -p "$PROFILE" --report "$REPORT" "$@"
}

# Usage: reported FILTER JSON
reported() {
    same "$(jq -c "$1" "$REPORT")" "$2"
}

none_left() {
    ! pgrep -f "^$WORK/bin/limits_work" >/dev/null
}

need_sandbox() {
    as_user unshare -Urmpf --mount-proc true || skip "needs user namespaces"
}

# Sets OWN to a new memory cgroup, in which as_root starts snug.
need_cgroup() {
    local parent
    need_root
    parent=$(sed -n "$FIND_CGROUP" /proc/self/cgroup)
    [[ -w $parent ]] || skip "needs version 1 of cgroups; the arm64 guest tests version 2"
    OWN=$(mktemp -d "${parent%/}/limits-test.XXXXXX")
    echo "$OWN" >>"$BATS_FILE_TMPDIR/cgroups"
}

teardown_file() {
    [[ ! -s $BATS_FILE_TMPDIR/cgroups ]] || xargs rmdir <"$BATS_FILE_TMPDIR/cgroups"
}

@test "--timeout ends the tree with 124, and says so" {
    run -124 limited --timeout 0.2 -- sleep 60
    same "$output" "snug: killed the command: it went over --timeout 0.2"
    reported '[.version, .result, .status, .signal, .cause, .limits]' \
        '[2,"limit",124,null,"timeout",{"timeout":"timer"}]'
}

@test "a command within its limits keeps its status, and a report without limits its version" {
    run -7 limited --timeout 60 --memory 100M --processes 5 -- sh -c 'exit 7'
    reported '[.result, .cause, (.limits | keys)]' '["exited",null,["memory","processes","timeout"]]'
    run -137 limited --memory 100M -- sh -c 'kill -KILL $$'
    reported '[.result, .cause]' '["signalled",null]'
    run -0 limited --linger 1 -- true
    reported '[.version, has("limits"), has("cause")]' '[1,false,false]'
}

@test "--timeout holds against a tool that ignores signals, stops, stops snug or leaves a daemon" {
    local script

    for script in 'trap "" TERM INT HUP; "$0" nap 60000' 'kill -STOP $$' \
        'kill -STOP $PPID; exec "$0" nap 60000' 'kill -TSTP $PPID; exec "$0" nap 60000' \
        'setsid "$0" nap 60000 &' 'while :; do "$0" & wait; done'; do
        run -124 limited --timeout 0.4 -- sh -c "$script" "$WORK/bin/limits_work"
        none_left
    done
}

@test "--timeout ends a tool that keeps snug stopped, or fills snug's standard error" {
    local script

    mkfifo -m 666 pipe
    for script in 'while kill -STOP $PPID; do :; done; exec "$0" nap 60000' \
        'yes >&2 & "$0" nap 60000 & sleep 0.1'; do
        "${DROP[@]}" "${SETTINGS[@]}" snug run -p "$PROFILE" --timeout 0.6 -- \
            sh -c "\"\$0\" nap 60000 & touch started; $script" "$WORK/bin/limits_work" 2<>pipe 3>&- &
        STARTED+=($!)
        wait_until test -e started
        wait_until none_left
        rm started
    done
}

@test "--timeout ends a sandbox" {
    need_sandbox
    run -124 limited --ephemeral --timeout 0.5 -- sh -c 'setsid "$0" nap 60000 & kill -STOP $$' "$WORK/bin/limits_work"
    none_left
}

@test "a violation is not taken for a limit" {
    echo '{"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"names": ["uname"], "action": "SCMP_ACT_KILL_PROCESS"}]}' >"$PROFILE"
    run -159 limited --timeout 60 -- uname
    reported '[.result, .cause, .limits.timeout]' '["violation",null,"timer"]'
}

@test "under a limit no child can go untraced" {
    local limit

    run -0 limited -- limits_work untraced 0
    same "$output" $'ok\nEINVAL'
    for limit in --timeout=60 --memory=1G --processes=9; do
        run -0 --separate-stderr limited "$limit" -- limits_work untraced 0
        same "$output" $'EPERM\nENOSYS'
    done
}

@test "a learned profile still starts threads under a limit" {
    profile_of threads limits_work joined 1
    snug run -p threads.json --timeout 60 -- limits_work joined 1
}

@test "without a cgroup snug says what it uses" {
    need_root
    run -0 limited --memory 1G --processes 9 -- true
    same "$output" "snug: with no cgroup, enforcing --memory by polling and --processes by counting"
    reported .limits '{"memory":"polling","processes":"counting"}'
}

@test "--memory counts private and shared pages, however the process hides" {
    local steps

    for steps in 'take 100' 'share 100' 'dumpable 0 take 100' 'behead 100'; do
        # shellcheck disable=SC2086 # The steps are meant to split.
        run -137 limited --memory 64M -- limits_work $steps nap 20000
        contains "$output" "killed the command: it went over --memory 64M"
        reported '[.result, .cause]' '["limit","memory"]'
    done
}

@test "--memory is for the whole tree, and ends all of it" {
    run -137 limited --memory 64M -- sh -c 'for _ in 1 2 3; do "$0" take 30 nap 20000 & done; wait' \
        "$WORK/bin/limits_work"
    none_left
}

@test "--memory counts a page once, though children, threads or a vfork share it" {
    run -0 limited --memory 64M -- limits_work take 40 children 3 nap 300
    run -0 limited --memory 64M -- limits_work take 40 threads 3 lend 300
}

@test "--memory holds against a tool that stops snug" {
    run -137 limited --memory 64M -- sh -c '(sleep 0.2; kill -STOP $PPID) & exec limits_work nap 500 take 100 nap 20000'
    reported .cause '"memory"'
}

@test "under --memory snug stops with the tool, and stays stopped" {
    "${DROP[@]}" "${SETTINGS[@]}" snug run -p "$PROFILE" --memory 64M -- sh -c 'kill -STOP $$; echo on' >log 3>&- &
    STARTED+=($!)
    wait_until grep -q '^State:.T' "/proc/$!/status"
    local before
    before=$(grep ctxt "/proc/$!/status")
    sleep 0.4
    same "$(grep ctxt "/proc/$!/status")" "$before"
    kill -CONT $!
    wait $!
    same "$(<log)" on
}

@test "Node starts under --memory 500M" {
    run -0 --separate-stderr limited --memory 500M -- node -p '6 * 7'
    same "$output" 42
}

@test "--memory counts the sandbox's files" {
    local place

    need_sandbox
    run -0 limited --ephemeral --memory 64M -- sh -c 'head -c 40M /dev/zero >/tmp/a; sleep 0.1'
    for place in . /tmp /dev/shm; do
        run -137 limited --ephemeral --memory 64M -- \
            sh -c 'head -c 40M /dev/zero >"$0/a"; limits_work take 40 nap 20000' "$place"
    done
    run -137 limited --ephemeral --memory 2M -- cp /dev/zero /tmp/a
    reported .cause '"memory"'
}

@test "--processes allows exactly so many processes, threads and zombies" {
    local kind

    for kind in children threads zombies; do
        run -0 limited --processes 5 -- limits_work "$kind" 4
        run -137 limited --processes 5 -- limits_work "$kind" 5
        contains "$output" "killed the command: it went over --processes 5"
        reported '[.result, .cause]' '["limit","processes"]'
    done
}

@test "--processes counts neither what has ended nor the sandbox's init" {
    run -0 limited --processes 2 -- sh -c 'for _ in 1 2 3 4 5 6 7 8 9; do /bin/true; done'
    run -0 limited --processes 8 -- limits_work joined 200
    need_sandbox
    run -0 limited --ephemeral --processes 3 -- limits_work children 2
    run -137 limited --ephemeral --processes 3 -- limits_work children 3
}

@test "a cgroup lies below snug's own, holds swap too, and is removed" {
    need_cgroup
    run -0 as_root --memory 64M --processes 9 -- \
        sh -ec 'cd "$(sed -n "$0" /proc/self/cgroup)"; pwd; grep -lx 67108864 *limit_in_bytes' "$FIND_CGROUP"
    [[ ${lines[0]} == "$OWN"/snug-* && ! -e ${lines[0]} ]]
    contains "$output" memory.limit_in_bytes
    [[ ! -e $OWN/memory.memsw.limit_in_bytes ]] || contains "$output" memory.memsw.limit_in_bytes
    reported .limits '{"memory":"cgroup","processes":"cgroup"}'
}

@test "a cgroup holds memory that no process maps, and the whole tree ends" {
    need_cgroup
    run -137 as_root --memory 64M -- sh -c '"$0" nap 60000 & python3 -c "if 1:
        import os
        file = os.memfd_create(str())
        for _ in range(200): os.write(file, bytes(1 << 20))"; wait' "$WORK/bin/limits_work"
    reported .cause '"memory"'
    none_left
    run -0 as_root --processes 5 -- limits_work children 4
    run -137 as_root --processes 5 -- limits_work children 5
    reported .cause '"processes"'
}

@test "a tool that leaves its cgroup is still limited" {
    need_cgroup
    run -137 as_root --memory 64M -- sh -ec 'echo $$ >"$0/cgroup.procs"; exec limits_work take 100 nap 20000' "$OWN"
    reported .cause '"memory"'
}

@test "the cgroup of a snug that was killed is removed by the next" {
    need_cgroup
    run -137 as_root --memory 64M -- sh -c 'sed -n "$0" /proc/self/cgroup; kill -KILL $PPID' "$FIND_CGROUP"
    swept() {
        as_root --memory 64M -- true && [[ ! -e $output ]]
    }
    [[ -d $output ]]
    wait_until swept
}

@test "--linger kills survivors, and keeps the command's status" {
    run -3 limited --linger 0.1 -- sh -c '"$0" nap 60000 & exit 3' "$WORK/bin/limits_work"
    contains "$output" "the command has ended; killing"
    none_left
}

@test "--chdir starts the command there, and leaves the report where it was asked for" {
    run -0 as_user snug run -p "$PROFILE" --report here.json --chdir src -- sh -c 'cat a; printenv PWD'
    same "$output" "first"$'\n'"$PWD/src"
    [[ -s here.json ]]
    run -125 limited --chdir absent -- true
    contains "$output" "cannot enter absent"
}

@test "keys pass in, unless --clear-env leaves only the basics and what --env names" {
    SETTINGS+=(KEY=secret OTHER=1 LANG=C)
    run -0 limited --env NEW=a=b -- printenv KEY NEW
    same "$output" $'secret\na=b'
    run -0 limited --clear-env --env OTHER --env NEW=2 --env UNSET -- env
    same "$(cut -d= -f1 <<<"$output" | sort | xargs)" "HOME LANG NEW OTHER PATH TMPDIR"
}

@test "a profile stores the settings, and run's options replace them" {
    SETTINGS+=(KEY=secret)
    echo '{"defaultAction": "SCMP_ACT_ALLOW", "x-snug": {"version": 2, "timeout": 0.5, "processes": 3,
           "chdir": "src", "clearEnv": true, "env": ["A=1"]}}' >"$PROFILE"
    run -124 --separate-stderr limited -- sh -c 'echo "$A$KEY" *; exec sleep 60'
    same "$output" "1 a"
    run -137 limited --timeout none -- limits_work children 3
    run -0 limited --timeout none --processes 4 -- limits_work children 3 nap 700
    run -125 as_user snug run -p "$PROFILE" --no-supervise -- true
    contains "$output" "--timeout needs a supervisor"
}
