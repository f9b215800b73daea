#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154 # jq expands its own; run sets $stderr

load ../lib/helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    record plain
    record unix socket AF_UNIX SOCK_STREAM 0
    record inet socket AF_INET SOCK_DGRAM 0
    record wide clone CLONE_THREAD
    record wide socket AF_UNIX 'SOCK_STREAM|SOCK_CLOEXEC' 0
    record wide setsockopt -1 IPPROTO_TCP TCP_NODELAY
    record wide prlimit64 0 RLIMIT_NOFILE 1 0
    record wide prlimit64 NOBODY RLIMIT_CORE 0 0
    record wide openat -1 0 'O_RDWR|O_TMPFILE'
    record wide ioctl -1 -0x7ffbabd0
    record wide ioctl -1 0x12345678
    record wide personality -1
    record wide io_uring_setup 0 0
    export TRACES=$PWD
    ulimit -c 0
}

setup() {
    cd "$BATS_TEST_TMPDIR" && cp "$TRACES"/*.trace .
}

# Usage: record NAME WORD...   Adds a workload of run_call to NAME.trace.
record() {
    snug trace --backend ptrace --append --label "${2:-nothing}" -o "$1.trace" -- run_call "${@:2}"
}

# Usage: names_from ORIGIN_PATTERN PROFILE   The allowed names, a line each.
names_from() {
    jq -r --arg origin "$1" '[(.syscalls + .["x-snug"].syscalls)[]
        | select(.action == "SCMP_ACT_ALLOW" and (.["x-origin"] | test($origin)))
        | .names[]] | unique[]' "$2"
}

count_from() {
    names_from "$@" | wc -l
}

# Usage: runtime_rules OPTION...   What is allowed for the runtime, a line each.
runtime_rules() {
    snug gen "$@" plain.trace | jq -c '.syscalls[]
        | select(.action == "SCMP_ACT_ALLOW" and .["x-origin"] == "runtime")
        | .names[] as $name | [$name, .args]' | sort
}

# Usage: is_smaller FILE FILE   The first holds some of the second's lines.
is_smaller() {
    [[ -s $1 && -z $(comm -23 "$1" "$2") && -n $(comm -13 "$1" "$2") ]]
}

# Usage: refused TRACE PART...   The message holds the file and each part.
refused() {
    local part
    run -2 --separate-stderr snug gen plain.trace "$1"
    [[ -z $output ]]
    for part; do
        contains "$stderr" "$part"
    done
}

# Usage: edit FILTER TRACE   jq before 1.7 rounds 64-bit masks, so drop those.
edit() {
    jq "del(.calls[].args[]? | select(.mask > 4294967295)) | $1" "$2"
}

# Usage: build_confined GEN_ARGUMENT...   Makes ./confined from run_call.
build_confined() {
    local compiler
    snug gen --format c -o filter.c "$@"
    for compiler in clang gcc; do
        "$compiler" -Wall -Wextra -Werror -O2 -c filter.c
    done
    cc -D_GNU_SOURCE -o confined "$ROOT/tests/workloads/run_call.c" filter.o -lseccomp
}

@test "gen counts each allowed syscall once, by origin" {
    run -0 snug gen -o profile.json wide.trace
    local observed own all
    observed=$(count_from observed profile.json)
    own=$(count_from 'observed|margin' profile.json)
    all=$(count_from . profile.json)
    ((0 < observed && observed < own && own < all))
    contains "$output" "allows $all syscalls: $observed observed, $((own - observed)) margin, $((all - own)) runtime"
}

@test "--fit exact --runtime none is just what was seen" {
    run -0 snug gen --fit exact --runtime none -o profile.json unix.trace
    contains "$output" "allows $(traced_names unix.trace | wc -w) syscalls"
    jq -S '[.calls[] | [.name, [.args[]? | [.index, .mask, .value]]]] | unique' unix.trace >seen
    jq -S '[(.syscalls + .["x-snug"].syscalls)[] | .names[] as $name | [$name, [.args[]?
        | if .op == "SCMP_CMP_EQ" then [.index, null, .value]
          else [.index, .value, .valueTwo // 0] end]]] | sort' profile.json >allowed
    diff seen allowed
    jq -e 'all(.syscalls[]; .action == "SCMP_ACT_ALLOW" and .["x-origin"] == "observed")' profile.json
    run -0 snug run -p profile.json -- run_call socket AF_UNIX SOCK_STREAM 0
}

@test "--assume-no-new-privileges and --runtime shrink the runtime's share" {
    runtime_rules >any
    runtime_rules --assume-no-new-privileges >assumed
    runtime_rules --runtime runc >only-runc
    runtime_rules --runtime crun >only-crun
    is_smaller assumed any
    is_smaller only-runc any
    is_smaller only-crun any
    grep -q '"setuid"' any
    run -1 grep -E '"(setuid|setresuid|capset)"' assumed
    [[ -z $(runtime_rules --runtime none) ]]
}

@test "the runtime's calls are limited by argument too" {
    runtime_rules >any
    grep -q '^\["prctl",\[' any
    run -1 grep -E '^\["(prctl|fcntl|ioctl|openat|futex|mmap|clone|tgkill)",(null|\[\])' any
}

@test "the same input gives the same bytes, wherever they are written" {
    local format
    mkdir elsewhere
    cp wide.trace elsewhere/renamed
    for format in docker c; do
        snug gen --format "$format" -o first wide.trace
        (cd elsewhere && TZ=Asia/Tokyo snug gen --format "$format" renamed) >second
        cmp first second
    done
}

@test "tracing the same job again gives the same profile" {
    record again socket AF_UNIX SOCK_STREAM 0
    snug gen -o first unix.trace
    snug gen -o second again.trace
    cmp first second
}

@test "several traces give their union, in any order and however they were collected" {
    snug gen -o both.json unix.trace inet.trace
    run -0 snug run -p both.json -- run_call socket AF_UNIX SOCK_STREAM 0
    run -0 snug run -p both.json -- run_call socket AF_INET SOCK_DGRAM 0
    run -159 snug run -p both.json -- run_call socket AF_INET SOCK_STREAM 0
    snug gen -o other.json inet.trace unix.trace inet.trace
    cmp both.json other.json
    record unix socket AF_INET SOCK_DGRAM 0
    snug gen -o appended.json unix.trace
    cmp both.json appended.json
}

@test "profiles keep to the subset that every engine reads alike" {
    local fit runtime
    record odd 9999
    record odd -1
    for fit in exact safe portable; do
        for runtime in any none; do
            snug gen --fit "$fit" --runtime "$runtime" -o "$fit-$runtime.json" wide.trace odd.trace
            snug gen --fit "$fit" --runtime "$runtime" -o "$fit-$runtime-plain.json" plain.trace
        done
    done
    run -0 python3 "$ROOT/tests/drivers/gen_subset.py" ./*.json
    [[ -z $output ]]
}

@test "an ordinary trace draws no warning" {
    record inet personality -1
    record inet clone CLONE_THREAD
    run -0 snug gen -o profile.json inet.trace
    lacks "$output" warning
    lacks "$output" Docker
}

@test "gen warns where a workload needed more than Docker's default allows" {
    local call
    while read -ra call; do
        rm -f loose.trace
        record loose "${call[@]:1}"
        run -0 --separate-stderr snug gen loose.trace
        [[ $stderr == *warning*Docker*"${call[0]}"*"workload ${call[1]}"* ]]
        jq -e .defaultAction <<<"$output"
    done <<'END'
CLONE_NEWUSER     unshare CLONE_NEWUSER|1
CLONE_NEWNET      clone CLONE_SIGHAND|CLONE_NEWNET
setns             setns -1 0
AF_ALG            socket AF_ALG SOCK_RAW 0
ADDR_NO_RANDOMIZE personality ADDR_NO_RANDOMIZE
END
}

@test "io_uring draws a warning, and ENOSYS in place of a grant" {
    run -0 snug gen -o profile.json wide.trace
    [[ $output == *warning*io_uring*ENOSYS* ]]
    lacks "$(names_from . profile.json)" io_uring
    run -0 snug run -p profile.json -- run_call io_uring_setup 0 0
    [[ $output == ENOSYS ]]
}

@test "an incomplete trace is refused with its workload and the reason" {
    edit '.workloads[1].incomplete = ["events were lost"]' wide.trace >bad
    refused bad incomplete socket "events were lost"
}

@test "a file that is no trace is refused" {
    refused absent "No such file"
    : >blank
    refused blank empty
    echo '[]' >list
    refused list
    printf '{\n"format": "snug-trace",\n"version" 1}\n' >syntax
    refused syntax syntax:3:
    head -n 20 plain.trace >short
    refused short short:2
}

@test "a malformed trace is refused with the place" {
    local place change
    while read -r place change; do
        edit "$change" plain.trace >spoiled
        refused spoiled "$place"
    done <<'END'
version                .version = 999
architecture           .architecture = "vax"
calls                  del(.calls)
workload               .workloads = []
calls[2].number        .calls[2].number = "12"
calls[2].name          .calls[2].name = "reboot"
calls[2].workloads[0]  .calls[2].workloads = [1]
calls[2].args[0].index .calls[2].args = [{index: 6, mask: 1, value: 1}]
calls[2].args[0]       .calls[2].args = [{index: 0, mask: 1, value: 2}]
END
}

@test "-o leaves an existing file alone when gen fails" {
    mkdir out
    echo precious >out/profile
    echo '{' >broken
    run -2 snug gen -o out/profile plain.trace broken
    run -2 snug gen -o out/profile --fit snugly plain.trace
    run -2 snug gen -o out/new broken
    [[ $(<out/profile) == precious && $(ls -A out) == profile ]]
}

@test "-o leaves an existing file alone when the write fails part way" {
    mkdir out
    echo precious >out/profile
    run -2 bash -c 'trap "" XFSZ; ulimit -f 4; exec snug gen -o out/profile plain.trace'
    contains "$output" out/profile
    [[ $(<out/profile) == precious && $(ls -A out) == profile ]]
}

@test "-o never overwrites a trace that gen is reading" {
    ln -s plain.trace link
    run -2 snug gen -o link unix.trace plain.trace
    cmp plain.trace "$TRACES/plain.trace"
}

@test "output that cannot be written is a failure" {
    run -2 sh -c 'snug gen plain.trace >/dev/full'
    contains "$output" "No space"
}

@test "the C form compiles clean, and works first thing in main" {
    build_confined wide.trace
    run -0 ./confined setsockopt -1 IPPROTO_TCP TCP_NODELAY
    [[ $output == EBADF ]]
    run -0 ./confined io_uring_setup 0 0
    [[ $output == ENOSYS ]]
    run -159 ./confined mkdirat AT_FDCWD @made 0700
    [[ ! -e made ]]
}

@test "the C form has a rule a line, with its constants by name and its reason" {
    snug gen --format c -o filter.c inet.trace
    grep -E 'socket.*AF_INET.*SOCK_DGRAM.*/\* observed: a workload made this call \*/$' filter.c
    run -1 grep -F '/* runtime' filter.c
}

@test "the C form takes calls that libseccomp cannot name" {
    local call
    for call in -1 9999 mseal; do
        record odd "$call"
    done
    build_confined --fit exact odd.trace
    for call in -1 9999 mseal; do
        run -0 ./confined "$call"
        [[ $output == "$(run_call "$call")" ]]
    done
    run -159 ./confined getsid 0
}

@test "the C form allows i386 calls only if a workload made one" {
    [[ $(run_call i386 20) == ok ]] || skip "the kernel runs no i386 calls"
    local getpid=20 getsid=147
    build_confined plain.trace
    run -159 ./confined i386 "$getpid"
    record odd i386 "$getpid"
    record odd -1
    record odd 9999
    record odd mseal
    build_confined odd.trace wide.trace
    run -0 ./confined i386 "$getpid"
    [[ $output == ok ]]
    run -159 ./confined i386 "$getsid"
}

@test "the C form and snug run both give ENOSYS for a number that no call has" {
    local number
    build_confined plain.trace
    snug gen -o profile.json plain.trace
    for number in 400 511; do
        run -0 snug run -p profile.json -- run_call "$number"
        [[ $output == ENOSYS ]]
        run -0 ./confined "$number"
        [[ $output == ENOSYS ]]
    done
}

@test "the C form works in a launcher with SNUG_ALLOW_EXEC, and grants no exec without it" {
    snug gen --fit exact --format c -o filter.c unix.trace
    cc -o launcher "$ROOT/tests/workloads/embedded/gen_launcher.c" filter.c -lseccomp
    local allow_exec
    allow_exec=$(sed -n 's/^#define SNUG_ALLOW_EXEC //p' filter.c)
    run -0 ./launcher "$allow_exec" "$PROGRAMS/run_call" socket AF_UNIX SOCK_STREAM 0
    [[ $output == ok ]]
    run -159 ./launcher "$allow_exec" "$PROGRAMS/run_call" socket AF_INET SOCK_STREAM 0
    run -159 ./launcher 0 "$PROGRAMS/run_call"
    run -3 ./launcher 0x8000 "$PROGRAMS/run_call"
    [[ $output == "not installed: -22" ]]
}

@test "the C form returns an error where the kernel refuses the filter" {
    snug gen --format c -o filter.c plain.trace
    cc -o launcher "$ROOT/tests/workloads/embedded/gen_launcher.c" filter.c -lseccomp
    echo '{"defaultAction": "SCMP_ACT_ALLOW",
        "syscalls": [{"names": ["seccomp", "prctl"], "action": "SCMP_ACT_ERRNO"}]}' >outer.json
    run -3 snug run -p outer.json -- ./launcher 1 "$PROGRAMS/run_call"
    [[ $output == "not installed: -"[1-9]* ]]
}
