#!/usr/bin/env bats
# The entries for a container's runtime, in new profiles and in stored ones.
# shellcheck disable=SC2154 # run sets $stderr

load ../lib/helpers

FOR_RUNC_1_5=(faccessat2 'fcntl(F_DUPFD_CLOEXEC)' gettid readlinkat)
[[ $HOSTTYPE != x86_64 ]] || FOR_RUNC_1_5+=(readlink)

setup() {
    ulimit -c 0
    cd "$BATS_TEST_TMPDIR" || return
    snug trace --backend ptrace -o probe.trace -- probe_call --fork getppid >/dev/null
}

# Usage: engine_allows PROFILE CALL...
engine_allows() {
    local call
    for call in "${@:2}"; do
        jq -e --arg call "$call" 'any(.syscalls[]; .action == "SCMP_ACT_ALLOW" and
            if .args then .comment | startswith($call) else .names | index($call) end)' "$1" || return
    done
}

# Usage: gained   The calls that gen named in $stderr, with spaces around each.
gained() {
    sed -n "s/.*container's runtime gain\(.*\);.*/\1 /p" <<<"$stderr" | sed 's/,//g; s/ and / /'
}

@test "what runc 1.5 calls is allowed in a container, and not under snug run" {
    snug gen --fit exact --runtime runc --assume-no-new-privileges -o p.json probe.trace
    engine_allows p.json "${FOR_RUNC_1_5[@]}"
    run -0 snug run --no-supervise -p p.json -- probe_call --fork getppid gettid faccessat2 readlinkat fcntl,1,1030
    same "${lines[*]}" "ok killed killed killed killed"
}

@test "a refusal of faccessat2 holds under snug run alone" {
    echo '{"defaultAction": "SCMP_ACT_KILL_PROCESS", "syscalls":
        [{"name": "faccessat2", "action": "SCMP_ACT_ERRNO", "errnoRet": 38, "x-origin": "margin"}]}' >old.json
    snug gen --allow getppid --runtime runc --assume-no-new-privileges -o p.json old.json
    engine_allows p.json faccessat2
    jq -e '[.syscalls[] | select(.names | index("faccessat2")) | .["x-origin"]] == ["runtime"]' p.json
    run -0 snug show p.json faccessat2
    contains "$output" ENOSYS
}

@test "gen brings a stored profile's runtime entries up to date, and names just what they gain" {
    snug gen --fit exact --runtime runc --assume-no-new-privileges -o new.json probe.trace
    sed '/libpathrs/s/"comment": "[^"]*"/"comment": "gone"/' new.json |
        python3 -c 'import json, sys
profile = json.load(sys.stdin)
profile["syscalls"] = [entry for entry in profile["syscalls"] if entry["comment"] != "gone"]
json.dump(profile, sys.stdout)' >p.json
    run -0 --separate-stderr snug gen -o p.json p.json
    same "$(gained | xargs -n 1 | sort)" "$(printf '%s\n' "${FOR_RUNC_1_5[@]}" | sort)"
    cmp p.json new.json
    run -0 snug gen -o p.json p.json
    lacks "$output" gain
}

@test "so it does for version 1, in each form for containers, and snug run gains nothing" {
    local old=$ROOT/tests/fixtures/formats/v1.json format call
    for format in kubernetes docker; do
        run -0 --separate-stderr snug gen --format "$format" -o p.json "$old"
        for call in "${FOR_RUNC_1_5[@]}"; do
            contains "$(gained)" " $call "
        done
        lacks "$(gained)" " getppid "
    done
    engine_allows p.json "${FOR_RUNC_1_5[@]}"
    same "$(allowed_names p.json)" "$(allowed_names "$old")"
    same "$(jq '.["x-snug"].version' p.json)" 1
}

@test "a profile that was made for no runtime gains nothing" {
    snug gen --runtime none -o p.json probe.trace
    snug gen p.json | cmp - p.json
}
