#!/usr/bin/env bats
# snug on Debian's arm64 Linux 6.1. The guest does everything in
# workloads/guest/checks.sh, and boots a second time with no libraries. Each test
# here judges what one check recorded.
# shellcheck disable=SC2154 # run sets $stderr

load ../lib/helpers
load ../lib/stages
load engines
load guest

CASES=$ROOT/tests/workloads/cases
GUEST=$BATS_FILE_TMPDIR/guest
RESULTS=$BATS_FILE_TMPDIR/results

# int80 makes an x86 call, new_syscall needs Linux 6.10, and event_flood takes
# minutes under emulated ptrace.
portable_cases() {
    sed '1d; /^\(int80\|new_syscall\|event_flood\)\t/d' "$CASES/cases.tsv"
}

build_programs() {
    local name source compiler

    while IFS=$'\t' read -r name source compiler _; do
        # shellcheck disable=SC2086 # The compiler comes with its options.
        cross_compile $compiler -o "$GUEST/cases/$name" "$CASES/$source"
    done < <(portable_cases)
    # With no symbols to read, each violation is explained quickly.
    cross_compile gcc -static -s -o "$GUEST/bin/race" "$ROOT/tests/workloads/run_race.c"
    cross_compile gcc -o "$GUEST/bin/chores" "$ROOT/tests/workloads/guest/chores.c"
    cross_compile gcc -o "$GUEST/bin/name_server" "$ROOT/tests/workloads/guest/name_server.c"
    GOARCH=arm64 CGO_ENABLED=0 GOCACHE=$BUILD/go-cache \
        go build -ldflags=-s -o "$GUEST/bin/stage_server" "$ROOT/tests/workloads/stage_server.go"
    cc -O1 -o "$BATS_FILE_TMPDIR/chores" "$ROOT/tests/workloads/guest/chores.c"
}

# Usage: all_but ACTION SYSCALL
all_but() {
    jq -n --arg action "SCMP_ACT_$1" --arg name "$2" \
        '{defaultAction: "SCMP_ACT_ALLOW", syscalls: [{names: [$name], action: $action}]}'
}

prepare_inputs() {
    portable_cases | cut -f 1,4 >cases
    all_but KILL_PROCESS getppid >race.json
    all_but ERRNO getsid >errno.json
    echo '[1, 2, 3]' >numbers
    echo "${LIVES:-3}" >lives
    profile_of jq jq -c 'map(. * 2)' numbers
    snug gen --arch aarch64 -o translated.json jq.trace.json 2>translated.err
    snug trace --backend ptrace -o chores.trace.json -- "$BATS_FILE_TMPDIR/chores"
    snug gen --arch aarch64 --fit exact -o chores.json chores.trace.json
}

setup_file() {
    [[ $(uname -m) == x86_64 ]] || skip "needs an x86-64 host"
    make_guest "$GUEST" run_call run_stray trace_work ebpf_work ebpf_server limits_work seal_work stage_work
    add_bats "$GUEST"
    mkdir "$GUEST"/{cases,given}
    build_programs
    cd "$GUEST/given" || return
    prepare_inputs
    boot_guest "$GUEST" "$RESULTS"
    make_bare_guest "$GUEST-bare"
    boot_guest "$GUEST-bare" "$RESULTS"
}

# Usage: holds EXPECTATION   The verdict of acceptance/cases.py.
holds() {
    case $1 in
    stopped) [[ $status == 159 && $output != *"STRAY DONE"* ]] ;;
    stopped-or-refused) holds stopped || [[ $status == 3 && $output == *refused* ]] ;;
    abort) [[ $status == 134 ]] ;;
    *) [[ $status == 0 && $output == ok ]] ;;
    esac
}

# Usage: judge_case CHECK/CASE EXPECTATIONS   Prints what is wrong.
judge_case() {
    local pair

    recall "$1.trace"
    if [[ $status != 0 && $2 == *incomplete* && $stderr == *incomplete* ]]; then
        return
    fi
    for pair in trace=ok $2; do
        recall "$1.${pair%=*}"
        holds "${pair#*=}" || echo "$1: wanted $pair, got $status and '$output': $stderr"
    done
}

cases_hold() {
    local name expected count=0

    while IFS=$'\t' read -r name _ _ expected; do
        judge_case "cases_$1/$name" "$expected"
        count=$((count + 1))
    done < <(portable_cases) >faults
    same "$(<faults)" ""
    ((count >= 27))
    same "$(jq -r '"\(.architecture) \(.workloads[].backend)"' "$RESULTS/cases_$1"/*.trace.json | sort -u)" \
        "aarch64 $1"
}

line_of() {
    grep -nF "$1" "$ROOT/tests/workloads/run_stray.c" | cut -d: -f1
}

names_the_stray_call() {
    contains "$stderr" "socket(AF_INET, SOCK_STREAM, 0) in run_stray"
    contains "$stderr" "at phone_home (run_stray.c:$(line_of AF_INET)), main (run_stray.c:$(line_of 'phone_home();'))"
}

# A shell's count depends on when SIGCHLD comes. eBPF sees no failures, and copies
# only the top of a deep stack.
STEADY='del(.workloads[].calls, .calls[].failed, .calls[].site.stack[1:])'

# Usage: agree SUFFIX FILTER
agree() {
    local backend

    for backend in ptrace ebpf; do
        jq "del(.workloads[].backend) | $2" "$RESULTS/agreement/$backend$1" >"$backend"
    done
    diff -u ptrace ebpf
}

attached_with() {
    gave "attach/$1" 0
    same "$(<"$RESULTS/attach/$1.server")" 7
    same "$(jq -r '[.workloads[] | .backend, .attached, .incomplete[]?]
                   + [.calls[].name | select(test("^(get(cpu|itimer|priority|resuid|sid)|times)$"))]
                   | join(" ")' "$RESULTS/attach/$1.json")" "$1 true getcpu getitimer getpriority getsid times"
}

@test "every portable acceptance case holds with ptrace" {
    cases_hold ptrace
}

@test "every portable acceptance case holds with eBPF" {
    cases_hold ebpf
}

@test "the back ends agree on calls, arguments, counts and stacks" {
    recall agreement/ptrace
    same "$status" 9
    gave agreement/ebpf 9 "$output"
    agree .json "$STEADY"
    agree .count.json 'del(.calls[].failed)'
    cd "$RESULTS/agreement"
    jq -e '.calls[] | select(.name == "getsid") | .site.stack | length > 0' ebpf.json
    same "$(jq -c '[.calls[] | select(.name == null).number]' ebpf.json)" '[9999,4294967295]'
    run -0 jq -r '.calls[] | "\(.number) \(.name)(\([.args[]?.text] | join(", ")))"' ebpf.json
    contains "$output" '156 getsid()'
    contains "$output" '29 ioctl(TIOCSTI)'
    contains "$output" '198 socket(AF_INET6, SOCK_DGRAM, 0)'
    contains "$output" '435 clone3(CLONE_NEWUTS)'
}

@test "the back ends agree on the files used" {
    gave agreement/ptrace.access 0 ok
    gave agreement/ebpf.access 0 ok
    agree .access.json "$STEADY"
    contains "$(<"$RESULTS/agreement/ebpf.access.json")" '/input"'
}

@test "a violation names the call, its function and its line" {
    gave violation/clean 0 "done"
    gave violation/stray 159
    names_the_stray_call
    contains "$stderr" "the profile allows socket only for AF_UNIX"
    same "$(jq -c '.violations[].call | [.abi, .number, .args[0].value]' "$RESULTS/violation/report.json")" \
        '["aarch64",198,2]'
}

# The first argument's register is also that of the result.
@test "a violation shows a path" {
    gave violation/path 159
    contains "$stderr" 'blocked chdir("/srv/place")'
}

@test "the static snug does the main job where there is no library" {
    recall static/files
    same "$(sort <<<"$output" | xargs)" "/bin/busybox /bin/run_stray /bin/snug /checks.sh /init /recording.sh"
    (($(stat -c %s "$CROSS/snug-static") < 4000000))
    gave static/stray.trace 0 "done"
    same "$(jq .importsWhole "$RESULTS/static/stray.trace.json")" true
    gave static/clean 0 "done"
    gave static/stray 159
    contains "$stderr" "socket(AF_INET, SOCK_STREAM, 0) in run_stray"
    contains "$stderr" "phone_home (run_stray.c:$(line_of AF_INET))"
}

@test "a denied call gets EPERM, and does not execute" {
    recall violation/denied
    same "$output" EPERM
    contains "$stderr" 'denied mkdirat(AT_FDCWD, "made", 0755)'
    gave violation/absent 1
}

@test "--no-supervise still kills a stray call" {
    gave violation/alone 159
    lacks "$stderr" snug:
}

@test "a violation that races a clean exit gives 159 whenever the kernel killed it" {
    recall race/log
    same "$status" 0
    while read -r process result; do
        [[ $output == *" pid=$process "* ]] && echo "killed $result" || echo "spared $result"
    done <"$RESULTS/race/runs" >outcomes
    same "$(sort -u outcomes)" $'killed 159\nspared 0'
}

@test "check lets a stray call through and lists it, and its trace mends the profile" {
    gave violation/fits 0 "done"
    gave violation/check 159 $'strayed\ndone'
    names_the_stray_call
    gave violation/mended 0 $'strayed\ndone'
}

@test "check applies a profile's errno rules" {
    gave violation/refused 0 EPERM
}

@test "under Yama an ordinary user traces, generates and runs" {
    gave yama/id 0 1000
    gave yama/trace 0 "done"
    same "$(jq -r '.workloads[].backend' "$RESULTS/yama/trace.json")" ptrace
    gave yama/clean 0 "done"
    gave yama/stray 159
    names_the_stray_call
}

@test "where Yama forbids attaching, snug names the setting" {
    gave yama/attach 125
    contains "$stderr" kernel.yama.ptrace_scope
    same "$(<"$RESULTS/yama/attach.server")" 7
}

@test "where Yama forbids all ptrace, run refuses and names --no-supervise, which works" {
    gave yama/forbidden 125
    contains "$stderr" --no-supervise
    gave yama/alone 0 "done"
}

@test "--pid records a process, its threads and its children with ptrace" {
    attached_with ptrace
}

@test "--pid records a process, its threads and its children with eBPF" {
    attached_with ebpf
}

@test "--cgroup tells a container from what starts it, and --container loads" {
    gave cgroup/trace 0
    same "$(jq -c '[.workloads[] | .label, .programs[].path]' "$RESULTS/cgroup/t.json")" '["app","/bin/trace_work"]'
    contains "$(traced_names "$RESULTS/cgroup/t.json")" " getsid "
    lacks "$(traced_names "$RESULTS/cgroup/t.json")" " unshare "
    gave cgroup/client 125
    contains "$(<"$RESULTS/cgroup/client.err")" "no container started"
}

@test "limits get a cgroup of version 2 below snug's own, which is left as it was" {
    recall limits/root
    [[ $status == 0 && $output == /sys/fs/cgroup/snug-*$'\n67108864\n0\n10' ]]
    recall limits/lent
    [[ $status == 0 && $output == /sys/fs/cgroup/lent/snug-*$'\n67108864\n0\n10' ]]
    gave limits/left 0
}

@test "a tree that passes a limit ends, by polling if snug shares its cgroup" {
    local step

    for step in memory files processes shared; do
        gave "limits/$step" 137
        jq -r '"\(.cause) \(.limits[])"' "$RESULTS/limits/$step.json"
    done >causes
    same "$(<causes)" $'memory cgroup\nmemory cgroup\nprocesses cgroup\nmemory polling'
    gave limits/within 0
    gave limits/once 0
    gave limits/timeout 124
}

@test "shell, a denied path and a host rule hold without Landlock's network rules" {
    gave sandbox/works 0 6
    gave sandbox/refuses 0 refused
    gave sandbox/allowed 0 page
    gave sandbox/other 1
    contains "$stderr" "denied a lookup of other.test"
    gave sandbox/traced 125
    contains "$stderr" "is for x86_64 only"
}

@test "both back ends learn the name behind an address" {
    local backend

    for backend in ptrace ebpf; do
        gave "sandbox/$backend" 0 page
        same "$(jq -c '.["x-snug"].hosts' "$RESULTS/sandbox/$backend.gen.out")" '["connect:other.test:8080"]'
    done
}

@test "both back ends record the stages, and run switches at the same point" {
    same "$(serving_marks "$RESULTS/stages/ptrace.json") $(serving_marks "$RESULTS/stages/ebpf.json")" "2 3 2 3"
    gave stages/clean 0
    gave stages/stray 159
    contains "$stderr" "was allowed only at start-up"
    gave stages/own 125
}

@test "a Go server lives under stages" {
    contains "$(<"$RESULTS/stages/go.gen.err")" "only at start-up"
    same "$(sort "$RESULTS/stages/lives" | uniq -c | xargs)" "${LIVES:-3} served 0"
}

@test "Landlock ABI 2 enforces file rules" {
    gave landlock/copy 0
    same "$(<"$RESULTS/landlock/out/file")" text
    gave landlock/read 1
    contains "$stderr" "'/srv/secret': Permission denied"
    gave landlock/write 1
    contains "$stderr" "'elsewhere': Permission denied"
    [[ ! -e $RESULTS/landlock/elsewhere ]]
}

@test "truncation, which Landlock ABI 2 cannot limit, is closed" {
    gave landlock/truncate 0 EACCES
    gave landlock/open 0 EACCES
    same "$(<"$RESULTS/landlock/in/file")" text
    gave landlock/rewrite 0
    same "$(<"$RESULTS/landlock/out/again")" new
}

@test "without a port rule, TCP is closed" {
    gave landlock/socket 0 EPROTONOSUPPORT
}

@test "check refuses what this kernel makes run refuse, and warns where run would not start" {
    gave landlock/check 0 EPROTONOSUPPORT
    contains "$stderr" "snug run refuses TCP sockets before Linux 6.7"
    gave landlock/check_port 0 ok
    contains "$stderr" "snug run would not start: this kernel cannot limit TCP ports (Linux 6.7)"
}

@test "a port rule makes snug refuse, and name what the kernel lacks" {
    gave landlock/port 125
    contains "$stderr" "port.json: this kernel cannot limit TCP ports (Linux 6.7)"
    contains "$stderr" --best-effort
    [[ ! -e $RESULTS/landlock/out/started ]]
}

@test "--best-effort drops the port rule with a warning, and keeps the file rules" {
    gave landlock/effort 1 $'ok\ntext'
    contains "$stderr" "warning: this kernel cannot limit TCP ports (Linux 6.7)"
    contains "$stderr" "'/srv/secret': Permission denied"
}

@test "--ephemeral leaves nothing but the kept directory" {
    gave ephemeral/write 0 $'after\nnew'
    gave ephemeral/system 1
    contains "$stderr" "Read-only file system"
    gave ephemeral/left 1
    cd "$RESULTS/ephemeral"
    same "$(cat work/file kept/file)" $'before\nkept'
    diff mounts.before mounts.after
}

# Overlayfs needs extended attributes for that, which tmpfs has from Linux 6.6.
@test "--ephemeral lets a tool remove an old file, but not an old directory" {
    gave ephemeral/remove 1 empty
    contains "$stderr" "'work/old': Input/output error"
    same "$(<"$RESULTS/ephemeral/work/old/file")" before
}

@test "--ephemeral keeps a signal from the caller's group, which Landlock ABI 2 cannot" {
    gave ephemeral/group 0 own
}

@test "--ephemeral still reports a violation" {
    gave ephemeral/stray 159
    contains "$stderr" "blocked getppid()"
}

@test "AppArmor enforces a generated profile" {
    gave apparmor/load 0
    gave apparmor/copy 0
    same "$(ls "$RESULTS/apparmor/out")" file
    # Unescaped, the traced directory's name would match this one too.
    gave apparmor/read 1
    contains "$stderr" "'/srv/in ab/file': Permission denied"
    gave apparmor/write 1
    contains "$stderr" "/other': Permission denied"
    gave apparmor/network 1
    contains "$stderr" "socket: Permission denied"
}

@test "jq, traced on x86-64 and translated, runs on arm64" {
    contains "$(<"$GUEST/given/translated.err")" "translated from x86_64 to aarch64"
    gave translation/translated 0 '[2,4,6]'
    gave translation/stray 159
    contains "$stderr" "blocked socket(AF_UNIX"
    gave translation/untranslated 125
    contains "$stderr" aarch64
}

@test "translation covers the calls that arm64 lacks, with no margin" {
    contains "$(traced_names "$GUEST/given/chores.trace.json")" " rmdir "
    gave translation/chores 0 "done"
}

@test "a trace from arm64, translated, runs on x86-64" {
    snug gen --arch x86_64 --fit exact -o chores.json "$RESULTS/translation/chores.trace.json"
    run -0 snug run -p chores.json -- "$BATS_FILE_TMPDIR/chores"
    same "$output" "done"
}

@test "traces from both merge into one profile that runs on both" {
    local merged=$RESULTS/translation/both.json

    gave translation/both 0 "done"
    gave translation/both_stray 159
    run -0 snug run -p "$merged" -- "$BATS_FILE_TMPDIR/chores"
    same "$output" "done"
    run -159 snug run -p "$merged" -- run_stray
    snug gen -o here.json "$GUEST/given/chores.trace.json" "$RESULTS/translation/chores.trace.json"
    diff "$merged" here.json
}

@test "scan on the host finds every call that arm64 programs made in the guest" {
    local pair

    for pair in bin/jq:translation/jq bin/chores:translation/chores \
        cases/libc_builds{_static:cases_ptrace/libc_builds_static,_musl:cases_ptrace/libc_builds_musl}; do
        LD_LIBRARY_PATH=$GUEST/lib:$GUEST/lib/aarch64-linux-gnu:$GUEST/lib/aarch64-linux-musl \
            snug scan --format json "$GUEST/${pair%:*}" >scan.json
        same "$(jq -r .architecture scan.json)" aarch64
        same "$pair misses $(jq -c --slurpfile scan scan.json \
            '[.calls[].name] - [$scan[0].reachable[].name] | unique' "$RESULTS/${pair#*:}.trace.json")" \
            "$pair misses []"
        lacks "$(jq -c '[.reachable[].name]' scan.json)" '"swapon"'
    done
}

@test "the tracer's tests pass with sealing, also when it comes after five calls" {
    local tap
    for tap in "$RESULTS"/{,early_}sealing/tap; do
        cat "$tap"
        same "$(grep -c '^ok' "$tap")" "$(sed -n 's/^1\.\.//p' "$tap")"
        (($(grep '^ok' "$tap" | grep -vc '# skip') >= 15))
    done
}
