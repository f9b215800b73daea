#!/usr/bin/env bats
# snug check under file and network rules.
# shellcheck disable=SC2016

load ../lib/helpers
load ../lib/account
load ../lib/access

@test "check names what run would deny, and its trace mends the profile" {
    need_landlock 4
    serve 0
    grant 'write:$PWD/src/a'
    checked access_do write src/a
    rm "$PROFILE"
    learn access_do read src/a
    run -159 as_user snug check -p "$PROFILE" -o "$WORK/trace.json" -- access_do read ../secret connect "$PORT"
    contains "$output" 'outside the profile: read:$HOME/secret'
    contains "$output" "outside the profile: connect:$PORT"
    generate "$PROFILE"
    [[ $(confined access_do read ../secret connect "$PORT") == "secret ok" ]]
}

@test "check refuses what run does under file rules, and warns without failing" {
    need_landlock 1
    local call
    cp "$PROGRAMS/run_call" "$WORK/bin"
    for call in 'socket AF_INET SOCK_RAW IPPROTO_ICMP' 'socket AF_INET6 SOCK_STREAM 262' \
        'sendto -1 0 0 MSG_FASTOPEN' 'ioctl -1 TIOCSTI'; do
        # shellcheck disable=SC2086 # The call is meant to split.
        set -- run_call $call
        grant
        [[ $(confined "$@") =~ ^(EPROTONOSUPPORT|EOPNOTSUPP|EPERM)$ ]]
        run -0 checked "$@"
        same "${lines[0]}" "$(confined "$@")"
        contains "${lines[1]}" "snug: warning: $2("
        contains "${lines[1]}" "snug run refuses"
        echo '{"defaultAction": "SCMP_ACT_ALLOW"}' >"$PROFILE"
        run -0 checked "$@"
        lacks "$output" warning
    done
}

@test "check answers ENOSYS where run does, so that it judges the fall-back" {
    need_landlock 1
    cp "$PROGRAMS/run_call" "$WORK/bin"
    grant
    [[ $(confined run_call io_uring_setup 0 0) == ENOSYS ]]
    run -0 checked run_call io_uring_setup 0 0
    same "${lines[0]}" ENOSYS
}

@test "check warns where run would not start" {
    grant 'read:$PWD'
    cd ..
    run -0 checked true
    contains "$output" 'snug run would not start: here the rule read:$PWD would grant all of the home'
}

@test "check passes a socket that the tool made, and the port that sending binds, as run does" {
    need_landlock 10
    local job=(python3 -c 'import os, socket
server = socket.socket(socket.AF_UNIX)
server.bind("src/own")
server.listen()
socket.socket(socket.AF_UNIX).connect("src/own")
os.remove("src/own")
socket.socket(type=socket.SOCK_DGRAM).bind(("127.0.0.1", 0))')
    grant read:/ exec:/ 'write:$PWD/src' connect:53/udp
    confined "${job[@]}"
    checked "${job[@]}"
}
