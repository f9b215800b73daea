#!/usr/bin/env bats
# The margin by kind: imports, each reach, and whole behaviours.
# shellcheck disable=SC2154 # run sets $stderr

load ../lib/helpers
load ../lib/margin

ASKS='struct rusage use; if (later) return getrusage(RUSAGE_SELF, &use) ? 1 : 7;'

# A library that is loaded late, and asks about the machine only if it is told to.
build_plugin() {
    cc -shared -fPIC -x c -o plugin.so - <<<'#include <sys/utsname.h>
        int ask(int later) { struct utsname name; return later && !uname(&name) ? 7 : 0; }'
    build host <<<'return ((int (*)(int))dlsym(dlopen("./plugin.so", RTLD_NOW), "ask"))(later);'
}

@test "a harmless call is granted if the program imports it, and not otherwise" {
    local compiler
    for compiler in cc "cc -static" musl-gcc "musl-gcc -static"; do
        # shellcheck disable=SC2086 # a compiler with its options
        build asks $compiler <<<"$ASKS"
        later asks 7
        lacks "$(allowed_names asks.json)" " getsid "
    done
}

@test "a library that is loaded late counts, with ptrace" {
    build_plugin
    later host 7
}

@test "a library that is loaded late counts, with eBPF" {
    need_ebpf
    build_plugin
    BACKEND=ebpf later host 7
}

@test "a library of a program outside --only does not count" {
    local backend
    build_plugin
    for backend in ptrace auto; do
        snug trace --backend "$backend" --only run_call -o t.json -- sh -c './host; run_call'
        jq -e '.importsWhole and (.imports | index("uname") | not)' t.json
    done
}

@test "the libraries of a process that was running count" {
    local backend sleeper
    need_ebpf
    python3 -c 'import sqlite3, time
open("up", "w")
while True: time.sleep(0.01)' 3>&- &
    sleeper=$!
    wait_until test -e up
    for backend in ptrace ebpf; do
        snug trace --backend "$backend" --pid "$sleeper" --duration 0.2 -o "$backend.json" || true
    done
    kill "$sleeper"
    snug trace --backend ptrace -o started.json -- python3 -c 'import sqlite3'
    same "$(jq -c .imports ptrace.json)" "$(jq -c .imports started.json)"
    same "$(jq -c .imports ebpf.json)" "$(jq -c .imports started.json)"
}

@test "a trace without imports gets libc's own calls, also beside one that has them" {
    build asks <<<"$ASKS"
    profile_of asks ./asks
    lacks "$(allowed_names asks.json)" " gettimeofday "
    jq 'del(.imports, .importsWhole) | .version = 1' asks.trace.json >old.json
    snug gen -o p.json old.json
    contains "$(allowed_names p.json)" " gettimeofday "
    lacks "$(allowed_names p.json)" " getrusage "
    snug trace --append --backend ptrace -o old.json -- ./asks
    snug gen -o p.json old.json
    contains "$(allowed_names p.json)" " gettimeofday "
    contains "$(allowed_names p.json)" " getrusage "
}

@test "an optional call fails with the errno that its callers expect" {
    build hints <<<'if (!later) return 0;
        if (!madvise(0, 0, MADV_WILLNEED) || errno != EINVAL) return 1;
        if (posix_fadvise(0, 0, 0, POSIX_FADV_SEQUENTIAL) != ENOSYS) return 2;
        if (sendfile(1, 0, 0, 1) != -1 || errno != EINVAL) return 3;'
    later hints 0
    run -0 snug check -p hints.json -- ./hints later
    contains "$output" "sendfile failed, as it would under snug run"
    contains "$output" "fadvise64 failed, as it would under snug run"
    later hints 159 --fit exact
}

@test "broad completes making files, and gives that to no reader" {
    local more='if (later) return mkdir("d", 0700) || rename("d", "e") || rmdir("e") || unlink("f");'
    build maker <<<'close(open("f", O_WRONLY | O_CREAT, 0600));'"$more"
    later maker 159
    later maker 0 --fit broad
    build reader <<<"$more"
    later reader 159 --fit broad
    [[ ! -e d ]]
}

@test "broad lets a parent send any signal, but execute nothing" {
    build parent <<<'pid_t child = fork(); if (!child) { if (later) pause(); _exit(0); }
        if (later) kill(child, SIGUSR1);
        wait(0); if (argc > 2) execl("/bin/true", "true", NULL);'
    later parent 159
    later parent 0 --fit broad
    run -159 snug run -p parent.json -- ./parent later still
}

@test "broad combines with portable, works on a stored profile, and exact with neither" {
    profile_of maker sh -c 'echo >made'
    snug gen -o both.json --fit broad,portable maker.trace.json
    snug gen --fit portable --fit broad maker.trace.json | cmp - both.json
    same "$(snug run -p both.json -- run_call openat AT_FDCWD @made O_RDWR)" ok
    contains "$(allowed_names both.json)" " uname "
    run -0 snug gen -o stored.json --fit broad maker.json
    contains "$output" "do not say what every program imports"
    contains "$(allowed_names stored.json)" " mkdirat "
    snug gen stored.json | cmp - stored.json
    run -2 snug gen --fit exact,broad maker.trace.json
    contains "$output" "only broad and portable combine"
    run -2 snug gen --fit broad,wide maker.trace.json
    contains "$output" "not 'wide'"
}

@test "gen suggests broad for a listener, and for nothing else" {
    build server <<<'struct sockaddr_un at = {AF_UNIX, "here"}; int fd = socket(AF_UNIX, SOCK_STREAM, 0);
        return bind(fd, (void *)&at, sizeof at) || listen(fd, 1);'
    profile_of server ./server
    profile_of plain run_call
    run -0 snug gen -o p.json server.trace.json
    contains "$output" "--fit broad"
    run -0 snug gen -o p.json --fit broad server.trace.json
    lacks "$output" "--fit broad"
    run -0 snug gen -o q.json plain.trace.json
    lacks "$output" "--fit broad"
}

@test "broad gives no TCP to a tool that sends datagrams and looks up a user" {
    build logger <<<'struct sockaddr_in to = {AF_INET, htons(9), htonl(INADDR_LOOPBACK)}; getpwuid(0);
        connect(socket(AF_INET, SOCK_DGRAM, 0), (void *)&to, sizeof to);
        if (later) socket(AF_INET, SOCK_STREAM, 0);'
    later logger 159 --fit broad
    contains "$output" "blocked socket(AF_INET, SOCK_STREAM"
}

@test "gen warns that file rules do not limit what broad gives for modes" {
    build maker <<<'close(open("f", O_WRONLY | O_CREAT, 0600)); if (later) chmod("f", 0644);'
    snug trace --backend ptrace --access -o t.json -- ./maker
    run -0 snug gen -o p.json t.json
    lacks "$output" "file rules do not limit"
    run -0 snug gen -o p.json --fit broad t.json
    grep -E 'file rules do not limit these.*chmod' <<<"$output"
}

@test "a datagram socket that was only a probe cannot send" {
    build probe <<<'struct sockaddr_in to = {AF_INET}; int fd = socket(AF_INET, SOCK_DGRAM, 0);
        if (later) sendto(fd, "", 0, 0, (void *)&to, sizeof to);'
    later probe 159 --fit broad
    contains "$output" "blocked sendto"
}

@test "beside i386, the margin opens no socket option through socketcall" {
    need_x86_64
    [[ $(run_call i386 20) == ok ]] || skip "needs i386 calls"
    snug trace --backend ptrace -o one.json -- sh -c 'run_call i386 20; run_call socket AF_INET SOCK_STREAM 0'
    with_everything one.json >t.json
    snug gen -o p.json --fit broad t.json
    lacks "$(allowed_names p.json)" " setsockopt "
    lacks "$(allowed_names p.json)" " sendto "
}

@test "two spellings of one request are one, and a denial takes both" {
    build tcp <<<'return socket(AF_INET, SOCK_STREAM, later ? IPPROTO_TCP : 0) < 0;'
    later tcp 0
    later tcp 159 --deny 'socket(AF_INET, SOCK_STREAM, 0)'
    build mode <<<'ioctl(-1, later ? 0x402c542c : TCSETSW, 0);'
    later mode 0
    build keys <<<'syscall(later ? SYS_mprotect : SYS_pkey_mprotect, 0, 0, PROT_EXEC, -1);'
    later keys 0
}

@test "a crash keeps its own status, with a backtrace and with either libc" {
    local compiler
    local handler='void last(int s) { TRACE; signal(s, SIG_DFL); RAISE; } signal(SIGSEGV, last);
        if (later) *(volatile int *)8 = 1;'
    build crash cc '-DTRACE=void *at[9]; backtrace_symbols_fd(at, backtrace(at, 9), 2)' '-DRAISE=raise(s)' <<<"$handler"
    later crash 139
    for compiler in cc musl-gcc; do
        build crash "$compiler" -DTRACE= '-DRAISE=kill(getpid(), s)' <<<"$handler"
        later crash 139
        build crash "$compiler" -static -DTRACE= '-DRAISE=raise(s)' <<<"$handler"
        later crash 139
    done
}

@test "a parent may kill a child that overruns, and no process outside" {
    local outsider
    build parent <<<'pid_t child = fork(); if (!child) { if (later) pause(); _exit(0); }
        if (later) kill(child, SIGKILL);
        wait(0); if (argc > 2) return kill(atoi(argv[2]), SIGKILL) ? 7 : 0;'
    later parent 0
    sleep 60 3>&- &
    outsider=$!
    run -7 snug run -p parent.json -- ./parent later "$outsider"
    kill "$outsider"
}

@test "a lock that was only tried may be waited for" {
    build lock <<<'fcntl(open(argv[0], O_RDONLY), later ? F_SETLKW : F_SETLK, &(struct flock){F_RDLCK});'
    later lock 0
}

@test "a futex may carry the flags of a newer kernel, and an older rule keeps its name" {
    profile_of plain run_call
    [[ $(snug run -p plain.json -- run_call futex 0 0x201) == E* ]]
    jq '(.syscalls[] | select(.names == ["futex"]).args[0].value) = 4294966911' plain.json >old.json
    run -0 snug show old.json futex
    contains "$output" "futex(FUTEX_WAKE)"
    snug gen -o again.json old.json
    snug diff old.json again.json
}

@test "gen of a stored profile alone leaves newer calls their ENOSYS" {
    profile_of plain run_call
    run -159 snug run -p plain.json -- run_call 472 -1
    contains "$output" "blocked fchroot"
    jq '.["x-snug"].enosysAbove = 471' plain.json >old.json
    snug gen -o again.json old.json
    same "$(snug run -p again.json -- run_call 472 -1)" ENOSYS
}

@test "gen warns of a capability that failed every time, until one call succeeds" {
    build tries <<<'mkdir(later ? "made" : "/proc/none", 0700); access("/proc/none", F_OK);'
    snug trace --backend ptrace -o t.json -- ./tries
    run -0 snug gen -o p.json t.json
    grep -E 'failed every time in the traces: mkdir(at)? with ENOENT;' <<<"$output"
    snug trace --backend ptrace --append -o t.json -- ./tries later
    run -0 snug gen -o p.json t.json
    lacks "$output" "failed every time"
    snug trace --backend ptrace -o t.json -- ./tries later
    run -0 snug gen -o p.json t.json
    lacks "$output" "failed every time"
    rmdir made
    snug trace --backend ptrace -o t.json -- sh -c './tries; ./tries later; ./tries'
    run -0 snug gen -o p.json t.json
    lacks "$output" "failed every time"
}

@test "a warning of a class names the option, and the narrower class earns none" {
    ulimit -c 0
    profile_of shell sh -c 'run_call; :'
    run -0 snug gen -o p.json --allow @processes --allow @descriptors shell.trace.json
    contains "$output" "from --allow @processes (@children is that without namespaces)"
    contains "$output" "from --allow @descriptors (@streams is that without TIOCSTI"
    lacks "$output" "for workload"
    same "$(snug run -p p.json -- run_call ioctl -1 TIOCSTI)" EBADF
    run -0 snug gen -o q.json --allow @children --allow @streams shell.trace.json
    lacks "$output" "from --allow"
    same "$(snug run -p q.json -- run_call ioctl -1 FIONREAD)" EBADF
    run -159 snug run -p q.json -- run_call ioctl -1 TIOCSTI
    run -159 snug run -p q.json -- run_call clone CLONE_NEWUSER
}

@test "a thread may be sent any signal that it can handle" {
    build threads <<<'void *rest(void *none) { return none; } pthread_t other;
        pthread_create(&other, 0, rest, 0); pthread_join(other, 0);
        signal(SIGVTALRM, SIG_IGN); signal(SIGRTMIN + 6, SIG_IGN);
        if (later) return raise(SIGVTALRM) || raise(SIGRTMIN + 6);'
    later threads 0
}

@test "a program may reset its ids to those that it has, and to no others" {
    build reset <<<'uid_t own = getuid(); if (later) return setgid(getgid()) || setuid(own + (argc > 2));'
    later reset 0
    snug run --ephemeral -p reset.json -- ./reset later
    snug check -p reset.json -- ./reset later
    run -159 snug run -p reset.json -- ./reset later another
    snug gen reset.json | cmp - reset.json
    jq 'del(.["x-snug"].ownIds)' reset.json >without.json
    run -1 snug diff without.json reset.json
    contains "$output" "setuid to the id that the tool has"
    later reset 159 --deny setuid
    run -0 snug show reset.json
    [[ $output == *"setgid may repeat"* && $output != *"setuid may repeat"* ]]
    later reset 159 --deny setuid --deny setgid
    jq -e '.["x-snug"].version == 1' reset.json
    later reset 159 --fit exact
    jq -e '.["x-snug"].version == 1' reset.json
}
