#!/usr/bin/env bats
# Profiles that snug did not write. getppid ignores its arguments, so it serves
# for every test of them.

load helpers

DATA=$ROOT/../shared/data
TOP_BIT=9223372036854775808
ALL_BITS=18446744073709551615
TWO_ABIS='"architectures": ["SCMP_ARCH_X86_64", "SCMP_ARCH_X86"]'

need_data() {
    [[ -d $DATA ]] || skip "needs the directory $DATA"
}

need_i386() {
    [[ $(probe_call --fork i386:64) == ok ]] || skip "needs i386 calls"
}

# Usage: entry ERRNO ['INDEX OPERATOR VALUE [VALUE_TWO]'...]   For getppid.
# Not through jq, which rounds large numbers.
entry() {
    local test index operator value two tests=()
    for test in "${@:2}"; do
        read -r index operator value two <<<"$test"
        tests+=("{\"index\": $index, \"op\": \"SCMP_CMP_$operator\",
            \"value\": $value, \"valueTwo\": ${two:-0}}")
    done
    local IFS=,
    echo "{\"names\": [\"getppid\"], \"action\": \"SCMP_ACT_ERRNO\",
        \"errnoRet\": $1, \"args\": [${tests[*]}]}"
}

# Usage: refusal [MEMBERS]
refusal() {
    echo "{\"names\": [\"getppid\"], \"action\": \"SCMP_ACT_ERRNO\"${1:+, $1}}"
}

# Usage: [MEMBERS=...] deny_list ENTRY...   Writes p.json.
deny_list() {
    local IFS=,
    echo "{\"defaultAction\": \"SCMP_ACT_ALLOW\", ${MEMBERS:+$MEMBERS,} \"syscalls\": [$*]}" >p.json
}

# Usage: allow_list MEMBERS [ENTRY...]   Writes p.json, under which the probe runs.
allow_list() {
    local names IFS=,
    [[ -e probe.trace ]] || snug trace --backend ptrace -o probe.trace -- probe_call --fork sched_yield >/dev/null
    names=$(jq -c '[.calls[].name] | unique' probe.trace)
    echo "{$1, \"syscalls\": [{\"names\": $names, \"action\": \"SCMP_ACT_ALLOW\"}${2:+, ${*:2}}]}" >p.json
}

# Usage: gives CALL=VERDICT...
gives() {
    local verdicts
    verdicts=$(snug run --no-supervise -p p.json -- probe_call --fork "${@%=*}")
    diff <(printf '%s\n' "$@") <(paste -d = <(printf '%s\n' "${@%=*}") - <<<"$verdicts")
}

# Usage: is_refused PART...   By run, check and gen alike.
is_refused() {
    local part message
    run -2 snug gen p.json
    message=$output
    run -125 snug check -p p.json -- touch ran
    run -125 snug run -p p.json -- touch ran
    [[ ! -e ran ]]
    for part in p.json "$@"; do
        contains "$output" "$part"
        contains "$message" "$part"
    done
}

@test "name and names both select a call, but not together" {
    deny_list '{"name": "getppid", "action": "SCMP_ACT_ERRNO"}' \
        '{"names": ["getsid", "getpgid"], "action": "SCMP_ACT_ERRNO"}' \
        '{"name": "getcwd", "names": [], "action": "SCMP_ACT_ERRNO"}'
    gives getppid=EPERM getsid=EPERM getpgid=EPERM getcwd=EPERM sched_yield=ok
    deny_list "$(refusal '"name": "getsid"')"
    is_refused 'both "name" and "names"'
}

@test "each action has its meaning" {
    local action alone threaded
    while read -r action alone threaded; do
        deny_list "{\"name\": \"getppid\", \"action\": \"SCMP_ACT_$action\"}"
        gives "getppid=$alone" "thread:getppid=$threaded"
    done <<END
LOG           ok      ok
ERRNO         EPERM   EPERM
TRAP          killed  killed
KILL          killed  thread-killed
KILL_THREAD   killed  thread-killed
KILL_PROCESS  killed  killed
END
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

@test "an errno is a number or Podman's name, and the name wins" {
    local verdict members
    while read -r verdict members; do
        deny_list "$(refusal "$members")"
        gives "getppid=$verdict"
    done <<END
EACCES  "errnoRet": 13
4094    "errnoRet": 4094
ENOENT  "errno": "ENOENT"
ENOENT  "errno": "2"
ENOENT  "errno": "ENOENT", "errnoRet": 13
END
    deny_list '{"name": "getcwd", "action": "SCMP_ACT_ERRNO", "errnoRet": 0}'
    gives getcwd=ok
    deny_list "$(refusal '"errnoRet": 5000')"
    is_refused errnoRet 5000
    deny_list "$(refusal '"errno": "ENOPE"')"
    is_refused ENOPE
}

@test "the default errno is for unlisted calls, and no entry inherits it" {
    allow_list '"defaultAction": "SCMP_ACT_ERRNO"'
    gives getsid=EPERM sched_yield=ok
    allow_list '"defaultAction": "SCMP_ACT_ERRNO", "defaultErrnoRet": 13' "$(refusal)"
    gives getsid=EACCES getppid=EPERM
    allow_list '"defaultAction": "SCMP_ACT_ERRNO", "defaultErrnoRet": 13, "defaultErrno": "ENOENT"'
    gives getsid=ENOENT
}

@test "under an errno default, a call above the highest one named gets ENOSYS, as under runc" {
    allow_list '"defaultAction": "SCMP_ACT_ERRNO"' '{"name": "clone3", "action": "SCMP_ACT_ERRNO"}'
    gives io_uring_setup=EPERM clone3=EPERM openat2=ENOSYS 1000=ENOSYS
}

@test "all seven operators compare 64 bits without sign" {
    local operator below equal above high top
    while read -r operator below equal above high top; do
        deny_list "$(entry 1 "3 $operator 5 5")"
        gives "getppid,0,0,0,4=$below" "getppid,0,0,0,5=$equal" "getppid,0,0,0,6=$above" \
            "getppid,0,0,0,0x100000005=$high" "getppid,0,0,0,$TOP_BIT=$top"
    done <<END
EQ         ok     EPERM  ok     ok     ok
NE         EPERM  ok     EPERM  EPERM  EPERM
LT         EPERM  ok     ok     ok     ok
LE         EPERM  EPERM  ok     ok     ok
GE         ok     EPERM  EPERM  EPERM  EPERM
GT         ok     ok     EPERM  EPERM  EPERM
MASKED_EQ  ok     EPERM  ok     EPERM  ok
END
}

@test "MASKED_EQ takes value as the mask, and masks valueTwo too" {
    deny_list "$(entry 1 '0 MASKED_EQ 12 7')"
    gives getppid,4=EPERM getppid,0x17=EPERM getppid,12=ok getppid,3=ok
    deny_list "$(entry 1 '0 MASKED_EQ 0 7')"
    gives getppid,9=EPERM
}

@test "64-bit values are exact, in run and through gen" {
    deny_list "$(entry 1 "0 EQ $ALL_BITS")" "$(entry 2 '0 EQ 9007199254740993')" \
        "$(entry 3 "0 EQ $TOP_BIT")"
    set -- getppid,{-1=EPERM,-2=ok,0xffffffff=ok} \
        getppid,{0x20000000000001=ENOENT,0x20000000000000=ok} \
        getppid,{0x8000000000000000=ESRCH,0x7fffffffffffffff=ok}
    gives "$@"
    snug gen -o p.json p.json
    gives "$@"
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

@test "conditions all hold together, unless an index repeats" {
    deny_list "$(entry 1 '0 EQ 1' '5 EQ 2')"
    gives getppid,1,0,0,0,0,2=EPERM getppid,1=ok getppid,0,0,0,0,0,2=ok
    deny_list "$(entry 1 '0 EQ 1' '0 EQ 2' '1 EQ 3')"
    gives getppid,1=EPERM getppid,2=EPERM getppid,0,3=EPERM getppid,3,1=ok
    deny_list "$(entry 1 '0 GE 5' '0 LE 10')"
    gives getppid,0=EPERM getppid,7=EPERM getppid,99=EPERM
}

@test "clashing entries resolve as in Docker" {
    deny_list "$(entry 1)" "$(entry 2)"
    gives getppid=EPERM
    deny_list "$(entry 1 '0 EQ 1')" "$(entry 2)"
    gives getppid,1=ENOENT
    deny_list "$(entry 2)" "$(entry 1 '0 EQ 1')"
    gives getppid,1=ENOENT
    deny_list "$(entry 1 '0 EQ 1')" "$(entry 2 '1 EQ 1')"
    gives getppid,1,0=EPERM getppid,0,1=ENOENT getppid,1,1=ENOENT
    deny_list "$(entry 1 '0 EQ 1')" "$(entry 2 '0 NE 1')" "$(entry 1 '0 EQ 1')"
    gives getppid,1=EPERM getppid,2=ENOENT
    deny_list '{"name": "getppid", "action": "SCMP_ACT_ALLOW"}' "$(entry 1)"
    gives getppid=EPERM
    deny_list "$(entry 1 '0 EQ 1')" "$(entry 2 '0 EQ 1')"
    is_refused "two entries disagree" getppid EPERM ENOENT
}

@test "includes and excludes go by Docker's capabilities, this machine and its kernel" {
    local verdict members here=amd64
    [[ $HOSTTYPE == x86_64 ]] || here=arm64
    while read -r verdict members; do
        deny_list "$(refusal "$members")"
        echo "$members"
        gives "getppid=$verdict"
    done <<END
EPERM  "includes": {"caps": ["CAP_CHOWN", "CAP_KILL"]}
ok     "includes": {"caps": ["CAP_CHOWN", "CAP_SYS_ADMIN"]}
ok     "excludes": {"caps": ["CAP_CHOWN", "CAP_SYS_ADMIN"]}
EPERM  "excludes": {"caps": ["CAP_SYS_ADMIN"]}
EPERM  "includes": {"arches": ["s390x", "$here"]}
ok     "includes": {"arches": ["s390x", "x86"]}
ok     "excludes": {"arches": ["s390x", "$here"]}
EPERM  "excludes": {"arches": ["s390x"]}
EPERM  "includes": {"minKernel": "4.200"}
ok     "includes": {"minKernel": "200.0"}
ok     "excludes": {"minKernel": "4.8"}
EPERM  "excludes": {"minKernel": "200.0"}
ok     "includes": {"arches": ["$here"], "minKernel": "200.0"}
ok     "includes": {"arches": ["$here"]}, "excludes": {"minKernel": "4.8"}
EPERM  "includes": {"caps": [], "arches": [], "minKernel": ""}, "excludes": {}
END
}

@test "another ABI is open only where architectures or archMap lists it" {
    local i386 x32 members
    need_i386
    while read -r i386 x32 members; do
        MEMBERS=$members deny_list "$(refusal)"
        gives getppid=EPERM "i386:64=$i386" "0x4000006e=$x32"
    done <<END
killed  killed
killed  killed  "architectures": ["SCMP_ARCH_AARCH64", "SCMP_ARCH_X86_64", "SCMP_ARCH_RISCV64"]
EPERM   killed  $TWO_ABIS
killed  EPERM   "archMap": [{"architecture": "SCMP_ARCH_X86_64", "subArchitectures": ["SCMP_ARCH_X32"]}]
EPERM   EPERM   "archMap": [{"architecture": "SCMP_ARCH_X86_64", "subArchitectures": ["SCMP_ARCH_X86", "SCMP_ARCH_X32"]}]
killed  killed  "archMap": [{"architecture": "SCMP_ARCH_S390X", "subArchitectures": ["SCMP_ARCH_X86"]}, {"architecture": "SCMP_ARCH_X86_64", "subArchitectures": null}]
END
    MEMBERS="$TWO_ABIS, \"archMap\": [{\"architecture\": \"SCMP_ARCH_X86_64\"}]" deny_list
    is_refused 'both "architectures" and "archMap"'
    MEMBERS='"architectures": ["SCMP_ARCH_S390X"]' deny_list
    is_refused "another architecture"
}

@test "a refused socket call stays refused through socketcall, in run and through gen" {
    need_i386
    MEMBERS=$TWO_ABIS deny_list '{"name": "socket", "action": "SCMP_ACT_ERRNO"}'
    gives i386:359=EPERM i386:102,1=EPERM i386:102,2=EFAULT
    snug gen -o p.json p.json
    gives i386:359=EPERM i386:102,1=EPERM
}

@test "--deny closes the way through socketcall too" {
    need_i386
    MEMBERS=$TWO_ABIS deny_list
    snug gen --deny socket -o p.json p.json
    gives i386:359=killed i386:102,1=killed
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

@test "a refusal that names its call under an unknown key is an error" {
    deny_list '{"syscall": "getppid", "action": "SCMP_ACT_ERRNO"}'
    is_refused '"syscall"'
}

@test "a key given twice is refused" {
    MEMBERS='"Syscalls": []' deny_list "$(refusal)"
    is_refused twice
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

@test "other architectures' names and x- keys pass without a word" {
    MEMBERS='"x-owner": {"team": 1}' deny_list \
        '{"names": ["s390_runtime_instr", "arm_fadvise64_64", "getppid"], "action": "SCMP_ACT_ERRNO"}'
    run -0 snug run -p p.json -- probe_call getppid
    [[ $output == EPERM ]]
}

# Usage: matches_exactly EXPRESSION VALUE...
# Tries every triple a, b, c of the values against the shell's arithmetic.
matches_exactly() {
    local verdicts
    mapfile -t verdicts < <(bash -c 'for a; do for b; do for c; do
        ((('"$1"'))) && echo "getppid,$a,$b,$c=EPERM" || echo "getppid,$a,$b,$c=ok"
        done; done; done' bash "${@:2}")
    [[ ${verdicts[*]} == *=ok* && ${verdicts[*]} == *=EPERM* ]]
    gives "${verdicts[@]}"
}

@test "rules that libseccomp compiles too wide are exact" {
    deny_list "$(entry 1 '0 LE 1' '1 GT 1')" "$(entry 1 '0 LT 3' '1 GT 2')"
    matches_exactly '(a <= 1 && b > 1) || (a < 3 && b > 2)' 1 2 3 0x100000001
    deny_list "$(entry 1 '0 NE 1' '1 EQ 2')" "$(entry 1 '0 EQ 1' '2 NE 2')" "$(entry 1 '1 NE 3' '2 EQ 1')"
    matches_exactly '(a != 1 && b == 2) || (a == 1 && c != 2) || (b != 3 && c == 1)' 1 2 3 0x100000001
    deny_list "$(entry 1 '0 GT 8589934594')" "$(entry 1 '0 LT 4294967298')"
    matches_exactly 'a > 0x200000002 || a < 0x100000002' 3 0x100000001 0x100000002 0x200000002 0x200000003
}

@test "rules that libseccomp hangs on are exact" {
    deny_list "$(entry 1 '0 NE 3' '1 LT 2')" "$(entry 1 '0 NE 3' '2 GT 3')"
    matches_exactly 'a != 3 && (b < 2 || c > 3)' 1 2 3 4 0x100000003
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

@test "every published profile loads, and allows the same calls after gen" {
    local file calls
    need_data
    # Calls 335 and 336 bypass every filter.
    mapfile -t calls < <(seq 0 334 && seq 337 480)
    for file in "$DATA"/*.json; do
        echo "$file"
        probe_shield snug run -p "$file" -- probe_call --shielded "${calls[@]}" >before
        snug gen --runtime none -o p.json "$file"
        probe_shield snug run -p p.json -- probe_call --shielded "${calls[@]}" >after
        [[ $(wc -l <before) == "${#calls[@]}" ]]
        grep -qvx ok before
        diff <(grep -nx ok before) <(grep -nx ok after)
    done
}

@test "Docker's default profile keeps its argument rules and its guards" {
    need_data
    cp "$DATA/moby-default.json" p.json
    gives socket,1,1=ok socket,38,5=EPERM socket,40,1=EPERM personality,0xffffffff=ok \
        personality,0x40000=EPERM clone,0x10000200=EPERM clone3=ENOSYS unshare=EPERM \
        io_uring_setup=EPERM thread:getppid=ok
}
