#!/usr/bin/env bats
# snug run --ephemeral, without privilege. The files are outside /tmp, which the
# sandbox would hide.
# shellcheck disable=SC2016,SC2030,SC2031

load ../lib/helpers
load ../lib/account

setup() {
    make_account /var/tmp
    as_user unshare -Urmpf --mount-proc true || skip "needs user namespaces"
    echo '{"defaultAction": "SCMP_ACT_ALLOW"}' >"$PROFILE"
}

# Usage: sandboxed [OPTION...] -- COMMAND...
sandboxed() {
    as_user snug run -p "$PROFILE" --ephemeral "$@"
}

# Names a profile under which the kernel seems to lack it.
without_landlock() {
    echo '{"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"names": ["landlock_create_ruleset"],
           "action": "SCMP_ACT_ERRNO", "errnoRet": 38}]}' >"$WORK/old.json"
    echo "$WORK/old.json"
}

snapshot() {
    find "$WORK/home" "$WORK/tmp" -printf '%p %s %m %T@\n' | sort
    grep -F "$WORK" /proc/self/mountinfo || true
}

none_left() {
    ! pgrep -f "^$WORK/bin/access_do" >/dev/null
}

@test "writes to the working directory are seen inside, and discarded" {
    local before
    before=$(snapshot)
    for _ in 1 2; do
        run -0 sandboxed -- sh -ec 'cat src/a; ls out; echo new >src/a; touch out/b; cat src/a; chmod 700 .'
        [[ ${lines[*]: -2} == "first new" && $(snapshot) == "$before" ]]
    done
}

@test "files can be linked between directories" {
    sandboxed -- sh -ec 'touch src/new; ln src/new out/new'
}

@test "the system is read-only" {
    run -0 sandboxed -- access_do read ../secret write ../secret write ../new remove ../two/src/b
    [[ ${lines[-1]} == "secret EROFS EROFS EROFS" ]]
}

@test "/tmp, /run and /dev/shm are empty each time" {
    for _ in 1 2; do
        [[ $(sandboxed -- sh -ec 'find /tmp /run /dev/shm -mindepth 1; touch /tmp/a /run/a /dev/shm/a
            echo "$TMPDIR"') == /tmp ]]
    done
}

@test "it sees only its own processes" {
    [[ $(sandboxed -- sh -c 'echo /proc/[0-9]*') == "/proc/1 /proc/2" ]]
}

@test "the only network is its own loopback, unless --network is given" {
    serve 0
    [[ $(sandboxed -- access_do connect "$PORT" bind "$PORT") == "ECONNREFUSED ok" ]]
    [[ $(sandboxed --network -- access_do connect "$PORT") == ok ]]
}

@test "Unix sockets outside are out of reach, even with --network" {
    need_landlock 9
    serve "$WORK/docker.sock"
    serve "@$WORK"
    [[ $(as_user access_do connect "$WORK/docker.sock" connect "@$WORK") == "ok ok" ]]
    [[ $(sandboxed --network -- access_do connect "$WORK/docker.sock" connect "@$WORK") == "EACCES EPERM" ]]
}

@test "a unix: rule holds inside it, but an abstract one only with --network" {
    need_landlock 9
    serve "$WORK/tool.sock"
    serve "@$WORK"
    echo '{"defaultAction": "SCMP_ACT_ALLOW", "x-snug": {"version": 1, "access": ["exec:/"]}}' >"$PROFILE"
    local both=(access_do connect "$WORK/tool.sock" connect "@$WORK")
    [[ $(sandboxed --network -- "${both[@]}") == "EACCES EPERM" ]]
    [[ $(sandboxed --network --allow "unix:$WORK/tool.sock" -- "${both[@]}") == "ok EPERM" ]]
    [[ $(sandboxed --network --allow "unix:@$WORK" -- "${both[@]}") == "EACCES ok" ]]
    [[ $(sandboxed --allow "unix:@$WORK" -- "${both[@]}") == "EACCES ECONNREFUSED" ]]
}

@test "--keep lets out only its directory, which it makes" {
    sandboxed --keep results -- access_do write results/a write out/a
    [[ $(<results/a) == written && ! -e out/a ]]
    sandboxed --keep ../two/out -- access_do write ../two/out/a
    [[ $(<../two/out/a) == written ]]
}

@test "--keep does not follow a link out of the project" {
    as_user ln -s .. results
    run -125 sandboxed --keep results -- access_do write results/secret
    contains "$output" "leads out of the working directory"
    [[ $(<../secret) == secret ]]
}

@test "--keep sees that link however the path reaches it" {
    local keep
    as_user ln -s ../two results
    as_user ln -s . self
    as_user ln -s one ../alias
    as_user ln -s one/results ../shortcut
    cd ../alias
    for keep in "$PWD/results" "$PWD/results/new" "$PWD/src/../results" ../one/results ../shortcut self/../two; do
        run -125 sandboxed --keep "$keep" -- access_do write ../two/src/b
        contains "$output" "leads out of the working directory"
    done
    [[ $(<../two/src/b) == second && ! -e ../two/new ]]
    sandboxed --keep "$PWD/self/out" -- access_do write out/a
    [[ $(<out/a) == written ]]
}

# /proc/self changes between the check and the mount, as a link in a race would.
@test "--keep is refused if it leads elsewhere by the time it is mounted" {
    run -125 sandboxed --keep /proc/self -- echo started
    contains "$output" "no longer leads to"
    lacks "$output" started
}

@test "--keep refuses a loop of links" {
    as_user ln -s ../loop ../loop
    as_user ln -s loop/x ../results
    run -125 sandboxed --keep ../results -- echo started
    lacks "$output" started
}

@test "an inherited directory does not lead out" {
    run -0 sandboxed -- access_do write /proc/self/fd/7/new 7<..
    [[ ${lines[-1]} == ENOENT ]]
    run -125 sandboxed -- access_do write /proc/self/fd/0/new <..
    [[ ! -e ../new ]]
}

@test "the status, the streams and the violation report come out" {
    run -7 sandboxed -- sh -c 'cat; exit 7' <<<hello
    [[ ${lines[-1]} == hello ]]
    run -127 sandboxed -- ./missing
    as_user snug trace --backend ptrace -o "$WORK/trace.json" -- access_do read src/a
    rm "$PROFILE"
    as_user snug gen -o "$PROFILE" "$WORK/trace.json"
    run -159 sandboxed --report out/report.json -- access_do mkdir new
    contains "$output" "blocked mkdir"
    contains "$(jq -c .violations out/report.json)" '"mkdir'
}

@test "file rules hold inside it" {
    need_landlock 1
    as_user snug trace --access --backend ptrace -o "$WORK/trace.json" -- access_do read src/a write out/a
    rm "$PROFILE"
    as_user snug gen -o "$PROFILE" "$WORK/trace.json"
    cd ../two
    [[ $(sandboxed -- access_do read src/b write out/b write src/b read ../secret) == "second ok EACCES EACCES" ]]
    [[ ! -e out/b ]]
    sandboxed --keep out -- access_do write out/b
    [[ $(<out/b) == written ]]
}

@test "two runs leave no file, process or mount, even after SIGKILL" {
    local before
    before=$(snapshot)
    for _ in 1 2; do
        rm -f "$WORK/said"
        "${DROP[@]}" "${SETTINGS[@]}" snug run -p "$PROFILE" --ephemeral -- \
            sh -c 'setsid "$0" write out/a write /tmp/a serve 0 & wait' "$WORK/bin/access_do" \
            >"$WORK/said" 3>&- &
        STARTED=($!)
        wait_until grep -q '^ok ok [0-9]' "$WORK/said"
        run ! none_left
        local reaper
        reaper=$(pgrep -P "${STARTED[0]}")
        kill -KILL "${STARTED[0]}"
        wait "${STARTED[0]}" || true
        STARTED=()
        wait_until none_left
        wait_until test ! -e "/proc/$reaper/ns/mnt"
        [[ $(snapshot) == "$before" ]]
    done
}

@test "a signal to its process group stays inside, with or without Landlock" {
    local kernel
    for kernel in "$PROFILE" "$(without_landlock)"; do
        run -0 as_user setsid -w sh -c 'trap "echo escaped" USR1; "$@"; echo "status $?"' sh \
            snug run --no-supervise -p "$kernel" -- snug run -p "$PROFILE" --ephemeral -- \
            sh -c 'trap : USR1; kill -USR1 0; trap "echo own" USR2; kill -USR2 $$'
        lacks "$output" escaped
        [[ ${lines[*]: -2} == "own status 0" ]]
    done
}

@test "without Landlock, kill 0 works inside it, but fails on a terminal" {
    cp "$PROGRAMS/run_terminal" "$WORK/bin"
    local job=(snug run --no-supervise -p "$(without_landlock)" -- snug run -p "$PROFILE" --ephemeral --
        sh -c 'trap "echo own" USR1; kill -USR1 0')
    run -0 as_user setsid -w "${job[@]}"
    same "${lines[-1]}" own
    run -1 as_user run_terminal "${job[@]}"
    contains "$output" "Operation not permitted"
}

@test "a signal to snug's group reaches each process inside once, with or without Landlock" {
    local kernel
    for kernel in "$PROFILE" "$(without_landlock)"; do
        as_user python3 - snug run --no-supervise -p "$kernel" -- snug run -p "$PROFILE" --ephemeral -- python3 -c '
import os, signal
wanted = {signal.SIGRTMIN, signal.SIGRTMIN + 1}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
os.fork()
os.write(1, b"ready\n")
count = 0
while signal.sigwait(wanted) == signal.SIGRTMIN:
    count += 1
os.write(1, b"%d\n" % count)' <<'END'
import os, signal, subprocess, sys
job = subprocess.Popen(sys.argv[1:], start_new_session=True, stdout=subprocess.PIPE, bufsize=0)
try:
    assert [job.stdout.readline() for _ in range(2)] == [b"ready\n"] * 2
    os.killpg(job.pid, signal.SIGRTMIN)
    os.killpg(job.pid, signal.SIGRTMIN + 1)
    assert job.communicate(timeout=20)[0] == b"1\n1\n"
finally:
    job.kill()
END
    done
}

@test "job control works as it does outside" {
    local scenario
    for scenario in stop_self ctrl_z_pipeline background_read; do
        as_user python3 - "$scenario" snug run -p "$PROFILE" --ephemeral -- <"$ROOT/tests/drivers/job.py"
    done
}

@test "a signal that comes while the sandbox is being made reaches the tool" {
    as_user python3 - snug run -p "$PROFILE" --ephemeral -- sleep 600 <<'END'
import os, signal, subprocess, sys, time
for send in os.kill, os.killpg:
    for step in range(30):
        job = subprocess.Popen(sys.argv[1:], start_new_session=True)
        try:
            time.sleep(step * 0.0005)
            send(job.pid, signal.SIGTERM)
            assert job.wait(20) == -signal.SIGTERM
        finally:
            job.kill()
END
}

@test "root has no capability inside, and writes nothing outside" {
    need_root
    chown -R 0:0 "$WORK"
    DROP=()
    contains "$(sandboxed -- grep CapPrm /proc/self/status)" 0000000000000000
    [[ $(sandboxed -- access_do write ../secret write out/a) == "EROFS ok" && ! -e out/a ]]
}

@test "where user namespaces are forbidden, it refuses and says how to allow them" {
    run -125 as_user unshare -Ur sh -ec 'echo 0 >/proc/sys/user/max_user_namespaces; exec "$@"' sh \
        snug run -p "$PROFILE" --ephemeral -- access_do write out/a
    contains "$output" user.max_user_namespaces
    [[ ! -e out/a ]]
}

@test "options that cannot work together are refused" {
    run -125 sandboxed --no-supervise -- true
    run -125 as_user snug run -p "$PROFILE" --keep out -- true
    contains "$output" "need --ephemeral"
}
