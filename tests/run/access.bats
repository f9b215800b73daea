#!/usr/bin/env bats
# File and network rules, enforced without privilege.
# shellcheck disable=SC2016,SC2094,SC2030,SC2031

load ../lib/helpers
load ../lib/account
load ../lib/access

# Usage: fits COMMAND...   It is learned on one project, and run on the other.
fits() {
    need_landlock 1
    learn "$@"
    (($(rules | wc -w) <= 25))
    cd ../two || return
    confined "$@"
}

second_project() {
    need_landlock 9
    serve 0
    local other=$PORT
    serve "$WORK/tool.sock"
    serve "$WORK/docker.sock"
    serve 0
    learn access_do read src/a write out/a connect "$PORT" connect "$WORK/tool.sock"
    cd ../two || return

    local stray=(read ../secret write src/b write ../new connect "$other" connect "$WORK/docker.sock")
    run -0 confined access_do read src/b write out/b connect "$PORT" connect "$WORK/tool.sock"
    [[ $output == "second ok ok ok" && $(<out/b) == written ]]
    run -0 confined access_do "${stray[@]}"
    [[ $output == "EACCES EACCES EACCES EACCES EACCES" ]]
    [[ $(<src/b) == second && ! -e ../new ]]
    run -0 as_user access_do "${stray[@]}"
    [[ $output == "secret ok ok ok ok" ]]
}

@test "a tool works on a second project, and reaches nothing else: ptrace" {
    second_project
}

@test "a tool works on a second project, and reaches nothing else: eBPF" {
    need_ebpf
    BACKEND=ebpf second_project
}

@test "git" {
    as_user git init -q .
    as_user git init -q ../two
    fits git add src
    [[ $(as_user git ls-files) == src/b ]]
}

@test "tar" {
    fits tar czf out/src.tgz src
    [[ $(tar xzOf out/src.tgz) == second ]]
}

@test "sqlite3" {
    fits sqlite3 out/db 'create table t(a); insert into t values(7)'
    [[ $(sqlite3 out/db 'select a from t') == 7 ]]
}

@test "python3" {
    fits python3 -c 'import os, tempfile
file, name = tempfile.mkstemp()
os.write(file, os.listdir("src")[0].encode())
os.replace(name, "out/names")'
    [[ $(<out/names) == b ]]
}

@test "curl" {
    need_landlock 4
    python3 "$ROOT/tests/workloads/run_server.py" >"$WORK/port" 2>/dev/null 3>&- &
    STARTED+=($!)
    wait_until test -s "$WORK/port"
    fits curl -s -o out/page "http://127.0.0.1:$(<"$WORK/port")/src/a"
    [[ $(<out/page) == first ]]
    serve 0
    run -7 confined curl -s -m 5 "http://127.0.0.1:$PORT/"
}

@test "a shell script's temporary names become their directory" {
    fits sh -c 'd=$(mktemp -d); cat src/* >"$d/all"; sort "$d/all" >out/all; rm -r "$d"'
    [[ $(<out/all) == second ]]
    contains "$(rules)" ' write:$PWD/out write:$TMPDIR '
    lacks "$(rules)" /tmp.
}

@test "each kind of file rule allows only its own use" {
    need_landlock 1
    as_user cp /usr/bin/true src
    grant 'read:$PWD/src' 'write:$PWD/out' 'list:$HOME'
    run -0 confined access_do read src/a truncate src/a remove src/a exec src/true \
        write out/a read out/a remove out/a list .. read ../secret
    [[ $output == "first EACCES EACCES EACCES ok EACCES ok ok EACCES" ]]
}

@test "ports are limited by protocol and direction, with no way around" {
    need_landlock 10
    serve "@$WORK"
    serve 0
    grant "connect:$PORT/udp"
    run -0 confined access_do send "$PORT" connect "$PORT" mptcp "$PORT" fastopen "$PORT" bind 0 connect "@$WORK"
    [[ $output == "ok EACCES EPROTONOSUPPORT EOPNOTSUPP EACCES EPERM" ]]
    grant "connect:$PORT" bind:0
    [[ $(confined access_do send "$PORT" connect "$PORT" bind 0) == "EACCES ok ok" ]]
}

@test "run --allow grants a file for one call, with or without a supervisor" {
    need_landlock 1
    grant
    run -0 as_user snug run -p "$PROFILE" --allow read:src/a --allow getpid -- access_do read src/a read ../secret
    [[ $output == "first EACCES" ]]
    [[ $(as_user snug run -p "$PROFILE" --no-supervise -- access_do read src/a) == EACCES ]]
}

@test "a command that the rules keep from starting is given the exec: rules that it lacks" {
    need_landlock 1
    local mode
    printf '#!/bin/sh\necho ran\n' >src/script
    chmod 755 src/script
    echo '{"defaultAction": "SCMP_ACT_ALLOW", "x-snug": {"version": 1, "access": ["read:/"]}}' >"$PROFILE"
    for mode in --report=/dev/null --no-supervise; do
        run -126 as_user snug run -p "$PROFILE" "$mode" -- src/script
        same "${lines[0]}" "snug: cannot execute src/script: Permission denied"
        contains "${lines[1]}" "--allow 'exec:\$PWD/src/script'"
        eval "set -- ${lines[1]#*snug run}"
        (($# == 6))
        [[ $(as_user snug run -p "$PROFILE" "$mode" "$@" -- src/script) == ran ]]
        run -126 as_user snug run -p "$PROFILE" "$mode" -- src/a
        lacks "$output" exec:
    done
    echo 'echo bare' >src/script
    run -126 as_user snug run -p "$PROFILE" -- src/script
    eval "set -- ${lines[1]#*snug run}"
    same "$(as_user snug run -p "$PROFILE" "$@" -- src/script)" bare
}

@test "run --allow of a file puts file rules on a profile that has none" {
    need_landlock 1
    echo '{"defaultAction": "SCMP_ACT_ALLOW"}' >"$PROFILE"
    same "$(as_user snug run -p "$PROFILE" --allow read:src -- cat src/a)" first
    run -1 as_user snug run -p "$PROFILE" --allow read:src -- cat ../secret
    run -1 as_user snug run -p "$PROFILE" --allow read:src -- touch src/new
}

@test "run refuses a variable that would grant all of the home directory" {
    need_landlock 1
    grant 'read:$PWD' 'write:$TMPDIR'
    run -125 as_user TMPDIR="$WORK" snug run -p "$PROFILE" -- true
    contains "$output" 'write:$TMPDIR would grant all of the home directory'
    cd ..
    run -125 confined true
    contains "$output" 'read:$PWD would grant all of the home directory'
    [[ $(as_user snug run -p "$PROFILE" --allow 'read:~' -- access_do read secret) == secret ]]
}

@test "a link out of the project, or a missing path, grants nothing: run and check say so" {
    need_landlock 1
    as_user ln -s ../.. src/up
    grant 'read:$PWD/src/up/secret' 'write:$PWD/new'
    run -0 confined access_do read ../secret write new
    contains "$output" "is a link that leaves the working directory"
    contains "$output" 'write:$PWD/new does not exist'
    [[ ${lines[-1]} == "EACCES EACCES" ]]
    run -159 checked access_do read ../secret write new
    contains "$output" 'outside the profile: read:$HOME/secret'
    contains "$output" 'outside the profile: write:$PWD/new'
}

@test "a link that stays in the project is followed, however it is written: run and check agree" {
    need_landlock 1
    local target
    for target in src "$PWD/src" ../one/src; do
        as_user ln -sfn "$target" link
        grant 'read:$PWD/link'
        run -0 confined access_do read link/a read ../secret
        same "$output" "first EACCES"
        checked access_do read link/a
    done
    as_user ln -sfn "$PWD/absent" link
    grant 'write:$PWD/link'
    run -0 confined true
    contains "$output" 'write:$PWD/link is a link that leaves the working directory or leads nowhere'
}

@test "a tool may open its own output stream, and nothing beside it" {
    need_landlock 1
    as_user touch out/log
    learn access_do write /dev/stderr 2>out/log
    lacks "$(rules)" ' write:$PWD/out '
    grant
    [[ $(confined access_do write /dev/stderr read out/log write out/b 2>out/log) == "ok EACCES EACCES" ]]
    checked access_do write /dev/stderr 2>out/log
}

@test "without Landlock, run refuses, and --best-effort says what it drops" {
    grant
    echo '{"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"names": ["landlock_create_ruleset"],
           "action": "SCMP_ACT_ERRNO", "errnoRet": 38}]}' >"$WORK/old.json"
    local old=(as_user snug run --no-supervise -p "$WORK/old.json" -- snug run -p "$PROFILE")
    run -125 "${old[@]}" -- access_do write out/a
    contains "$output" "cannot limit files"
    [[ ! -e out/a ]]
    run -0 "${old[@]}" --best-effort -- access_do write out/a
    contains "$output" "so those rules are dropped"
    [[ -e out/a ]]
}
