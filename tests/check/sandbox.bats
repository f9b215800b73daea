#!/usr/bin/env bats
# snug check under host rules, exceptions and settings.
# shellcheck disable=SC2016

load ../lib/helpers
load ../lib/hosts

# Usage: profile JSON   Writes one that allows every syscall, with that under x-snug.
profile() {
    jq -n "{defaultAction: \"SCMP_ACT_ALLOW\", \"x-snug\": ({version: 2} + $1)}" >p.json
}

checked() {
    inside snug check -p p.json -- "$@"
}

@test "another host and UDP are findings, in a command and in its trace" {
    local job=(reach_hosts connect api.test 443 connect other.test 443 connect 203.0.113.7 443 send api.test 123) form
    profile '{hosts: ["connect:api.test:443"]}'
    trace "${job[@]}"
    for form in "-- ${job[*]}" t.json; do
        # shellcheck disable=SC2086 # It is meant to split.
        run -159 inside snug check -p p.json $form
        contains "$output" "outside the profile: connect:other.test:443"
        contains "$output" "outside the profile: connect:203.0.113.7:443"
        contains "$output" "outside the profile: connect:api.test:123/udp"
        contains "$output" "3 distinct calls outside"
    done
}

@test "DNS and own servers are no finding, and no port rule is asked for" {
    local rules
    for rules in '{}' '{access: ["read:/", "exec:/"]}'; do
        profile "$rules + {hosts: [\"connect:*.test:443\"]}"
        inside snug check -p p.json --events events.jsonl -- \
            reach_hosts connect many.test 443 connect long.test 443 listen 127.0.0.1 8000 connect localhost 8000
        [[ ! -s events.jsonl ]]
    done
}

@test "a private address and the machine's loopback need rules of their own" {
    profile '{hosts: ["connect:inner.test:443"]}'
    run -159 checked reach_hosts connect 127.0.0.1 443
    contains "$output" "outside the profile: connect:127.0.0.1:443"
    run -159 checked reach_hosts connect inner.test 443
    contains "$output" "outside the profile: connect:10.1.2.3:443"
    profile '{hosts: ["connect:inner.test:443", "connect:10.1.2.3:443", "connect:localhost:443", "connect:alias.test:443"]}'
    checked reach_hosts connect inner.test 443 connect 127.0.0.1 443 connect alias.test 443
}

@test "check's trace mends the hosts, and brings in no file rules" {
    profile '{hosts: []}'
    run -159 inside snug check -p p.json -o t.json -- reach_hosts connect other.test 443
    snug gen -o p.json p.json t.json
    same "$(jq -c '.["x-snug"] | [.access, .hosts]' p.json)" '[null,["connect:other.test:443"]]'
    checked reach_hosts connect other.test 443
}

@test "a use inside an exception is a finding, with file rules or without" {
    local rules
    mkdir -p git/hooks
    touch .env git/hooks/a
    for rules in '{}' '{access: ["read:/", "exec:/", "write:/"]}'; do
        profile "$rules + {exceptions: [\"read:.env\", \"write:git/hooks\"]}"
        checked sh -c 'cat git/hooks/a; echo >git/b'
        run -159 checked sh -c 'cat .env; echo >git/hooks/b; mv git old; mv old git'
        contains "$output" 'outside the profile: read:$PWD/.env, by the exception read:$PWD/.env'
        contains "$output" 'outside the profile: write:$PWD/git/hooks/b, by'
        contains "$output" 'outside the profile: write:$PWD/git, by'
    done
    trace cat .env
    run -159 snug check -p p.json t.json
    rm .env
    run -0 checked true
    contains "$output" "snug run would not start: cannot deny read:\$PWD/.env: there is no $PWD/.env to cover"
}

@test "check applies the directory and the environment, but not with --only" {
    mkdir there
    profile '{chdir: "there", clearEnv: true, env: ["SET=yes"], timeout: 5}'
    KEY=secret run -0 snug check -p p.json -o t.json -- sh -c 'echo "${PWD##*/} $SET $KEY."'
    contains "$output" "there yes ."
    contains "$output" "does not apply the profile's --timeout 5"
    lacks "$output" "a link on the way"
    [[ -s t.json ]]
    KEY=secret run -0 snug check -p p.json --only sh -- sh -c 'echo "$SET $KEY."'
    contains "$output" " secret."
    contains "$output" "--timeout 5, --chdir there, --clear-env and --env SET=yes"
}

@test "what gen learns passes check and run, and both stop another host" {
    local job=(reach_hosts connect api.test 443 connect many.test 443 connect inner.test 443 connect alias.test 443
        connect 203.0.113.7 443 connect 127.0.0.1 443 listen 127.0.0.1 8000 connect localhost 8000)
    trace "${job[@]}"
    snug gen --hosts -o p.json t.json
    checked "${job[@]}"
    inside snug run -p p.json -- "${job[@]}"
    run -159 checked reach_hosts connect other.test 443
    run -1 inside snug run -p p.json -- reach_hosts connect other.test 443
    contains "$output" "cannot connect other.test"
}
