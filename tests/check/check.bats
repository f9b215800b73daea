#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154 # sh expands its own; run sets $stderr

load ../lib/helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    profile_of plain run_call
    profile_of shell sh -c 'run_call; run_call; echo >&2'
    ulimit -c 0
}

setup() {
    cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR"/*.json .
}

# Usage: listed   The calls in $stderr, without their processes.
listed() {
    sed -n 's/^snug: outside the profile: \(.*\) in .*/\1/p' <<<"$stderr"
}

# Usage: add_entry PROFILE JSON
add_entry() {
    sed -i "0,/\"syscalls\": \[/s//&$2,/" "$1"
}

@test "a command that fits keeps its streams and its status" {
    run -7 --separate-stderr snug check -p shell.json -- sh -c 'read -r word; echo "$word"; exit 7' <<<hello
    [[ $output == hello ]]
    same "$stderr" "snug: every call fits shell.json, but the command exited with status 7; check does not confine"
}

@test "the summary says how the command ended, unless it succeeded" {
    run -0 snug check -p shell.json -- sh -c :
    same "$output" "snug: every call fits shell.json; check does not confine"
    run -143 snug check -p shell.json -- sh -c 'kill -TERM $$'
    contains "$output" "every call fits shell.json, but the command died of SIGTERM;"
    run -159 snug check -p shell.json -- sh -c 'run_call getsid 0; exit 3'
    contains "$output" "1 distinct call outside shell.json, and the command exited with status 3;"
}

@test "a call outside the profile goes through, and is listed with its arguments and caller" {
    snug trace --backend ptrace -o stray.trace.json -- run_stray
    snug gen -o stray.json stray.trace.json
    local line
    line=$(grep -n 'socket(AF_INET' "$ROOT/tests/workloads/run_stray.c" | cut -d: -f1)
    run -159 --separate-stderr snug check -p stray.json -- run_stray stray
    [[ $output == $'strayed\ndone' ]]
    [[ $(listed) == "socket(AF_INET, SOCK_STREAM, 0)" ]]
    contains "$stderr" "at phone_home (run_stray.c:$line)"
    contains "$stderr" "check does not confine"
}

@test "every distinct call is listed once, across processes, and only at the end" {
    run -159 snug check -p shell.json -- sh -c 'run_call getsid 0; run_call getsid 1
        run_call socket AF_INET SOCK_DGRAM; run_call socket AF_INET SOCK_STREAM
        run_call socket AF_INET SOCK_DGRAM; run_call mkdirat AT_FDCWD @made 448; echo end >&2'
    [[ -d made && ${lines[6]} == end ]]
    run -0 sed -n 's/^snug: outside the profile: \([a-z]*\)(.*/\1/p; s/^snug: \([0-9]*\) distinct.*/\1/p' <<<"$output"
    [[ ${lines[*]} == "getsid socket socket mkdirat 4" ]]
}

@test "a listed call shows its paths" {
    run -159 --separate-stderr snug check -p plain.json -- ln -s target name
    contains "$(listed)" 'symlinkat("target", AT_FDCWD, "name")'
}

@test "a finding outranks the command's status, and its signal" {
    run -159 snug check -p shell.json -- sh -c 'run_call getsid 0; exit 3'
    run -159 snug check -p shell.json -- sh -c 'run_call getsid 0; kill -TERM $$'
    run -0 python3 -c 'import subprocess, sys; print(subprocess.run(sys.argv[1:]).returncode)' \
        snug check -p shell.json -- sh -c 'kill -TERM $$'
    [[ ${lines[-1]} == -15 ]]
}

@test "errno rules are in force, and are no finding" {
    add_entry plain.json '{"names": ["mkdirat"], "action": "SCMP_ACT_ERRNO", "errnoRet": 13}'
    run -0 --separate-stderr snug check -p plain.json -- run_call mkdirat AT_FDCWD @made 448
    [[ $output == EACCES && ! -e made ]]
    run -0 --separate-stderr snug check -p plain.json -- run_call mseal 0 0 0
    [[ $output == ENOSYS ]]
}

@test "what only a container's runtime may call is outside the profile" {
    run -159 --separate-stderr snug check -p plain.json -- run_call getppid
    [[ $(listed) == "getppid()" ]]
}

@test "a profile that gives an errno or logs by default is checked like one that kills" {
    local action
    for action in errno log; do
        snug gen -o soft.json --on-violation "$action" plain.trace.json
        run -159 --separate-stderr snug check -p soft.json -- run_call getsid 0
        [[ $output == ok && $(listed) == "getsid(0)" ]]
    done
}

@test "a denied call is listed" {
    snug gen -o denied.json --on-violation log --deny getsid plain.trace.json
    run -159 --separate-stderr snug check -p denied.json -- run_call getsid 0
    [[ $output == ok && $(listed) == "getsid(0)" ]]
}

@test "a call through another ABI is listed" {
    [[ $(run_call i386 20) == ok ]] || skip "needs i386 calls"
    run -159 --separate-stderr snug check -p plain.json -- run_call i386 20
    [[ $(listed) == "i386 getpid()" ]]
}

@test "a call that the tool's own filter refuses is listed" {
    cc -w -o own_filter "$ROOT/tests/workloads/cases/own_filter.c"
    profile_of own ./own_filter
    snug gen -o own.json --deny getppid own.trace.json
    run -159 --separate-stderr snug check -p own.json -- ./own_filter
    [[ $output == ok && $(listed) == "getppid()" ]]
}

@test "-o saves just the new calls, and gen mends the profile with them" {
    run -159 snug check -p plain.json -o new.trace.json -- run_call socket AF_INET SOCK_DGRAM
    [[ $(traced_names new.trace.json) == " socket " ]]
    local old
    for old in plain.trace.json plain.json; do
        snug gen -o mended.json "$old" new.trace.json
        run -0 snug check -p mended.json -- run_call socket AF_INET SOCK_DGRAM
        run -0 snug run -p mended.json -- run_call socket AF_INET SOCK_DGRAM
        run -159 snug run -p mended.json -- run_call socket AF_INET SOCK_STREAM
    done
}

@test "one check mends a profile for a tool that now starts threads" {
    local script='import threading; threading.Thread(target=print, args=("ran",)).start()'
    run -159 snug check -p plain.json -o new.trace.json -- python3 -c "$script"
    snug gen -o plain.json plain.json new.trace.json
    run -0 snug run -p plain.json -- python3 -c "$script"
    [[ $output == ran ]]
}

@test "-o after a clean run replaces an old trace with one that adds nothing" {
    cp shell.trace.json new.trace.json
    snug check -p plain.json -o new.trace.json -- run_call
    snug gen plain.trace.json new.trace.json | cmp - plain.json
}

@test "--only neither judges nor refuses the suite around the tool" {
    add_entry plain.json '{"names": ["mkdir", "mkdirat"], "action": "SCMP_ACT_ERRNO", "errnoRet": 13}'
    run -4 --separate-stderr snug check -p plain.json --only run_call -- \
        sh -c 'mkdir suite; run_call mkdirat AT_FDCWD @tool 448; mkdir after; exit 4'
    [[ $output == EACCES && -d suite && -d after && ! -e tool ]]
    run -159 --separate-stderr snug check -p plain.json --only run_call -- sh -c 'id; run_call getsid 0'
    [[ $(listed) == "getsid(0)" ]]
}

@test "--only judges the tool's descendants" {
    run -159 --separate-stderr snug check -p shell.json --only sh -- env sh -c 'run_call getsid 0; :'
    [[ $(listed) == "getsid(0)" ]]
}

@test "--only with a program that never runs is a failure, not a pass" {
    run -125 snug check -p plain.json --only absent -- true
    contains "$output" "absent never ran"
}

@test "it needs no privilege" {
    local drop=()
    ((EUID != 0)) || drop=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    # Another user may be unable to reach these by their paths.
    chmod 644 plain.json
    run -159 --separate-stderr "${drop[@]}" /dev/fd/7 check -p /dev/fd/8 -- /dev/fd/9 getsid 0 \
        7<"$BUILD/snug" 8<plain.json 9<"$PROGRAMS/run_call"
    [[ $output == ok && $(listed) == "getsid(0)" ]]
}

@test "an allowed call never stops for the tracer" {
    # Each stop is a voluntary switch, so this counts them without a clock.
    local job=(sh -c 'i=0; while [ $((i += 1)) -le 2000 ]; do echo; done >/dev/null
        while read -r key value; do [ "$key" != voluntary_ctxt_switches: ] || echo "$value"; done </proc/$$/status')
    run -0 --separate-stderr snug trace --backend ptrace -o job.trace.json -- "${job[@]}"
    ((output >= 2000))
    snug gen -o job.json job.trace.json
    run -0 --separate-stderr snug check -p job.json -- "${job[@]}"
    ((output < 200))
    run -0 --separate-stderr snug check -p job.json --only sh -- env "${job[@]}"
    ((output < 200))
}

@test "wrong usage and a bad profile give 125 before the command starts" {
    echo '{"defaultAction": 1}' >bad.json
    cp plain.json before.json
    run -125 snug check -- touch started
    run -125 snug check -p plain.json
    run -125 snug check -p absent.json -- touch started
    run -125 snug check -p bad.json -- touch started
    run -125 snug check -p plain.json -o absent/new.trace.json -- touch started
    run -125 snug check -p plain.json -o ./plain.json -- touch started
    cmp before.json plain.json
    [[ ! -e started ]]
    run -126 snug check -p plain.json -- ./before.json
    run -127 snug check -p plain.json -- ./absent
}

@test "a list that is cut short says so, and the trace holds every call" {
    jq -n '{defaultAction: "SCMP_ACT_ALLOW",
        syscalls: [{names: ["ioctl"], action: "SCMP_ACT_KILL_PROCESS"}]}' >no_ioctl.json
    run -159 snug check -p no_ioctl.json -o all.trace.json -- ebpf_work distinct 4200
    contains "${lines[*]: -4}" "the list is full"
    (($(jq '.calls | length' all.trace.json) >= 4200))
}

# Usage: long_profile COUNT   Forbids getsid for that many ids, from 1000 up.
long_profile() {
    jq -n --argjson count "$1" '{defaultAction: "SCMP_ACT_ALLOW",
        "x-snug": {version: 1, access: ["read:/", "write:/", "exec:/"]}, syscalls: [
        {names: ["mkdirat"], action: "SCMP_ACT_ERRNO", errnoRet: 13},
        (range($count) | {names: ["getsid"], action: "SCMP_ACT_KILL_PROCESS",
                          args: [{index: 0, op: "SCMP_CMP_EQ", value: (1000 + .)}]})]}' >long.json
}

@test "the longest profile that runs can be checked, and a longer one is refused alike" {
    local count=0 step
    for step in 1024 512 256 128 64 32 16 8 4 2 1; do
        long_profile $((count + step))
        if snug run -p long.json --best-effort -- true 2>/dev/null; then
            count=$((count + step))
        fi
    done
    long_profile "$count"
    run -159 --separate-stderr snug check -p long.json -- sh -c 'run_call mkdirat AT_FDCWD @made 448; run_call getsid 1000'
    [[ ${lines[0]} == EACCES && $(listed) == "getsid(1000)" ]]
    long_profile $((count + 1))
    run -125 snug check -p long.json -- true
    contains "$output" "long.json: the filter is too large"
}
