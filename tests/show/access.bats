#!/usr/bin/env bats
# File and network rules in review.
# shellcheck disable=SC2016

load ../lib/helpers
load ../lib/account
load ../lib/access

@test "show, diff and audit cover the rules" {
    learn access_do read src/a
    cp "$PROFILE" "$WORK/before.json"
    generate --allow 'read:~' --allow connect:443
    run -0 as_user snug show "$PROFILE"
    [[ $output =~ connect\ +443 ]]
    run -1 as_user snug diff "$WORK/before.json" "$PROFILE"
    contains "$output" connect:443
    run -0 as_user snug audit "$PROFILE"
    contains "$output" 'read:$HOME'
}

@test "show explains a rule from a profile, and from a trace" {
    learn access_do write out/a read src/a
    generate --deny read:~/.ssh --allow connect:8000-8099
    run -0 as_user snug show "$PROFILE" "write:$PWD/out/b"
    [[ $output =~ write:\$PWD/out\ +allows\ it ]]
    run -0 as_user snug show --format json "$PROFILE" write:.
    jq -e '.allowed == false and .accessRules[0].effect == "allows part"' <<<"$output"
    run -0 as_user snug show "$PROFILE" write:src
    contains "$output" "No rule names it"
    run -0 as_user snug show "$PROFILE" 'read:~/.ssh/key'
    contains "$output" denied
    run -0 as_user snug show "$PROFILE" write:/dev/null
    contains "$output" "scripts that discard output"
    run -0 as_user snug show "$PROFILE" connect:8080
    contains "$output" connect:8000-8099
    run -0 as_user snug show "$WORK/trace.json" write:out
    [[ $output =~ create:\$PWD/out/a\ +access_do ]]
    lacks "$output" src/a
    run -2 as_user snug show "$PROFILE" wrote:out
    contains "$output" "start it with read:"
}

@test "audit reports a rule that is too wide, and none that gen learned" {
    local row
    found() { as_user snug audit --format json "$PROFILE" | jq -r '.findings[] | "\(.id)=\(.through[])"'; }
    learn access_do write out/a read src/a
    [[ ! $(found) =~ =(read|write|list|connect): ]]
    for row in system-write=write:{/proc,/etc/cron.d,/usr/local/bin,'$HOME/.ssh'} \
        wide-directory={read:/etc,'read:$HOME/.aws',write:/var,write:/dev/pts} \
        whole-home=write:/home/someone port-range=connect:1024-65535; do
        grant "${row#*=}"
        contains "$(found)" "$row"
    done
    grant connect:8000-8099 list:/etc read:/usr read:/proc
    [[ ! $(found) =~ =(read|write|list|connect): ]]
}

@test "diff compares ranges by their ports" {
    grant connect:10-19 connect:20-29
    cp "$PROFILE" "$WORK/before.json"
    grant connect:10-29
    as_user snug diff "$WORK/before.json" "$PROFILE"
    grant connect:10-30
    run -1 as_user snug diff "$WORK/before.json" "$PROFILE"
    contains "$output" connect:10-30
    grant connect:15-16/udp
    run -1 as_user snug diff "$WORK/before.json" "$PROFILE"
}
