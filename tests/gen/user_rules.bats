#!/usr/bin/env bats
# shellcheck disable=SC2154 # run sets $stderr
# --allow, --deny, --on-violation, and profiles as gen's input.

load ../lib/helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    record plain
    record udp socket AF_INET SOCK_DGRAM
    record udp6 socket AF_INET6 SOCK_DGRAM
    record session getsid 0
    record create openat -1 0 'O_WRONLY|O_CREAT'
    record jit mprotect 0 0 'PROT_WRITE|PROT_EXEC'
    ulimit -c 0
}

setup() {
    cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR"/*.trace .
}

# Usage: record NAME WORD...
record() {
    snug trace --backend ptrace --label "$1" -o "$1.trace" -- run_call "${@:2}"
}

gen() {
    snug gen -o p.json "$@"
}

# Usage: gives RESULT WORD...   What run_call prints under p.json, or "killed".
gives() {
    local result
    result=$(snug run -p p.json -- run_call "${@:2}" 2>/dev/null) || result+="status $?"
    [[ ${result/status 159/killed} == "$1" ]] || {
        echo "${*:2}: $result, not $1"
        return 1
    }
}

# Usage: write_profile FILE DEFAULT_ACTION ENTRIES
write_profile() {
    echo "{\"defaultAction\": \"SCMP_ACT_$2\", \"syscalls\": [$3]}" >"$1"
}

@test "--allow takes a name, and marks the rule as the user's" {
    gen --allow getsid plain.trace
    gives ok getsid 0
    gives killed getppid
    [[ $(jq -c '[.syscalls[] | select(.["x-origin"] == "user") | .names[]]' p.json) == '["getsid"]' ]]
}

@test "--allow takes a class" {
    gen --allow @network plain.trace
    gives ok socket AF_INET SOCK_STREAM
    gives EBADF sendto -1
    gives killed mkdirat -1 0
}

@test "--allow takes a call with values, and grants no other value" {
    gen --allow 'socket(AF_INET)' --allow 'ioctl(FIONREAD)' --allow 'socket(*, SOCK_DGRAM, 0)' plain.trace
    gives ok socket AF_INET SOCK_STREAM
    gives ok socket AF_UNIX SOCK_DGRAM
    gives killed socket AF_UNIX SOCK_STREAM
    gives EBADF ioctl -1 FIONREAD
    gives killed ioctl -1 TIOCSTI
}

@test "--allow grants the real call in place of an errno" {
    gen plain.trace
    gives ENOSYS 437 -1 0 0 0
    gen --allow openat2 p.json
    gives EINVAL 437 -1 0 0 0
}

@test "--deny takes a name, a class or a call with values" {
    gen --deny getsid session.trace udp.trace
    gives killed getsid 0
    gives ok socket AF_INET SOCK_DGRAM
    gen --deny @network session.trace udp.trace
    gives ok getsid 0
    gives killed socket AF_INET SOCK_DGRAM
    gen --deny 'socket(AF_INET6)' udp.trace udp6.trace
    gives ok socket AF_INET SOCK_DGRAM
    gives killed socket AF_INET6 SOCK_DGRAM
}

@test "--deny outranks --allow in either order, and cuts a value out of a whole call" {
    gen --deny 'socket(AF_INET6)' --allow socket plain.trace
    gives ok socket AF_UNIX SOCK_STREAM
    gives killed socket AF_INET6 SOCK_DGRAM
    gives killed socket 'AF_INET6|BIT_32' SOCK_DGRAM
    snug gen --allow socket --deny 'socket(AF_INET6)' plain.trace | cmp - p.json
}

@test "--deny takes out a margin rule, and what is denied earns no margin" {
    gen --deny sysinfo --allow 'clone(CLONE_THREAD)' plain.trace
    lacks "$(allowed_names p.json)" " sysinfo "
    contains "$(allowed_names p.json)" " sched_getaffinity "
    gen --deny clone --allow 'clone(CLONE_THREAD)' plain.trace
    lacks "$(allowed_names p.json)" " sched_getaffinity "
}

@test "--deny with +FLAG stops the flag in any company" {
    gen --allow openat --deny 'openat(+O_CREAT)' plain.trace
    gives killed openat -1 0 'O_WRONLY|O_CREAT|O_TRUNC'
    gives EFAULT openat -1 0 O_WRONLY
}

@test "--deny of a flag warns if the flag stays allowed in other company" {
    run -0 gen --deny 'openat(O_CREAT)' create.trace
    gives killed openat -1 0 'O_WRONLY|O_CREAT' || contains "$output" "+O_CREAT"
    run -0 gen --deny 'mprotect(PROT_EXEC)' jit.trace
    gives killed mprotect 0 0 'PROT_WRITE|PROT_EXEC' || contains "$output" "+PROT_EXEC"
}

@test "--deny @file-changes does not leave open able to make a file without a word" {
    run -0 gen --deny @file-changes create.trace
    gives killed openat -1 0 'O_WRONLY|O_CREAT' || contains "$output" "openat(O_WRONLY|O_CREAT)"
}

@test "--deny on a portable profile takes out the twin that the call had earned" {
    [[ $(uname -m) == x86_64 ]] || skip "needs open"
    gen --fit portable create.trace
    gives EFAULT open 0 'O_WRONLY|O_CREAT'
    gen --deny 'openat(+O_CREAT)' p.json
    gives killed open 0 'O_WRONLY|O_CREAT'
}

@test "denying what a workload used warns, and names only that workload" {
    run -0 gen --deny @network udp.trace session.trace
    contains "$output" "warning: denying socket will break workload udp"$'\n'
    run -0 gen --deny 'socket(AF_INET6)' udp.trace session.trace
    lacks "$output" "will break"
}

@test "a mistaken rule is an error with a suggestion, and nothing is written or run" {
    local rule advice
    snug gen -o plain.json plain.trace
    while IFS=: read -r rule advice; do
        run -2 gen --allow "$rule" plain.trace
        contains "$output" "$advice"
        run -2 gen --deny "$rule" plain.trace
        contains "$output" "$advice"
        run -125 snug run -p plain.json --allow "$rule" -- touch p.json
        contains "$output" "$advice"
        [[ ! -e p.json ]]
    done <<'END'
sokcet:did you mean socket?
@netwrok:did you mean @network?
socket(AF_INNET6):did you mean AF_INET6?
socket(AF_INET:the closing ')' is missing
socket(AF_INET,):unknown value ''
socket(0x100000002):unknown value
read(0):read takes 0 values
clone3(CLONE_THREAD):cannot read the flags
END
}

@test "--on-violation errno fails the call and lets the tool go on" {
    gen --on-violation errno plain.trace
    gives EPERM mkdirat AT_FDCWD @made 448
    [[ ! -e made ]]
}

@test "--on-violation log lets the call through and warns, but a denial still holds" {
    run -0 gen --on-violation log --deny getsid plain.trace
    contains "$output" "does not confine"
    [[ $(jq -r .defaultAction p.json) == SCMP_ACT_LOG ]]
    gives ok mkdirat AT_FDCWD @made 448
    [[ -d made ]]
    gives killed getsid 0
}

@test "a roll-out from log through errno to kill ends where kill would have begun" {
    gen --on-violation log --allow getsid --deny @network plain.trace
    gen --on-violation errno p.json
    gives EPERM socket AF_INET SOCK_DGRAM
    gen --on-violation kill p.json
    snug gen --allow getsid --deny @network plain.trace | cmp - p.json
}

@test "profiles give their union, under the strictest default" {
    snug gen -o a.json --on-violation log udp.trace
    snug gen -o b.json session.trace
    gen a.json b.json
    gives ok socket AF_INET SOCK_DGRAM
    gives ok getsid 0
    gives killed socket AF_INET SOCK_STREAM
    snug gen b.json a.json | cmp - p.json
}

@test "what a profile grants only to the runtime is not granted to the tool by regeneration" {
    gen plain.trace
    contains "$(<p.json)" '"getppid"'
    gen p.json session.trace
    gives killed getppid
    gen --runtime none p.json
    lacks "$(<p.json)" '"getppid"'
}

@test "regeneration keeps user rules and denials, and is idempotent" {
    local fit
    for fit in exact safe portable; do
        gen --fit "$fit" --allow 'ioctl(FIONREAD)' --deny 'socket(AF_INET6)' plain.trace
        run -0 gen --fit "$fit" p.json udp.trace udp6.trace
        contains "$output" "will break workload udp6"
        gives EBADF ioctl -1 FIONREAD
        gives ok socket AF_INET SOCK_DGRAM
        gives killed socket AF_INET6 SOCK_DGRAM
        snug gen --fit "$fit" p.json udp.trace udp6.trace | cmp - p.json
        snug gen --fit "$fit" p.json | cmp - p.json
    done
}

@test "a new --allow lifts just its part of an old denial" {
    gen --deny socket plain.trace
    gen --allow 'socket(AF_INET)' p.json udp6.trace
    gives ok socket AF_INET SOCK_STREAM
    gives killed socket AF_INET6 SOCK_DGRAM
}

@test "a denial survives a change to its comment" {
    gen --deny getsid plain.trace
    sed -i 's/"comment": "[^"]*--deny[^"]*"/"comment": "no sessions, by policy"/' p.json
    contains "$(<p.json)" "by policy"
    gen p.json session.trace
    gives killed getsid 0
}

@test "hand-written rules survive, with their conditions and comments" {
    write_profile hand.json KILL_PROCESS '
        {"names": ["getsid"], "action": "SCMP_ACT_ALLOW", "comment": "for the pager",
         "args": [{"index": 0, "op": "SCMP_CMP_LT", "value": 1}]},
        {"names": ["mkdirat"], "action": "SCMP_ACT_ERRNO", "errnoRet": 30}'
    gen hand.json plain.trace
    gen p.json udp.trace
    gives ok getsid 0
    gives killed getsid 1
    gives EROFS mkdirat AT_FDCWD @made 448
    contains "$(<p.json)" "for the pager"
}

@test "the margin does not override a hand-written refusal" {
    write_profile hand.json KILL_PROCESS '{"names": ["kill", "tgkill"], "action": "SCMP_ACT_ERRNO", "errnoRet": 1}'
    gen hand.json plain.trace
    gives EPERM tgkill NOBODY NOBODY 6
}

@test "a deny-list as input warns, and what it refused stays out" {
    write_profile hand.json ALLOW '{"names": ["getsid"], "action": "SCMP_ACT_KILL_PROCESS"}'
    run -0 gen hand.json plain.trace
    contains "$output" "hand.json is a deny-list"
    gives killed getsid 0
    gives ok getppid
}

@test "run --allow widens one run by just that rule, and leaves the file alone" {
    gen --deny getsid plain.trace
    cp p.json before.json
    run -0 snug run -p p.json --allow getsid -- run_call getsid 0
    run -0 snug run -p p.json --no-supervise --allow @network -- run_call socket AF_INET SOCK_DGRAM
    run -0 snug run -p p.json --allow 'socket(AF_INET)' -- run_call socket AF_INET SOCK_DGRAM
    [[ $output == ok ]]
    run -159 snug run -p p.json --allow 'socket(AF_INET)' -- run_call socket AF_UNIX SOCK_DGRAM
    run -159 snug run -p p.json --allow getsid -- run_call getppid
    run -0 snug run -p p.json --allow getsid -- run_call mseal 0 0 0
    [[ $output == ENOSYS ]]
    cmp before.json p.json
}

@test "run --allow lifts just its part of an errno rule" {
    write_profile p.json ALLOW '{"names": ["socket"], "action": "SCMP_ACT_ERRNO", "errnoRet": 13}'
    run -0 snug run -p p.json --allow 'socket(AF_INET)' -- \
        sh -c 'run_call socket AF_INET SOCK_DGRAM; run_call socket AF_UNIX SOCK_DGRAM'
    [[ $output == $'ok\nEACCES' ]]
}

@test "allowing local sockets does not make the probe of nscd fatal" {
    profile_of p id -un
    gen --allow 'socket(AF_UNIX)' p.json
    run -0 snug run -p p.json -- id -un
    snug gen -o p.json p.trace.json
    run -0 snug run -p p.json --allow 'socket(AF_UNIX)' -- id -un
}

@test "a class without its @ is pointed to" {
    run -2 gen --allow network udp.trace
    contains "$output" "did you mean @network?"
}
