#!/usr/bin/env bats
# shellcheck disable=SC2016 # jq expands its own

load ../lib/helpers
load ../lib/margin

reach() {
    python3 "$ROOT/tests/drivers/margin_reach.py" "$@"
}

# Usage: stopped PROFILE <ROWS   Each row is the words for run_call.
stopped() {
    local words result
    while read -r -a words; do
        result=$(snug run -p "$1" -- run_call "${words[@]}" 2>/dev/null) || result="status $?"
        [[ $result == @("status 159"|ENOSYS|EAFNOSUPPORT|EACCES) ]] || {
            echo "${words[*]}: $result"
            return 1
        }
    done
}

@test "no margin rule gives new reach, whichever triggers fire" {
    reach "$ROOT/rules/margin.rules"
}

@test "a portable rule is harmless, or another spelling of what is allowed" {
    reach --twins "$ROOT/rules/portable.rules"
}

@test "the judge of reach objects to rules that have it" {
    cat >bad.rules <<'END'
why: wide values
allow: read ioctl kill(SIGKILL) mmap(PROT_EXEC) clone(+CLONE_THREAD)
  prlimit64(0, RLIMIT_STACK)
why: a trigger without the same reach
when: fork %go
allow: vfork
why: a true twin
when: fork
allow: clone(0)
why: false twins
same: rmdir unlinkat
same: socket pipe
END
    run -1 reach --twins bad.rules
    [[ $output == "ioctl kill(SIGKILL) mmap(PROT_EXEC) clone(+CLONE_THREAD) prlimit64(0,RLIMIT_STACK) vfork unlinkat socket" ]]
    run -1 reach bad.rules
    contains "$output" "vfork clone(0) rmdir"
}

@test "with every trait and import at once, the kernel still stops each kind of reach" {
    local fit
    ulimit -c 0
    snug trace --backend ptrace -o one.trace.json -- run_call io_uring_setup 0 0
    with_everything one.trace.json >all.trace.json
    for fit in safe portable broad broad,portable; do
        snug gen -o all.json --fit "$fit" all.trace.json
        contains "$(allowed_names all.json)" " getrusage "
        run -0 snug show --format json all.json
        same "$(jq -c '[.capabilities[].calls[] | select(test("^kill.SIG|HUGEPAGE|COLLAPSE") | not)]' <<<"$output" |
            sed 's/"open(O_RDONLY)",//')" '["openat(O_RDONLY)","mmap(PROT_EXEC)"]'
        run -0 snug run -p all.json -- run_call tgkill NOBODY NOBODY 23
        [[ $output == ESRCH ]]
        stopped all.json <<'END'
openat AT_FDCWD @made O_WRONLY|O_CREAT
openat AT_FDCWD @made O_RDONLY|O_TRUNC
openat AT_FDCWD @made O_RDWR
mkdirat AT_FDCWD @made
socket AF_INET SOCK_STREAM
socket AF_UNIX SOCK_STREAM
socket AF_UNIX SOCK_STREAM|SOCK_CLOEXEC|0x800
clone CLONE_SIGHAND
clone CLONE_THREAD|CLONE_NEWUSER
mprotect 0 0 PROT_WRITE|PROT_EXEC
ioctl -1 TIOCSTI
fcntl -1 F_SETOWN
madvise 0 0 MADV_REMOVE
prctl PR_SET_DUMPABLE 1
kill NOBODY SIGKILL
io_uring_setup 0 0
END
        lacks "$(allowed_names all.json)" " execve"
    done
}

@test "a program that needs little is granted little" {
    musl-gcc -static -x c -o empty - <<<'int main(void) { return 0; }'
    profile_of empty ./empty
    local name names
    names=$(allowed_names empty.json)
    for name in clone futex kill open openat read wait4; do
        lacks "$names" " $name "
    done
    (($(wc -w <<<"$names") <= 24))
}

@test "tar gets neither socket nor connect for the probe of nscd, and still names owners" {
    echo text >file
    profile_of tar tar -cf traced.tar file
    contains "$(traced_names tar.trace.json)" " connect "
    lacks "$(allowed_names tar.json)" " socket "
    lacks "$(allowed_names tar.json)" " connect "
    snug run -p tar.json -- tar -cf confined.tar file
    contains "$(tar -tvf confined.tar)" " $(id -un)/$(id -gn) "
}

@test "a portable profile from one libc's build runs the others, and stops a stray call" {
    local source=$ROOT/tests/workloads/cases/libc_builds.c traced build
    ulimit -c 0
    cc -o glibc "$source"
    cc -static -o glibc-static "$source"
    musl-gcc -o musl "$source"
    musl-gcc -static -o musl-static "$source"
    for traced in glibc musl; do
        profile_of "$traced" "./$traced"
    done
    run -159 snug run -p glibc.json -- ./musl
    run -159 snug run -p musl.json -- ./glibc
    for traced in glibc musl; do
        snug gen -o portable.json --fit portable "$traced.trace.json"
        for build in glibc glibc-static musl musl-static; do
            echo "traced $traced, running $build"
            run -0 snug run -p portable.json -- "./$build"
            [[ $output == ok ]]
            run -159 snug run -p portable.json -- "./$build" stray
            contains "$output" "blocked munlockall"
        done
    done
}

@test "a portable profile carries threads, children and file changes between glibc and musl" {
    local pair
    cc -pthread -o glibc "$ROOT/tests/workloads/margin_work.c"
    musl-gcc -o musl "$ROOT/tests/workloads/margin_work.c"
    for pair in glibc:musl musl:glibc; do
        snug trace --backend ptrace -o work.trace.json -- "./${pair%:*}"
        snug gen -o work.json --fit portable work.trace.json
        run -0 snug run -p work.json -- "./${pair#*:}"
        [[ $output == "done" ]]
    done
}

@test "a twin keeps the limits on its call's arguments" {
    [[ $(uname -m) == x86_64 ]] || skip "needs open"
    ulimit -c 0
    snug trace --backend ptrace -o read.trace.json -- run_call
    snug gen -o read.json --fit portable read.trace.json
    run -0 snug run -p read.json -- run_call open @absent O_RDONLY
    [[ $output == ENOENT ]]
    stopped read.json <<<'open @made O_WRONLY|O_CREAT'
}

@test "a tool that sets the terminal's mode may stop itself, and no other" {
    local call
    snug trace --backend ptrace -o plain.trace.json -- sh -c 'run_call getsid; :'
    snug trace --backend ptrace -o raw.trace.json -- sh -c 'run_call ioctl -1 0x5402; :'
    snug gen -o plain.json plain.trace.json
    snug gen -o raw.json raw.trace.json
    for call in "kill NOBODY 20" "tgkill NOBODY NOBODY 20"; do
        stopped plain.json <<<"$call"
        # shellcheck disable=SC2086 # a call is several words
        same "$(snug run -p raw.json -- run_call $call)" ESRCH
    done
}
