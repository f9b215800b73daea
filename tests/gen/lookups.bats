#!/usr/bin/env bats
# The files and ports that one lookup of a name or a user earns.
# shellcheck disable=SC2016

load ../lib/helpers
load ../lib/account
load ../lib/access

# Usage: having_used USE...   Makes the profile of a trace with those uses.
having_used() {
    trace true
    jq '.workloads[0].access += $ARGS.positional' --args "$@" <"$WORK/trace.json" >"$WORK/edited"
    cat "$WORK/edited" >"$WORK/trace.json"
    generate
}

@test "asking DNS earns the retry over TCP and the resolver's files, unless denied" {
    having_used connect:53/udp
    contains "$(rules)" " connect:53 connect:53/udp "
    contains "$(rules)" " read:/etc/resolv.conf "
    generate --deny connect:53 --deny read:/run
    [[ ! $(rules) =~ connect:53\ |/run ]]
}

@test "a name found in the hosts file earns no port, and a plain read earns nothing" {
    having_used read:/etc/hosts read:/etc/nsswitch.conf
    contains "$(rules)" " read:/etc/gai.conf "
    lacks "$(rules)" connect:
    having_used read:/etc/hosts read:/etc/passwd
    [[ ! $(rules) =~ resolv|group ]]
}

@test "looking up a user earns the other modules' files, but no socket" {
    learn getent passwd root
    contains "$(rules)" " read:/etc/group "
    contains "$(rules)" " read:/var/lib/sss/mc "
    [[ ! $(rules) =~ unix:|shadow|read:/etc/userdb ]]
    generate --fit exact
    lacks "$(rules)" /var/lib/sss
}

@test "the directory behind resolv.conf is granted, unless it is too wide" {
    having_used "link:/etc/resolv.conf -> /run/dns/stub"
    contains "$(rules)" " read:/run/dns "
    generate --fit exact
    contains "$(rules)" " read:/run/dns "
    having_used "link:/etc/resolv.conf -> /run/stub" "link:/etc/resolv.conf -> /tmp/stub"
    [[ ! $(rules) =~ :/run|:/tmp ]]
}

@test "check only warns of the connect by which libc ranks addresses" {
    need_landlock 10
    serve 0
    grant read:/etc "connect:$PORT"
    local lookup=(read /etc/hosts read /etc/nsswitch.conf)
    run -0 checked access_do "${lookup[@]}" send "$PORT"
    contains "$output" "warning: the tool is refused connect:$PORT/udp"
    run -159 checked access_do send "$PORT"
    grant read:/etc
    run -159 checked access_do "${lookup[@]}" send "$PORT"
}

@test "gen warns of a rule on a name that the workload made in a directory too wide" {
    run -0 having_used create:/var/lib/job.a1B2c3 create:/var/lib/job.a1B2c3/out
    contains "$output" "may have made /var/lib/job.a1B2c3,"
    run -0 having_used create:/var/lib/job/out
    lacks "$output" "may have made"
}
