#!/usr/bin/env bats
# Denied files, ports and sockets as events, and mending from them.
# shellcheck disable=SC2016,SC2119,SC2120,SC2154 # snug expands its own; run sets $stderr

load ../lib/helpers
load ../lib/account
load ../lib/access

setup() {
    make_account /tmp
    as_user touch "$PROFILE"
}

watched() {
    as_user snug "${SUBCOMMAND:-run}" -p "$PROFILE" --events "$WORK/e.jsonl" "$@"
}

lacking() {
    jq -rs 'map(.access.rule // empty) | join(" ")' "$WORK/e.jsonl"
}

mend() {
    as_user snug gen -o "$PROFILE" "$@" "$PROFILE" "$WORK/e.jsonl"
}

# Usage: becomes RULES VERB TARGET...   The uses are denied, then mended by their events.
becomes() {
    rm -f "$WORK/e.jsonl"
    run --separate-stderr watched -- access_do "${@:2}"
    [[ $output == E* ]]
    same "$(lacking)" "$1"
    contains "$stderr" "the profile lacks the rule ${1%% *}"
    mend
    run --separate-stderr confined access_do "${@:2}"
    [[ $output != *E[AP]* ]]
}

@test "each kind of denied file is an event, whose rule mends the profile" {
    need_landlock 3
    grant
    as_user cp /usr/bin/true tool
    as_user mkdir ../two/new ../two/old
    as_user touch ../two/old/file ../two/long
    becomes 'read:$HOME/secret' read ../secret
    becomes 'list:$HOME/two/src' list ../two/src
    becomes 'write:$HOME/two/src/b' write ../two/src/b
    becomes 'write:$PWD/out' write out/new
    becomes 'write:$HOME/two/new' mkdir ../two/new/dir
    becomes 'write:$HOME/two/old' remove ../two/old/file
    becomes 'write:$HOME/two/long' truncate ../two/long
    becomes 'exec:$PWD/tool' exec ./tool
}

@test "a denied port or socket is an event, whose rule mends the profile" {
    need_landlock 10
    grant
    serve 0
    becomes "connect:$PORT" connect "$PORT"
    becomes "connect:$((PORT - 1))/udp" send "$((PORT - 1))"
    serve "$WORK/home/two/socket"
    becomes 'unix:$HOME/two/socket' connect ../two/socket
    serve "@snug-$$"
    becomes "unix:@snug-$$" connect "@snug-$$"
}

@test "a move that would gain a right is an event" {
    need_landlock 2
    grant 'write:$PWD' 'read:$PWD/out'
    run watched -- ln src/a out/a
    contains "$output" "Invalid cross-device link"
    contains " $(lacking) " ' read:$PWD/src '
}

@test "without --events a denied file stays silent, and with it a repeat is counted" {
    need_landlock 1
    grant
    run --separate-stderr as_user snug run -p "$PROFILE" --on-violation errno -- access_do read ../secret
    lacks "$stderr" secret
    watched --report "$WORK/r.json" -- access_do read ../secret read "$WORK/home/secret" read absent || true
    same "$(jq -c '[.violations[] | .access.rule, .action, .count, .call.name]' "$WORK/r.json")" \
        '["read:$HOME/secret","EACCES",2,"openat"]'
}

@test "a file that only its mode forbids is no event" {
    need_landlock 1
    grant 'read:$PWD'
    chmod 0 src/a
    run watched -- access_do read src/a
    same "$output $(lacking)" "EACCES "
}

@test "temporary names and process numbers give one event each" {
    need_landlock 1
    grant
    run watched -- sh -c 'for i in 1 2 3; do mktemp; access_do read /proc/self/status; done'
    same "$(lacking | xargs -n 1 | grep 'TMPDIR\|/proc$' | sort | xargs)" 'read:$TMPDIR read:/proc write:$TMPDIR'
    lacks "$(lacking)" tmp.
}

@test "check --events names the same rules, and lets the uses through" {
    need_landlock 1
    grant
    SUBCOMMAND=check run -159 watched -- access_do read ../secret read ../secret write out/new
    contains "$output" secret$'\n'
    same "$(lacking)" 'read:$HOME/secret write:$PWD/out'
}

@test "events work in a sandbox" {
    need_landlock 1
    grant 'exec:$PWD/access_do'
    cp "$WORK/bin/access_do" .
    as_user snug run -p "$PROFILE" --ephemeral -- true || skip "needs user namespaces"
    run watched --ephemeral -- ./access_do read src/a write /tmp/new
    same "$(lacking)" 'read:$PWD/src/a write:$TMPDIR'
}

@test "gen lists a rule from an event, and show says where it came from" {
    need_landlock 1
    grant
    run watched -- access_do read ../secret
    run -0 mend
    contains "$output" $'so review each:\n  read:$HOME/secret\n'
    run -0 mend
    lacks "$output" "review each"
    same "$(snug show --format json "$PROFILE" | jq -c .fromEvents)" '[{"rule":"read:$HOME/secret"}]'
    contains "$(as_user snug show "$PROFILE" 'read:$HOME/secret')" "an event named it"
}

@test "events win neither a wide rule nor a denied one" {
    need_landlock 1
    grant
    run watched -- access_do read ../secret write ../new
    run -0 mend --deny 'read:$HOME/secret'
    contains "$output" 'needs read:$HOME/secret, which is denied'
    contains "$output" 'needs write:$HOME, which is too wide'
    lacks "$(rules)" HOME
}

@test "check sums up many paths as the rules that gen then writes" {
    need_landlock 1
    grant
    as_user touch src/{1..30}
    run -159 --separate-stderr as_user snug check -p "$PROFILE" -o "$WORK/t.json" -- cat src/{1..30} ../secret
    same "$(grep 'outside the profile' <<<"$stderr")" \
        'snug: outside the profile: read:$PWD, for 30 paths such as $PWD/src/1
snug: outside the profile: read:$HOME/secret'
    local live=$stderr
    run -159 --separate-stderr as_user snug check -p "$PROFILE" "$WORK/t.json"
    same "$(grep 'outside the' <<<"$stderr")" "$(grep 'outside the' <<<"$live")"
    as_user snug gen -o "$PROFILE" "$PROFILE" "$WORK/t.json"
    contains "$(rules)" ' read:$PWD '
    as_user snug check -p "$PROFILE" "$WORK/t.json"
}
