#!/usr/bin/env bats
# Which spellings of a profile are read, and which mistakes run, check and gen refuse.

load ../lib/helpers
load ../lib/foreign

@test "name and names both select a call, but not together" {
    deny_list '{"name": "getppid", "action": "SCMP_ACT_ERRNO"}' \
        '{"names": ["getsid", "getpgid"], "action": "SCMP_ACT_ERRNO"}' \
        '{"name": "getcwd", "names": [], "action": "SCMP_ACT_ERRNO"}'
    gives getppid=EPERM getsid=EPERM getpgid=EPERM getcwd=EPERM sched_yield=ok
    deny_list "$(refusal '"name": "getsid"')"
    is_refused 'both "name" and "names"'
}

@test "NOTIFY and TRACE are refused, in an entry and as the default" {
    local action
    for action in SCMP_ACT_NOTIFY SCMP_ACT_TRACE; do
        deny_list "{\"name\": \"getppid\", \"action\": \"$action\"}"
        is_refused "syscalls[0].action: $action" "does not support"
        echo "{\"defaultAction\": \"$action\"}" >p.json
        is_refused "defaultAction: $action" "does not support"
    done
}

@test "a value that is not a 64-bit whole number is refused, as is index 6" {
    local value
    for value in -1 1.0 1e0 '"1"' 18446744073709551616; do
        deny_list "$(entry 1 "0 EQ $value")"
        is_refused
    done
    deny_list "$(entry 1 '6 EQ 0')"
    is_refused "syscalls[0].args[0].index"
}

@test "nulls mean absent, and keys match in any case" {
    MEMBERS='"architectures": null, "archMap": null, "flags": null, "defaultErrnoRet": null' \
        deny_list "$(refusal '"args": null, "includes": null, "excludes": null,
            "errnoRet": null, "comment": null, "name": null')"
    gives getppid=EPERM
    echo '{"DEFAULTACTION": "SCMP_ACT_ALLOW", "Syscalls": [{"NAMES": ["getppid"],
        "Action": "SCMP_ACT_ERRNO", "errnoret": 2, "Includes": {"MINKERNEL": "4.8"},
        "Args": [{"Index": 1, "VALUE": 3, "valuetwo": 1, "OP": "SCMP_CMP_MASKED_EQ"}]}]}' >p.json
    gives getppid,0,5=ENOENT getppid,0,3=ok
}

@test "an empty profile is refused" {
    local content
    for content in '' '{}' null '[]' '{"syscalls": []}' '{"defaultAction": null}'; do
        printf %s "$content" >p.json
        is_refused
    done
}

@test "a misspelt key or word is an error, with a suggestion" {
    local wrong right members
    while read -r wrong right members; do
        deny_list "$(refusal "$members")"
        is_refused "\"$wrong\"" "$right"
    done <<END
arg             "args"         "arg": []
errno_ret       "errnoRet"     "errno_ret": 2
include         "includes"     "include": {}
cap             "caps"         "includes": {"cap": ["CAP_KILL"]}
CAP_SYS_ADMN    CAP_SYS_ADMIN  "excludes": {"caps": ["CAP_SYS_ADMN"]}
x86_64          amd64          "includes": {"arches": ["x86_64"]}
value_two       "valueTwo"     "args": [{"index": 0, "value": 1, "value_two": 1, "op": "SCMP_CMP_MASKED_EQ"}]
SCMP_CMP_EQUAL  SCMP_CMP_EQ    "args": [{"index": 0, "value": 1, "op": "SCMP_CMP_EQUAL"}]
END
    echo '{"default_action": "SCMP_ACT_KILL"}' >p.json
    is_refused '"default_action"' '"defaultAction"'
    echo '{"defaultAction": "SCMP_ACT_ALLOW", "syscall": []}' >p.json
    is_refused '"syscall"' '"syscalls"'
}

@test "a misspelt syscall is an error in a refusal, and a warning in a grant" {
    deny_list '{"name": "getpppid", "action": "SCMP_ACT_ERRNO"}'
    is_refused '"getpppid"' 'did you mean "getppid"'
    allow_list '"defaultAction": "SCMP_ACT_ERRNO"' '{"name": "getpppid", "action": "SCMP_ACT_ALLOW"}'
    run -0 --separate-stderr snug run -p p.json -- probe_call getppid
    [[ $output == EPERM ]]
    # shellcheck disable=SC2154
    contains "$stderr" '"getpppid" is ignored; did you mean "getppid"'
}

@test "a refusal that names its call under an unknown key is an error" {
    deny_list '{"syscall": "getppid", "action": "SCMP_ACT_ERRNO"}'
    is_refused '"syscall"'
}

@test "an empty name is no name" {
    deny_list "$(refusal '"name": "", "args": []')"
    gives getppid=EPERM getsid=ok
    snug show p.json
    deny_list '{"name": "", "syscall": "getppid", "action": "SCMP_ACT_ERRNO"}'
    is_refused '"syscall"'
}

@test "a note of any type is ignored, with a warning" {
    local note
    for note in '"_why": {"getppid": "unused"}' '"owners": ["a"]' '"reviewed": true' '"ticket": 7' \
        '"notes": "none"' '"tags": ["a"]' '"workloads": ["a"]' '"kind": "strict"' \
        '"_retired": [{"names": ["getsid"], "action": "SCMP_ACT_ERRNO"}]'; do
        MEMBERS=$note deny_list "$(refusal "$note")"
        gives getppid=EPERM getsid=ok
        run -0 snug show p.json
        contains "$output" "unknown key ${note%%:*} is ignored"
    done
    deny_list "$(refusal '"args": [{"index": 0, "value": 1, "op": "SCMP_CMP_EQ", "comment": "one"}]')"
    gives getppid,1=EPERM getppid,0=ok
}

@test "rules under a key that is nothing like the right one are no note" {
    MEMBERS="\"rules\": [$(refusal)]" deny_list
    is_refused '"rules"'
    deny_list "$(refusal '"conditions": [{"index": 0, "value": 1, "op": "SCMP_CMP_EQ"}]')"
    is_refused '"conditions"'
    deny_list "$(refusal '"only_with": {"caps": ["CAP_KILL"]}')"
    is_refused '"only_with"'
    deny_list "$(refusal '"args": [{"index": 0, "datum": 1, "op": "SCMP_CMP_EQ"}]')"
    is_refused '"datum"'
}

@test "a key given twice is refused" {
    MEMBERS='"Syscalls": []' deny_list "$(refusal)"
    is_refused twice
}

@test "other architectures' names and x- keys pass without a word" {
    MEMBERS='"x-owner": {"team": 1}' deny_list \
        '{"names": ["s390_runtime_instr", "arm_fadvise64_64", "getppid"], "action": "SCMP_ACT_ERRNO"}'
    run -0 snug run -p p.json -- probe_call getppid
    [[ $output == EPERM ]]
}

@test "a profile too large for the kernel is refused by name" {
    jq -n '{defaultAction: "SCMP_ACT_ALLOW", syscalls: [range(5000) | {name: "getppid",
        action: "SCMP_ACT_ERRNO", args: [{index: 0, op: "SCMP_CMP_EQ", value: .}]}]}' >p.json
    is_refused getppid "for the kernel"
    jq -n '{defaultAction: "SCMP_ACT_ALLOW", syscalls: [range(400) | {name: "getppid",
        action: "SCMP_ACT_ERRNO", args: [{index: range(6), op: "SCMP_CMP_EQ", value: .}]}]}' >p.json
    run -125 snug run -p p.json -- true
    contains "$output" p.json
    contains "$output" "too large for the kernel"
}

# Usage: as_from_windows FORM <FILE
as_from_windows() {
    case $1 in
    bom) printf '\xef\xbb\xbf' && cat ;;
    crlf) sed 's/$/\r/' ;;
    *) as_from_windows bom | as_from_windows crlf | iconv -f UTF-8 -t "$1" ;;
    esac
}

@test "a byte-order mark, CRLF or UTF-16 reads like the clean file" {
    local form
    snug trace --backend ptrace --label 'naïve 𝄞' -o clean.trace -- probe_call --fork getppid
    deny_list "$(refusal '"comment": "naïve 𝄞"')"
    mv p.json clean.json
    for form in bom crlf UTF-16LE UTF-16BE; do
        as_from_windows "$form" <clean.json >p.json
        as_from_windows "$form" <clean.trace >p.trace
        run ! cmp -s clean.json p.json
        gives getppid=EPERM getsid=ok
        cmp <(snug gen clean.json) <(snug gen p.json)
        cmp <(snug gen clean.trace) <(snug gen p.trace)
        contains "$(snug gen p.json)" 'naïve 𝄞'
        contains "$(snug gen --deny getppid p.trace 2>&1)" 'naïve 𝄞'
    done
}
