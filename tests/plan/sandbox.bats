#!/usr/bin/env bats
# show, diff, audit and check see hosts, exceptions and settings.
# shellcheck disable=SC2016 # $PWD and $HOME are snug's

load ../lib/helpers

# Usage: profile FILE MEMBERS-OF-X-SNUG
profile() {
    echo '{"defaultAction": "SCMP_ACT_ALLOW", "x-snug": {"version": 2'"${2:+, $2}"'}}' >"$1"
}

# Usage: widens OLD-MEMBERS NEW-MEMBERS WHAT   And the other way round it does not add that.
widens() {
    profile old.json "$1"
    profile new.json "$2"
    run -1 snug diff --format json old.json new.json
    jq -e --arg what "$3" 'any(.changes[]; .change == "added" and .what == $what and .where == ["snug run"])' <<<"$output"
    run snug diff --format json new.json old.json
    jq -e --arg what "$3" 'any(.changes[]; .change == "removed" and .what == $what)' <<<"$output"
}

# Usage: narrows OLD-MEMBERS NEW-MEMBERS
narrows() {
    profile old.json "$1"
    profile new.json "$2"
    snug diff old.json new.json
}

findings() {
    profile p.json "$1"
    snug audit --format json p.json | jq -r '" \([.findings[] | select(.where | index("snug run")) | .id] | join(" ")) "'
}

@test "diff finds each way to widen the hosts" {
    local one='"hosts": ["connect:a.example.com:443"]' all='"hosts": ["connect:*.example.com:443"]'
    widens "$one" "" "every host"
    widens "$one" "$all" 'connect:*.example.com:443'
    widens '"hosts": []' "$one" connect:a.example.com:443
    widens "$one"', "access": []' '"access": ["connect:443"]' connect:443
    widens '"access": ["connect:80"]' "$one"', "access": []' connect:a.example.com:443
    narrows "$all" "$one"
    narrows "" "$one"
}

@test "diff finds a lost exception, a looser limit and a changed start" {
    widens '"exceptions": ["read:.env"]' '"exceptions": ["write:.env"]' 'read:$PWD/.env'
    widens '"timeout": 1.5' '"timeout": 2' "going past --timeout 1.5"
    widens '"memory": "1G"' '"processes": 5' "going past --memory 1G"
    widens '"clearEnv": true' "" "the caller's whole environment"
    widens '"clearEnv": true' '"clearEnv": true, "env": ["KEY"]' "--env KEY"
    widens '"env": ["HOME=/tmp"]' "" "the caller's HOME"
    widens "" '"chdir": "/etc"' "starting in /etc"
    widens '"access": [], "privateDirs": true' '"access": []' "the machine's own /tmp, /run and /dev"
    narrows '"exceptions": ["write:.git/hooks"], "memory": "1G"' '"exceptions": ["read:.git"], "memory": "1024M"'
}

@test "show lists them, and says what they make of a rule" {
    profile p.json '"access": ["read:."], "exceptions": ["read:.env"], "hosts": ["connect:*.example.com:443"],
        "memory": "500M", "clearEnv": true'
    run -0 snug show --format json p.json
    same "$(jq -c '[.settings[1:][].setting]' <<<"$output")" '["--deny read:$PWD/.env","--memory 500M","--clear-env"]'
    jq -e 'any(.access[]; .target == "*.example.com:443")' <<<"$output"
    local row
    for row in 'true read:src' 'false read:.env' 'false read:.' 'true connect:a.example.com:443' \
        'false connect:example.com:443' 'false connect:a.example.com:80' 'false connect:443' 'true bind:80'; do
        same "$(snug show --format json p.json "${row#* }" | jq .allowed) ${row#* }" "$row"
    done
    profile p.json '"access": ["connect:443"]'
    snug show --format json p.json connect:example.com:443 | jq -e .allowed
}

@test "audit weighs hosts, and rules on \$PWD where the profile says where that is" {
    contains "$(findings "")" " network "
    local found
    found=$(findings '"hosts": ["connect:example.com:443"]')
    lacks "$found" " network "
    lacks "$found" "-host "
    contains "$(findings '"hosts": ["connect:*.example.com:443"]')" " wildcard-host "
    contains "$(findings '"hosts": ["connect:localhost:2375"]')" " inner-host "
    lacks "$(findings '"access": ["write:."]')" " system-write "
    contains "$(findings '"access": ["write:."], "chdir": "/etc"')" " system-write "
}

@test "for check as for run, \$HOME is the caller's even if the profile sets another" {
    mkdir home elsewhere
    echo secret >home/key
    profile p.json '"exceptions": ["read:~/key"], "env": ["HOME='"$PWD"'/elsewhere"]'
    run -159 env HOME="$PWD/home" snug check -p p.json -- cat home/key
    run -1 env HOME="$PWD/home" snug run -p p.json -- cat home/key
}

@test "check does not point HOME at the shared /tmp, where run means a private one" {
    run -0 --separate-stderr env HOME=/nonexistent snug check -p shell -- printenv HOME
    same "$output" /nonexistent
    # shellcheck disable=SC2154 # run sets it
    contains "$stderr" "does not apply the profile's --linger 2, --env HOME=/tmp"
}

@test "a bad value in the profile is named with its place" {
    local row
    for row in 'timeout|"timeout": 0' 'memory|"memory": 500' 'processes|"processes": 1.5' 'env[0]|"env": ["=x"]' \
        'hosts|"hosts": ["connect:443"]' 'hosts[0]|"hosts": ["connect:a b:443"]' 'exceptions|"exceptions": ["exec:a"]' \
        'timeout|"timeout": [1]' 'chdir|"chdir": 1'; do
        profile p.json "${row#*|}"
        run -125 snug run -p p.json -- true
        contains "$output" "p.json: x-snug.${row%%|*}"
    done
}
