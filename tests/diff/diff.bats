#!/usr/bin/env bats
# snug diff.
# shellcheck disable=SC2016 # jq expands its own

load ../lib/helpers
load ../lib/review

# Usage: differs STATUS CHANGES   From old.json to new.json.
differs() {
    run "-$1" --separate-stderr snug diff --format json old.json new.json
    echo "$output"
    [[ $(field '[.changes[] | "\(.change) \(.what)"] | join("; ")') == "$2" ]]
    [[ $(field 'if .wider then 1 else 0 end') == "$1" ]]
}

@test "diff names a widening and its site in each format, and a narrowing passes" {
    run -1 snug diff --sites local.trace.json --sites stray.trace.json local.json stray.json
    grep -E '^  widened +socket\(AF_INET, SOCK_STREAM, 0\) +snug run, container +phone_home \(run_stray.c:7\)' <<<"$output"
    run -1 snug diff --format markdown local.json stray.json
    contains "$output" "| widened | socket(AF_INET, SOCK_STREAM, 0) | snug run, container |"
    cp stray.json old.json && cp local.json new.json
    run -0 snug diff --format json old.json new.json
    contains "$(field '.changes[] | "\(.change) \(.what)"')" "narrowed socket(AF_INET, SOCK_STREAM, 0)"
}

@test "diff gives the site of the new values, not of the old ones" {
    write old.json ERRNO "$(entry ALLOW socket 0 EQ 1)"
    write new.json ERRNO "$(entry ALLOW socket)"
    run -1 snug diff --format json --sites stray.trace.json old.json new.json
    [[ $(field '.changes[0].site') == phone_home* ]]
}

@test "diff compares meaning, not text" {
    write old.json ERRNO "$(entry ALLOW read 2 LT 2)" "$(entry ALLOW close)"
    write new.json ERRNO "$(entry ALLOW close)" "$(entry ALLOW read 2 EQ 1)" "$(entry ALLOW read 2 EQ 0)"
    differs 0 ""
    write new.json ERRNO "$(entry ALLOW read 2 LE 2)" "$(entry ALLOW close)"
    run -1 snug diff old.json new.json
    write new.json ERRNO "$(entry ALLOW read 2 LT 2)" "$(entry ALLOW mount)"
    differs 1 "added mount; removed close"
}

@test "diff knows which actions let a call through" {
    write old.json KILL_PROCESS "$(entry ERRNO mount)"
    write new.json KILL_PROCESS "$(entry LOG mount)"
    differs 1 "added mount"
    write new.json KILL_PROCESS "$(entry TRAP mount)"
    run -0 snug diff --format json old.json new.json
    [[ $(field '.changes[] | "\(.change) \(.what)"') == "changed mount: from "*EPERM* ]]
    write new.json LOG "$(entry ERRNO mount)"
    run -1 snug diff old.json new.json
    contains "$output" "calls that snug does not know"
}

@test "diff sees a refusal that upper bits can now pass" {
    write old.json ALLOW "$(entry ERRNO ioctl 1 MASKED_EQ 4294967295 21522)"
    write new.json ALLOW "$(entry ERRNO ioctl 1 EQ 21522)"
    run -1 snug diff old.json new.json
    contains "$output" "ioctl(TIOCSTI)"
    run -0 snug diff new.json old.json
}

@test "diff sees a new architecture, on this machine or another" {
    need_x86_64
    write old.json ERRNO "$(entry ALLOW read)"
    ARCHES='"SCMP_ARCH_X86_64", "SCMP_ARCH_X86"' write new.json ERRNO "$(entry ALLOW read)"
    differs 1 "added the i386 architecture"
    ARCHES='"SCMP_ARCH_X86_64", "SCMP_ARCH_AARCH64"' write new.json ERRNO "$(entry ALLOW read)"
    differs 1 "added the aarch64 architecture"
}

@test "diff sees entries that hold only elsewhere" {
    local guard='.includes = {caps: ["CAP_SYS_ADMIN"]}'
    write old.json ERRNO
    write new.json ERRNO "$(entry ALLOW mount | jq "$guard")"
    differs 1 'added mount, includes {"caps":["CAP_SYS_ADMIN"]}'
    run -0 snug diff new.json new.json
    write wide.json ERRNO "$(entry ALLOW mount)"
    run -0 snug diff wide.json new.json
    write new.json ERRNO "$(entry ALLOW call_of_the_future)"
    differs 1 "added call_of_the_future"
    write old.json ALLOW "$(entry ERRNO mount | jq "$guard")"
    write new.json ALLOW
    differs 1 'added no refusal of mount, includes {"caps":["CAP_SYS_ADMIN"]}'
}

@test "diff sees a call that only a container gains" {
    cp local.json old.json
    sed '0,/"syscalls": \[/s//&{"names": ["mount"], "action": "SCMP_ACT_ALLOW", "x-origin": "runtime"},/' old.json >new.json
    differs 1 "added mount"
    [[ $(field '.changes[0].where | join(",")') == container ]]
}

@test "diff sees a selector that is loosened, and not one that is reworded" {
    local admin='{caps: ["CAP_SYS_ADMIN"]}' there='mount, includes {"caps":["CAP_SYS_ADMIN"]}'
    write old.json ALLOW "$(entry ERRNO mount)"
    write new.json ALLOW "$(entry ERRNO mount | jq ".excludes = $admin")"
    differs 1 "added no refusal of $there"
    write old.json ERRNO "$(entry ALLOW mount | jq ".excludes = $admin")"
    write new.json ERRNO "$(entry ALLOW mount)"
    differs 1 "added $there"
    write old.json ERRNO "$(entry KILL_PROCESS mount | jq ".includes = $admin")" "$(entry ALLOW mount)"
    differs 1 "added $there"
    write old.json ERRNO "$(entry ALLOW mount | jq ".includes = $admin")" "$(entry ALLOW mount | jq ".excludes = $admin")"
    differs 0 ""
}

@test "what is too intricate to compare in another container counts as allowed there" {
    local lacking='.excludes = {caps: ["CAP_AUDIT_WRITE"]}'
    write wide.json ERRNO "$(entry ALLOW socket | jq '.includes = {caps: ["CAP_AUDIT_WRITE"]}')" \
        "$(entry ALLOW socket 2 NE 9 | jq "$lacking")" "$(entry ALLOW socket 0 NE 16 | jq "$lacking")"
    write tight.json ERRNO "$(for family in 1 2 10; do
        entry ALLOW socket 0 MASKED_EQ 4294967295 "$family" | jq '.args += [
            {index: 1, op: "SCMP_CMP_MASKED_EQ", value: 15, valueTwo: 1},
            {index: 2, op: "SCMP_CMP_MASKED_EQ", value: 4294967295, valueTwo: 6}]'
    done | jq -sc '.[]' | paste -s -d ,)"
    run -0 snug diff wide.json tight.json
    run -1 snug diff tight.json wide.json
    contains "$output" 'socket, excludes {"caps":["CAP_AUDIT_WRITE"]}'
}

@test "entries that clash only in another container count as allowed there" {
    local guard='.includes = {caps: ["CAP_SYS_ADMIN"]}'
    write old.json ERRNO
    write new.json ERRNO "$(entry ALLOW socket 0 LT 50 | jq "$guard")" \
        "$(entry KILL_PROCESS socket 0 EQ 16 | jq "$guard")"
    differs 1 'added socket, includes {"caps":["CAP_SYS_ADMIN"]}'
    run -0 snug diff new.json old.json
    cp new.json old.json
    differs 0 ""
}

@test "diff sees a refused value granted in another container" {
    write old.json ERRNO "$(entry ALLOW socket 0 NE 40)"
    write new.json ERRNO "$(entry ALLOW socket 0 NE 40)" \
        "$(entry ALLOW socket | jq '.includes = {caps: ["CAP_NET_ADMIN"]}')"
    differs 1 'added socket, includes {"caps":["CAP_NET_ADMIN"]}'
}

@test "an entry for a machine that snug does not know is compared as text" {
    local elsewhere='.includes = {arches: ["s390x"]}'
    write old.json ERRNO
    write new.json ERRNO "$(entry ALLOW mount | jq "$elsewhere")"
    differs 1 'added mount, includes {"arches":["s390x"]}'
    cp new.json old.json
    differs 0 ""
    write old.json ALLOW "$(entry ERRNO mount | jq "$elsewhere")"
    write new.json ALLOW
    differs 1 'added no refusal of mount, includes {"arches":["s390x"]}'
}

@test "a grant without a selector is no wider than one for the machines that snug knows" {
    write old.json ERRNO "$(entry ALLOW mount | jq '.includes = {arches: ["amd64", "arm64"]}')"
    write new.json ERRNO "$(entry ALLOW mount)"
    differs 0 ""
}

@test "diff sees what snug run alone would grant on another kernel" {
    write old.json ERRNO
    jq '.["x-snug"] = {version: 1, syscalls: [{names: ["ptrace"], action: "SCMP_ACT_ALLOW",
        excludes: {minKernel: "4.0"}}]}' old.json >new.json
    differs 1 'added ptrace, excludes {"minKernel":"4.0"}'
    [[ $(field '.changes[0].where | join(",")') == "snug run" ]]
}
