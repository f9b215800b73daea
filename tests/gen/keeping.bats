#!/usr/bin/env bats
# shellcheck disable=SC2016 # jq expands its own
# gen writes back what a profile among its inputs says.

load ../lib/helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    profile_of p run_call
    snug trace --backend ptrace --label session -o session.trace -- run_call getsid 0
}

setup() {
    cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR"/* .
}

# Usage: add ENTRY   In jq's syntax.
add() {
    jq ".syscalls += [$1]" p.json >added.json && mv added.json p.json
}

# Usage: entries NAME   Its action, includes and excludes, a line for each entry.
entries() {
    jq -c --arg name "$1" '.syscalls[] | select(.names | index($name)) | [.action[9:], .includes, .excludes]' p.json
}

mount_for_admins='{names: ["mount"], action: "SCMP_ACT_ALLOW", includes: {caps: ["CAP_SYS_ADMIN"]}}'

@test "mending a profile in place keeps an entry that applies only elsewhere" {
    add "$mount_for_admins"
    cp p.json before.json
    run -0 snug gen -o p.json p.json
    contains "$output" 'containerd ignores "includes"'
    same "$(entries mount)" '["ALLOW",{"caps":["CAP_SYS_ADMIN"]},null]'
    run -0 snug diff before.json p.json
    contains "$output" "They mean the same."
    snug gen p.json | cmp - p.json
}

@test "the output does not depend on the kernel that runs gen" {
    add '{names: ["getsid"], action: "SCMP_ACT_ALLOW", includes: {minKernel: "4.8"}}'
    snug gen -o p.json p.json
    same "$(entries getsid)" '["ALLOW",{"minKernel":"4.8"},null]'
    setarch --uname-2.6 snug gen p.json | cmp - p.json
    run -0 snug run -p p.json -- run_call getsid 0
    run -159 setarch --uname-2.6 snug run -p p.json -- run_call getsid 0
}

@test "a refusal of snug's gives way to such an entry only where it applies" {
    add '{names: ["clone3"], action: "SCMP_ACT_ALLOW", includes: {caps: ["CAP_SYS_ADMIN"]}}'
    jq '.syscalls |= reverse' p.json >first.json
    snug gen -o p.json first.json p.trace.json
    same "$(entries clone3)" '["ALLOW",{"caps":["CAP_SYS_ADMIN"]},null]
["ERRNO",null,{"caps":["CAP_SYS_ADMIN"]}]'
    snug gen p.json p.trace.json | cmp - p.json
}

@test "--deny takes out an entry that applies only elsewhere" {
    add "$mount_for_admins"
    snug gen -o p.json --deny mount p.json
    same "$(entries mount)" ""
}

@test "a format without includes decides them here, and says so" {
    add "$mount_for_admins"
    add '{names: ["chroot"], action: "SCMP_ACT_ALLOW", includes: {caps: ["CAP_SYS_CHROOT"]}}'
    run -0 snug gen --format kubernetes p.json
    contains "$output" 'this format has no "includes" or "excludes"'
    contains "$output" "- chroot"
    lacks "$output" "- mount"
}

@test "a name that snug does not know is kept" {
    add '{names: ["call_of_the_future"], action: "SCMP_ACT_ALLOW"}'
    snug gen -o p.json p.json p.json
    same "$(entries call_of_the_future)" '["ALLOW",null,null]'
}

@test "a denial by number stays under x-snug, whatever the default and the format" {
    local format
    jq --arg abi "$(uname -m)" '.defaultAction = "SCMP_ACT_ERRNO"
        | .["x-snug"].syscalls += [{numbers: [9999], abi: $abi, action: "SCMP_ACT_KILL_PROCESS"}]' p.json >n.json
    for format in kubernetes systemd c bpf docker; do
        run -0 snug gen --on-violation log --format "$format" -o "out.$format" n.json
    done
    run -0 snug show out.docker
    run -159 snug run -p out.docker -- run_call 9999
}

@test "a hand-written errno rule holds against a trace, with a warning, until --allow lifts it" {
    add '{names: ["getsid"], action: "SCMP_ACT_ERRNO", errnoRet: 13}'
    run -0 snug gen -o p.json p.json session.trace
    contains "$output" "keeping your errno rule for getsid will break workload session; --allow lifts it"
    run -0 snug run -p p.json -- run_call getsid 0
    same "$output" EACCES
    run -0 snug gen -o p.json --allow getsid p.json session.trace
    lacks "$output" "will break"
    run -0 snug run -p p.json -- run_call getsid 0
    same "$output" ok
}

@test "it holds against another profile too" {
    add '{names: ["getsid"], action: "SCMP_ACT_ERRNO", errnoRet: 13}'
    snug gen -o other.json session.trace
    run -0 snug gen -o p.json other.json p.json
    contains "$output" "getsid outranks another input's grant"
    same "$(entries getsid)" '["ERRNO",null,null]'
}

@test "a hand-written entry that repeats the default is a denial" {
    add '{names: ["getsid"], action: "SCMP_ACT_KILL_PROCESS"}'
    run -0 snug gen -o p.json p.json session.trace
    contains "$output" "denying getsid will break workload session"
    run -159 snug run -p p.json -- run_call getsid 0
}

@test "gen warns when an input's denial outranks another's grant, and not of a new --deny" {
    add '{names: ["getsid"], action: "SCMP_ACT_KILL_PROCESS"}'
    snug gen -o other.json session.trace
    run -0 snug gen -o both.json other.json p.json
    contains "$output" "denying getsid outranks another input's grant"
    run -0 snug gen -o both.json --deny getsid other.json
    lacks "$output" "outranks"
}

@test "an entry that applies only elsewhere earns no margin here" {
    add '{names: ["clone"], action: "SCMP_ACT_ALLOW", includes: {caps: ["CAP_SYS_ADMIN"]}}'
    snug gen -o p.json --fit portable p.json p.trace.json
    same "$(entries vfork)" ""
    run -159 snug run -p p.json -- run_call clone 17
}

@test "gen says when a grant under x-snug goes to engines as well" {
    run -0 snug gen p.json
    lacks "$output" "engines too"
    jq '.["x-snug"].syscalls += [{names: ["mount"], action: "SCMP_ACT_ALLOW"}]' p.json >hidden.json
    run -0 snug gen hidden.json
    contains "$output" "engines too will allow mount"
}

@test "--allow of some sockets works beside i386, where socketcall hides their kind" {
    [[ $(uname -m) == x86_64 ]] || skip "needs i386"
    jq -n '{defaultAction: "SCMP_ACT_ALLOW", architectures: ["SCMP_ARCH_X86_64", "SCMP_ARCH_X86"],
            syscalls: [{names: ["socket"], action: "SCMP_ACT_ERRNO"}]}' >all.json
    jq '.syscalls[0].args = [{index: 0, op: "SCMP_CMP_EQ", value: 2}]' all.json >inet.json
    run -0 snug run -p inet.json --allow 'socket(AF_INET)' -- run_call socket AF_INET SOCK_DGRAM
    same "$output" ok
    snug gen -o p.json --allow 'socket(AF_INET)' all.json
    run -0 snug run -p p.json -- run_call socket AF_INET SOCK_DGRAM
    same "$output" ok
    run -159 snug run -p p.json -- run_call socket AF_UNIX SOCK_DGRAM
}

@test "two inputs' errno rules that overlap both hold, even under a default of log" {
    local inputs
    jq '.syscalls += [{names: ["getsid"], action: "SCMP_ACT_ERRNO", errnoRet: 13}]' p.json >whole.json
    jq '.syscalls[-1] += {errnoRet: 22, args: [{index: 0, op: "SCMP_CMP_EQ", value: 1}]}' whole.json >part.json
    for inputs in "part.json whole.json" "whole.json part.json"; do
        # shellcheck disable=SC2086 # The list is meant to split.
        snug gen -o p.json --on-violation log $inputs
        run -0 snug run -p p.json -- run_call getsid 0
        same "$output" EACCES
        run -0 snug run -p p.json -- run_call getsid 1
        [[ $output == EACCES || $output == EINVAL ]]
    done
}
