#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154 # inner shells expand; run sets $stderr

load ../lib/helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    profile_of stray run_stray
    profile_of call run_call
    export STRAY=$PWD/stray.json CALL=$PWD/call.json
    ulimit -c 0
}

teardown() {
    if [[ -s sleeper ]] && ! has_ended "$(<sleeper)"; then
        kill -KILL "$(<sleeper)"
    fi
}

has_ended() {
    [[ $(ps -o stat= -p "$1") != [^Z]* ]]
}

# Usage: all_but ACTION SYSCALL...   Prints a profile that allows all else.
all_but() {
    jq -n --arg action "SCMP_ACT_$1" '{defaultAction: "SCMP_ACT_ALLOW",
        syscalls: [{names: $ARGS.positional, action: $action}]}' --args "${@:2}"
}

# Usage: refused PROFILE PART...   The message holds the file and each part.
refused() {
    local profile=$1 mode part
    shift
    for mode in --report=/dev/null --no-supervise; do
        run -125 --separate-stderr snug run -p "$profile" "$mode" -- run_call mkdirat AT_FDCWD @started 0700
        [[ -z $output && ! -e started ]]
        for part in "$profile" "$@"; do
            contains "$stderr" "$part"
        done
    done
}

# Usage: without SYSCALL COMMAND...   The call fails, as in a strict container.
without() {
    all_but ERRNO "$1" >outer.json
    # The leak checker needs ptrace itself.
    ASAN_OPTIONS=detect_leaks=0 snug run --no-supervise -p outer.json -- "${@:2}"
}

line_of() {
    grep -nF "$1" "$ROOT/tests/workloads/run_stray.c" | cut -d: -f1
}

@test "a clean run keeps the command's streams and status, and adds nothing" {
    all_but KILL_PROCESS mkdirat >profile.json
    run -7 --separate-stderr snug run -p profile.json -- sh -c 'cat; echo err >&2; exit 7' <<<in
    [[ $output == in && $stderr == err ]]
}

@test "a violation names the call, the reason and the place" {
    run -159 --separate-stderr snug run -p "$STRAY" -- run_stray inet
    [[ -z $output ]]
    ((${#stderr_lines[@]} == 5))
    [[ ${stderr_lines[0]} == "snug: blocked socket(AF_INET, SOCK_STREAM, 0) in run_stray (pid "[1-9]*")" ]]
    [[ ${stderr_lines[1]} == "  the profile allows socket only for AF_UNIX" ]]
    [[ ${stderr_lines[2]} == "  at phone_home (run_stray.c:$(line_of AF_INET)), main (run_stray.c:$(line_of 'phone_home();'))" ]]
    contains "${stderr_lines[4]}" "snug check -p $STRAY -o new.trace.json -- ..."
}

@test "a blocked call shows its path, and the report keeps its address" {
    all_but KILL_PROCESS mkdirat >profile.json
    run -159 snug run -p profile.json --report report.json -- run_call mkdirat AT_FDCWD '@my dir/é' 0700
    contains "${lines[0]}" 'blocked mkdirat(AT_FDCWD, "my dir/é", 0700) in'
    jq -e '.violations[0].call | .text == "mkdirat(AT_FDCWD, \"my dir/é\", 0700)"
        and .args[1].text == "\"my dir/é\"" and .args[1].value > 4096' report.json
}

@test "a path is escaped and cut short, and one that cannot be read stays an address" {
    all_but KILL_PROCESS mkdirat >profile.json
    run -159 snug run -p profile.json -- run_call mkdirat AT_FDCWD $'@a"\\\n\e[2J\xff' 0700
    contains "${lines[0]}" '(AT_FDCWD, "a\x22\x5c\x0a\x1b[2J\xff", 0700)'
    run -159 snug run -p profile.json -- run_call mkdirat AT_FDCWD "@$(printf %0256d 0)" 0700
    [[ ${lines[0]} =~ \"0{256}\",\ 0700 ]]
    run -159 snug run -p profile.json -- run_call mkdirat AT_FDCWD "@$(printf %05000d 0)" 0700
    [[ ${lines[0]} =~ \"0{256}\"\.\.\.,\ 0700 ]]
    run -159 snug run -p profile.json -- run_call mkdirat AT_FDCWD 16 0700
    contains "${lines[0]}" '(AT_FDCWD, 0x10, 0700)'
}

@test "a program built with clang gives its file and line too" {
    clang -g -O1 -o built "$ROOT/tests/workloads/run_stray.c"
    run -159 snug run -p "$STRAY" -- ./built inet
    contains "$output" "at phone_home (run_stray.c:$(line_of AF_INET))"
}

@test "a stripped program gives a module and an offset that addr2line resolves" {
    strip -o bare "$PROGRAMS/run_stray"
    run -159 snug run -p "$STRAY" -- ./bare inet
    [[ $output =~ at\ bare\+(0x[0-9a-f]+) ]]
    run -0 addr2line -f -e "$PROGRAMS/run_stray" "${BASH_REMATCH[1]}"
    [[ ${lines[0]} == phone_home ]]
    contains "${lines[1]}" "run_stray.c:$(line_of AF_INET)"
}

@test "an i386 call is killed and named as such, though its number is allowed" {
    [[ $(run_call i386 20) == ok ]] || skip "the kernel runs no i386 calls"
    profile_of writev run_call 20 -1
    run -0 snug run -p writev.json -- run_call 20 -1
    run -159 snug run -p writev.json --report report.json -- run_call i386 20
    contains "${lines[0]}" getpid
    contains "${lines[0]}" i386
    lacks "${lines[*]:0:2}" writev
    jq -e '.violations[0].call | [.abi, .name, .number] == ["i386", "getpid", 20]' report.json
}

@test "a blocked call never executes" {
    run -159 snug run -p "$CALL" -- run_call mkdirat AT_FDCWD @made 0700
    [[ ! -e made ]]
    run -0 run_call mkdirat AT_FDCWD @made 0700
    [[ -d made ]]
}

@test "a grandchild's violation ends the whole tree before any parent goes on" {
    all_but KILL_PROCESS mkdirat >profile.json
    mkfifo ready
    cat >tree.sh <<'END'
setsid sh -c 'trap "" TERM HUP; echo $$ >sleeper; echo >ready; exec sleep 600' >/dev/null 2>&1 3>&- &
read -r _ <ready
sh -c 'run_call mkdirat AT_FDCWD @made 0700; : >parent-went-on'
: >root-went-on
END
    run -159 snug run -p profile.json -- sh tree.sh
    contains "$output" "blocked mkdirat("
    has_ended "$(<sleeper)"
    rm sleeper
    [[ ! -e made && ! -e parent-went-on && ! -e root-went-on ]]
}

@test "a violation puts the terminal back before it is reported" {
    all_but KILL_PROCESS mkdirat >profile.json
    local flags
    # With -m the tool hands the foreground to a job of its own.
    for flags in -c -mc; do
        TERM=xterm run -159 run_terminal snug run -p profile.json -- \
            sh "$flags" 'stty raw -echo; run_call mkdirat AT_FDCWD @made 0700; :'
        [[ ${lines[0]} == *$'\e[?1049l\e[?25hsnug: blocked '*$'\r' && ${lines[-1]} == kept* ]]
    done
}

@test "the terminal is left alone unless snug ended a tool that changed it in the foreground" {
    all_but KILL_PROCESS mkdirat >profile.json
    run -0 run_terminal snug run -p profile.json -- stty -echo
    [[ $output == changed* ]]
    run -159 run_terminal snug run -p profile.json -- run_call mkdirat AT_FDCWD @made 0700
    lacks "$output" $'\e'
    run -159 run_terminal -b snug run -p profile.json -- sh -c 'stty -echo; run_call mkdirat AT_FDCWD @made 0700'
    [[ ${lines[-1]} == changed* ]]
    # A pager changes the mode, which the profile would let the tool do too.
    mkfifo paging
    run -0 run_terminal sh -c '"$@" | { read -r _; stty -echo </dev/tty; echo >paging; cat; }' sh \
        snug run -p profile.json -- sh -c 'echo; read -r _ <paging; run_call mkdirat AT_FDCWD @made 0700'
    contains "$output" "blocked mkdirat("
    [[ ${lines[-1]} == changed* ]]
}

@test "a violation after the command has exited with 0 still gives 159" {
    all_but KILL_PROCESS mkdirat >profile.json
    run -159 snug run -p profile.json -- sh -c \
        '(while [ -e /proc/$$ ]; do sleep 0.01; done; run_call mkdirat AT_FDCWD @made 0700) &'
    [[ ! -e made ]]
}

@test "a tool that never called exec is not granted it" {
    profile_of shell sh -c :
    run -159 snug run -p shell.json -- sh -c 'exec /bin/sh -c "echo ran"'
    contains "${lines[0]}" "blocked execve("
}

@test "what only the container runtime needs is not allowed" {
    snug gen --fit exact -o profile.json "$BATS_FILE_TMPDIR/call.trace.json"
    jq -e 'any(.syscalls[]; .["x-origin"] == "runtime" and any(.names[]; . == "getppid"))' profile.json
    run -159 snug run -p profile.json -- run_call getppid
}

@test "--report describes a clean run" {
    run -0 snug run -p "$STRAY" --report report.json -- run_stray
    jq -e '[.result, .status, .signal, .error, .violations] == ["exited", 0, null, null, []]' report.json
}

@test "--report does not take a command's own 159 for a violation" {
    all_but KILL_PROCESS mkdirat >profile.json
    run -159 snug run -p profile.json --report report.json -- sh -c 'exit 159'
    [[ -z $output ]]
    jq -e '[.result, .status, .violations] == ["exited", 159, []]' report.json
}

@test "--report says what the message says" {
    run -159 snug run -p "$STRAY" --report report.json -- run_stray inet
    jq -e '[.result, .status, (.violations | length)] == ["violation", 159, 1]' report.json
    jq '.violations[0]' report.json >violation.json
    jq -e '.call | [.name, .text, [.args[].value]]
        == ["socket", "socket(AF_INET, SOCK_STREAM, 0)", [2, 1, 0]]' violation.json
    jq -e '.reason == "the profile allows socket only for AF_UNIX"' violation.json
    jq -e --arg path "$(realpath "$PROGRAMS/run_stray")" '.program == $path' violation.json
    jq -e --argjson line "$(line_of AF_INET)" 'any(.stack[];
        .function == "phone_home" and .line == $line and (.file | endswith("run_stray.c")))' violation.json
    contains "$output" "(pid $(jq .pid violation.json))"
}

@test "--report replaces an earlier report when the run fails" {
    echo stale >report.json
    run -125 snug run -p missing.json --report report.json -- run_stray
    jq -e '[.result, .status, .violations] == ["failed", 125, []] and (.error | contains("missing.json"))' report.json
    run -127 snug run -p "$STRAY" --report report.json -- ./absent
    jq -e '[.result, .status] == ["failed", 127] and (.error | contains("absent"))' report.json
}

@test "a report that cannot be written keeps the command from starting" {
    run -125 --separate-stderr snug run -p "$STRAY" --report absent/report.json -- run_stray
    [[ -z $output ]]
    contains "$stderr" absent/report.json
}

@test "--report never overwrites the profile" {
    cp "$STRAY" profile.json
    run -125 snug run -p profile.json --report ./profile.json -- run_stray
    cmp "$STRAY" profile.json
}

@test "a missing, empty or contentless profile is refused" {
    refused missing.json "No such file"
    : >blank.json
    refused blank.json empty
    echo '{}' >object.json
    refused object.json defaultAction
    echo null >null.json
    refused null.json
    mkdir folder.json
    refused folder.json directory
}

@test "malformed JSON is refused with its line" {
    printf '{\n"defaultAction": "SCMP_ACT_ALLOW",\n"syscalls": [}\n' >syntax.json
    refused syntax.json syntax.json:3:
    printf '{"defaultAction": "SCMP_ACT_ALLOW"}\nmore\n' >trailing.json
    refused trailing.json trailing.json:2:
    head -n 10 "$CALL" >cut.json
    refused cut.json cut.json:1
}

@test "a profile for another architecture is refused" {
    local other=AARCH64
    [[ $HOSTTYPE == x86_64 ]] || other=X86_64
    jq --arg other "SCMP_ARCH_$other" '.architectures = [$other]' "$CALL" >foreign.json
    refused foreign.json "$HOSTTYPE"
}

@test "a profile that is not understood is refused with the place" {
    jq '.defaultAction = "SCMP_ACT_PERMIT"' "$CALL" >bad.json
    refused bad.json defaultAction SCMP_ACT_PERMIT
    jq '.syscalls[1].action = "SCMP_ACT_PERMIT"' "$CALL" >bad.json
    refused bad.json 'syscalls[1].action' SCMP_ACT_PERMIT
    jq '.syscalls[1].args = [{index: 0, op: "SCMP_CMP_NEAR", value: 0}]' "$CALL" >bad.json
    refused bad.json 'syscalls[1].args[0].op' SCMP_CMP_NEAR
    jq '.syscalls[1].args = [{index: 6, op: "SCMP_CMP_EQ", value: 0}]' "$CALL" >bad.json
    refused bad.json 'syscalls[1].args[0].index'
    jq '.["x-snug"].version = 999' "$CALL" >bad.json
    refused bad.json x-snug version
    cp "$BATS_FILE_TMPDIR/call.trace.json" wrong.json
    refused wrong.json trace
}

@test "a command that cannot run gives 126 or 127, even if the profile forbids write" {
    local mode
    echo '{"defaultAction": "SCMP_ACT_KILL_PROCESS",
        "syscalls": [{"names": ["read"], "action": "SCMP_ACT_ALLOW"}]}' >profile.json
    : >plain
    for mode in --report=/dev/null --no-supervise; do
        run -127 snug run -p profile.json "$mode" -- no-such-command
        contains "$output" "no-such-command: command not found"
        run -127 snug run -p profile.json "$mode" -- ./absent
        contains "$output" "./absent: No such file"
        run -126 snug run -p profile.json "$mode" -- ./plain
        contains "$output" "./plain: Permission denied"
    done
}

@test "a fork that fails with EPERM is not blamed on ptrace" {
    run -125 without clone snug run -p "$STRAY" -- run_stray
    same "$output" "snug: cannot start a process: Operation not permitted"
}

@test "where no filter can be loaded, the command does not start" {
    local mode
    for mode in --report=/dev/null --no-supervise; do
        run -125 --separate-stderr without seccomp snug run -p "$STRAY" "$mode" -- run_stray
        [[ -z $output ]]
        contains "$stderr" seccomp
    done
}

@test "the tool gets its caller's descriptors and none of snug's" {
    all_but KILL_PROCESS mkdirat >profile.json
    ls /proc/self/fd >expected 9</dev/null
    snug run -p profile.json --report report.json -- ls /proc/self/fd >got 9</dev/null
    diff expected got
}

@test "the tool cannot open the memory of snug or of snug's other children" {
    all_but KILL_PROCESS mkdirat >profile.json
    cat >probe.sh <<'END'
for pid in $PPID $(pgrep -P $PPID | grep -vx $$); do
    echo $(run_call openat AT_FDCWD @/proc/$pid/mem O_RDONLY) \
        $(run_call openat AT_FDCWD @/proc/$pid/mem O_WRONLY)
done
END
    run -0 snug run -p profile.json -- run_call openat AT_FDCWD @/proc/self/mem O_RDWR
    [[ $output == ok ]]
    run -0 snug run -p profile.json -- sh probe.sh
    [[ $(sort -u <<<"$output") == "EACCES EACCES" ]]
}

@test "a violation that races a clean exit gives 159 whenever the kernel killed it" {
    # With no symbols to read, each violation is explained quickly.
    cc -D_GNU_SOURCE -O1 -static -s -pthread -o race "$ROOT/tests/workloads/run_race.c"
    run -0 python3 "$ROOT/tests/drivers/run_race.py" 1 ./race
    [[ $output != *" 77"* ]] || skip "the kernel has no syscall user dispatch"
    all_but KILL_PROCESS getppid >profile.json
    run -0 python3 "$ROOT/tests/drivers/run_race.py" 1000 snug run -p profile.json -- ./race
    echo "# $output" >&3
    jq -e 'keys == ["killed 159", "spared 0"] and all(.[]; . >= 100)' <<<"$output"
}

@test "the tool loses CAP_SYS_PTRACE, with or without a supervisor" {
    need_root
    local option bit=$((1 << 19)) read_set=(sed -n 's/^CapPrm:\t/0x/p' /proc/self/status)
    echo '{"defaultAction": "SCMP_ACT_ALLOW"}' >open.json
    (($("${read_set[@]}") & bit))
    for option in --best-effort --no-supervise; do
        run -0 snug run -p open.json "$option" -- "${read_set[@]}"
        ((output != 0 && !(output & bit)))
    done
}
