#!/usr/bin/env bats
# What each part of Docker's format means, in profiles that snug did not write.

load ../lib/helpers
load ../lib/foreign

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

@test "EQ and NE of one value do not disagree beside a 32-bit ABI" {
    local other='{"name": "getppid", "action": "SCMP_ACT_ALLOW",
        "args": [{"index": 0, "op": "SCMP_CMP_NE", "value": 40}]}'
    need_i386
    allow_list "\"defaultAction\": \"SCMP_ACT_KILL_PROCESS\", $TWO_ABIS" "$(entry 13 '0 EQ 40')" "$other"
    set -- {getppid,i386:64},{40=EACCES,41=ok,0=ok}
    gives "$@" getppid,0x100000028=ok
    snug gen -o p.json p.json
    gives "$@"
}

@test "entries that differ only in a value's high half disagree beside a 32-bit ABI" {
    need_i386
    deny_list "$(entry 1 '0 EQ 40')" "$(entry 13 '0 EQ 4294967336')"
    gives getppid,40=EPERM getppid,0x100000028=EACCES
    MEMBERS=$TWO_ABIS deny_list "$(entry 1 '0 EQ 40')" "$(entry 13 '0 EQ 4294967336')"
    is_refused "two entries disagree"
}
