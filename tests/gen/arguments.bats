#!/usr/bin/env bats
# Each kind of argument rule, on the real kernel, through snug run and through
# the C form. A row is a verdict and the words for run_call:
#   trace   it is traced, and so must pass
#   pass    it differs from a traced call only in what no rule should learn
#   kill    it is spoiled
# Bad descriptors, null pointers and invalid flags keep the calls harmless.

load ../lib/helpers

setup_file() {
    cc -D_GNU_SOURCE -c -o "$BATS_FILE_TMPDIR/call.o" "$ROOT/tests/workloads/run_call.c"
    # With no loader, little but the row's own call is in the trace.
    cc -static -s -o "$BATS_FILE_TMPDIR/call" "$BATS_FILE_TMPDIR/call.o"
}

# Usage: expect STATUS OUTPUT COMMAND...   Leaves standard error in ./errors.
expect() {
    local expected="$1 $2" code=0 printed
    shift 2
    printed=$("$@" 2>errors) || code=$?
    [[ "$code $printed" == "$expected" ]] || {
        echo "$*: expected '$expected', got '$code $printed'"
        cat errors
        return 1
    }
}

# Usage: check_rules [FIT] <ROWS
check_rules() {
    local fit=${1:-exact} call=$BATS_FILE_TMPDIR/call rows row words answer
    mapfile -t rows
    ulimit -c 0
    for row in "${rows[@]}"; do
        read -ra words <<<"$row"
        if [[ ${words[0]} == trace ]]; then
            snug trace --backend ptrace --append -o trace.json -- "$call" "${words[@]:1}"
        fi
    done
    snug gen --fit "$fit" -o profile.json trace.json
    snug gen --fit "$fit" --format c -o filter.c trace.json
    cc -o confined filter.c "$BATS_FILE_TMPDIR/call.o" -lseccomp

    for row in "${rows[@]}"; do
        read -ra words <<<"$row"
        if [[ ${words[0]} == kill ]]; then
            expect 159 "" snug run -p profile.json -- "$call" "${words[@]:1}"
            contains "$(<errors)" "blocked ${words[1]}("
            expect 159 "" ./confined "${words[@]:1}"
        else
            answer=$("$call" "${words[@]:1}")
            expect 0 "$answer" snug run -p profile.json -- "$call" "${words[@]:1}"
            expect 0 "$answer" ./confined "${words[@]:1}"
        fi
    done
}

@test "clone: a thread does not grant a process" {
    check_rules <<'EOF'
        trace clone CLONE_THREAD
        pass  clone CLONE_THREAD|CLONE_FILES
        kill  clone CLONE_SIGHAND
        kill  clone CLONE_THREAD|CLONE_NEWNET
EOF
}

@test "clone: a process grants no thread and no namespace" {
    check_rules <<'EOF'
        trace clone CLONE_SIGHAND
        kill  clone CLONE_THREAD
        kill  clone CLONE_SIGHAND|CLONE_NEWUSER
        kill  clone CLONE_SIGHAND|CLONE_NEWNS
        kill  clone CLONE_SIGHAND|CLONE_NEWNET
        kill  clone CLONE_SIGHAND|CLONE_NEWPID
        kill  clone CLONE_SIGHAND|CLONE_NEWIPC
        kill  clone CLONE_SIGHAND|CLONE_NEWUTS
        kill  clone CLONE_SIGHAND|CLONE_NEWCGROUP
        kill  clone CLONE_SIGHAND|CLONE_UNTRACED
EOF
}

@test "unshare: each set of flags, never their union" {
    check_rules <<'EOF'
        trace unshare CLONE_NEWNET|1
        trace unshare CLONE_NEWUTS|1
        kill  unshare CLONE_NEWUSER|1
        kill  unshare CLONE_NEWNET|CLONE_NEWUTS|1
EOF
}

@test "setns: the kind of namespace" {
    check_rules <<'EOF'
        trace setns -1 CLONE_NEWNET
        pass  setns 999 CLONE_NEWNET
        kill  setns -1 CLONE_NEWUSER
        kill  setns -1 0
EOF
}

@test "socket: family, type and protocol together" {
    check_rules <<'EOF'
        trace socket AF_UNIX SOCK_DGRAM 0
        trace socket AF_INET SOCK_STREAM 0
        trace socket AF_NETLINK SOCK_RAW NETLINK_ROUTE
        pass  socket AF_INET SOCK_STREAM|SOCK_CLOEXEC 0
        pass  socket AF_INET|BIT_32 SOCK_STREAM 0
        kill  socket AF_INET6 SOCK_STREAM 0
        kill  socket AF_INET SOCK_DGRAM 0
        kill  socket AF_INET SOCK_STREAM IPPROTO_SCTP
        kill  socket AF_NETLINK SOCK_RAW NETLINK_NETFILTER
EOF
}

@test "socketpair: family, type and protocol together" {
    check_rules <<'EOF'
        trace socketpair AF_UNIX SOCK_STREAM 0 0
        pass  socketpair AF_UNIX SOCK_STREAM|SOCK_CLOEXEC 0 0
        kill  socketpair AF_INET SOCK_STREAM 0 0
        kill  socketpair AF_UNIX SOCK_DGRAM 0 0
        kill  socketpair AF_UNIX SOCK_STREAM 1 0
EOF
}

@test "setsockopt: level with option" {
    check_rules <<'EOF'
        trace setsockopt -1 SOL_SOCKET SO_KEEPALIVE
        trace setsockopt -1 IPPROTO_TCP TCP_NODELAY
        pass  setsockopt 999 SOL_SOCKET SO_KEEPALIVE 0 4
        kill  setsockopt -1 SOL_SOCKET SO_ATTACH_FILTER
        kill  setsockopt -1 IPPROTO_IP TCP_NODELAY
        kill  setsockopt -1 IPPROTO_TCP SO_KEEPALIVE
EOF
}

@test "getsockopt: level with option" {
    check_rules <<'EOF'
        trace getsockopt -1 SOL_SOCKET SO_KEEPALIVE
        trace getsockopt -1 IPPROTO_TCP TCP_NODELAY
        pass  getsockopt 999 SOL_SOCKET SO_KEEPALIVE 0 4
        kill  getsockopt -1 SOL_SOCKET SO_ATTACH_FILTER
        kill  getsockopt -1 IPPROTO_IP TCP_NODELAY
        kill  getsockopt -1 IPPROTO_TCP SO_KEEPALIVE
EOF
}

@test "sending: MSG_OOB and MSG_FASTOPEN" {
    check_rules <<'EOF'
        trace sendto -1 0 0 0
        pass  sendto -1 0 0 MSG_NOSIGNAL
        kill  sendto -1 0 0 MSG_OOB
        kill  sendto -1 0 0 MSG_FASTOPEN
        trace sendmsg -1 0 0
        pass  sendmsg -1 0 MSG_NOSIGNAL
        kill  sendmsg -1 0 MSG_OOB
        kill  sendmsg -1 0 MSG_FASTOPEN
        trace sendmmsg -1 0 0 0
        pass  sendmmsg -1 0 0 MSG_NOSIGNAL
        kill  sendmmsg -1 0 0 MSG_OOB
        kill  sendmmsg -1 0 0 MSG_FASTOPEN
EOF
}

@test "receiving: MSG_OOB" {
    check_rules <<'EOF'
        trace recvfrom -1 0 0 0
        pass  recvfrom -1 0 0 MSG_DONTWAIT
        kill  recvfrom -1 0 0 MSG_OOB
        trace recvmsg -1 0 0
        pass  recvmsg -1 0 MSG_DONTWAIT
        kill  recvmsg -1 0 MSG_OOB
        trace recvmmsg -1 0 0 0
        pass  recvmmsg -1 0 0 MSG_DONTWAIT
        kill  recvmmsg -1 0 0 MSG_OOB
EOF
}

@test "ioctl: the request, in its low 32 bits" {
    check_rules <<'EOF'
        trace ioctl -1 FIONREAD
        trace ioctl -1 -0x7ffbabd0
        pass  ioctl 999 FIONREAD|BIT_32
        pass  ioctl -1 0x80045430
        kill  ioctl -1 TIOCSTI
        kill  ioctl -1 TIOCSTI|BIT_32
EOF
}

@test "fcntl: the command" {
    check_rules <<'EOF'
        trace fcntl -1 F_GETFL
        pass  fcntl 999 F_GETFL 1
        kill  fcntl -1 F_SETOWN
EOF
}

@test "prctl: the option" {
    check_rules <<'EOF'
        trace prctl PR_GET_DUMPABLE
        kill  prctl PR_SET_DUMPABLE 9
EOF
}

@test "arch_prctl: the code" {
    need_x86_64
    check_rules <<'EOF'
        trace arch_prctl ARCH_GET_FS 0
        kill  arch_prctl ARCH_SET_GS 0
EOF
}

@test "futex: the operation, private or not" {
    check_rules <<'EOF'
        trace futex 1 FUTEX_WAKE
        pass  futex 1 FUTEX_WAKE|FUTEX_PRIVATE_FLAG 5
        kill  futex 1 FUTEX_LOCK_PI
        kill  futex 1 FUTEX_CMP_REQUEUE_PI|FUTEX_PRIVATE_FLAG
EOF
}

@test "madvise: the advice" {
    check_rules <<'EOF'
        trace madvise 1 0 MADV_DONTNEED
        pass  madvise 3 4096 MADV_DONTNEED
        kill  madvise 1 0 MADV_REMOVE
EOF
}

@test "mmap: write does not grant execute" {
    check_rules <<'EOF'
        trace mmap 1 0 PROT_READ|PROT_WRITE
        pass  mmap 3 0 PROT_WRITE
        kill  mmap 1 0 PROT_READ|PROT_EXEC
EOF
}

@test "mmap: write and execute apart do not grant both at once" {
    check_rules <<'EOF'
        trace mmap 1 0 PROT_READ|PROT_WRITE
        trace mmap 1 0 PROT_READ|PROT_EXEC
        kill  mmap 1 0 PROT_READ|PROT_WRITE|PROT_EXEC
EOF
}

@test "mprotect: write does not grant execute" {
    check_rules <<'EOF'
        trace mprotect 1 0 PROT_READ|PROT_WRITE
        pass  mprotect 3 0 PROT_WRITE
        kill  mprotect 1 0 PROT_READ|PROT_EXEC
EOF
}

@test "mprotect: write and execute apart do not grant both at once" {
    check_rules <<'EOF'
        trace mprotect 1 0 PROT_READ|PROT_WRITE
        trace mprotect 1 0 PROT_READ|PROT_EXEC
        kill  mprotect 1 0 PROT_READ|PROT_WRITE|PROT_EXEC
EOF
}

@test "open: reading grants no change" {
    need_x86_64
    check_rules <<'EOF'
        trace open 0 O_RDONLY
        pass  open 0 O_RDONLY|O_CLOEXEC
        kill  open 0 O_WRONLY
        kill  open 0 O_RDWR
        kill  open 0 O_RDONLY|O_CREAT
        kill  open 0 O_RDONLY|O_TRUNC
EOF
}

@test "open: writing does not grant creating" {
    need_x86_64
    check_rules <<'EOF'
        trace open 0 O_WRONLY
        kill  open 0 O_WRONLY|O_CREAT
        kill  open 0 O_WRONLY|O_TMPFILE
EOF
}

@test "openat: reading grants no change" {
    check_rules <<'EOF'
        trace openat -1 0 O_RDONLY
        pass  openat -1 0 O_RDONLY|O_CLOEXEC
        kill  openat -1 0 O_WRONLY
        kill  openat -1 0 O_RDWR
        kill  openat -1 0 O_RDONLY|O_CREAT
        kill  openat -1 0 O_RDONLY|O_TRUNC
EOF
}

@test "openat: writing does not grant creating" {
    check_rules <<'EOF'
        trace openat -1 0 O_WRONLY
        kill  openat -1 0 O_WRONLY|O_CREAT
        kill  openat -1 0 O_WRONLY|O_TMPFILE
EOF
}

@test "personality: asking does not grant setting" {
    check_rules <<'EOF'
        trace personality 0xffffffff
        pass  personality -1
        kill  personality ADDR_NO_RANDOMIZE
        kill  personality READ_IMPLIES_EXEC
EOF
}

@test "prlimit64: getting grants no setting, other limit or other process" {
    check_rules <<'EOF'
        trace prlimit64 0 RLIMIT_NOFILE 0 0
        pass  prlimit64 0 RLIMIT_NOFILE 0 1
        kill  prlimit64 0 RLIMIT_NOFILE 1 0
        kill  prlimit64 0 RLIMIT_NOFILE BIT_32 0
        kill  prlimit64 0 RLIMIT_CORE 0 0
        kill  prlimit64 NOBODY RLIMIT_NOFILE 0 0
EOF
}

@test "prlimit64: setting learns no address" {
    check_rules <<'EOF'
        trace prlimit64 0 RLIMIT_CORE 1 0
        pass  prlimit64 0 RLIMIT_CORE 2 0
        kill  prlimit64 0 RLIMIT_NOFILE 1 0
EOF
}

@test "seccomp: the operation with its flags" {
    check_rules <<'EOF'
        trace seccomp SECCOMP_SET_MODE_FILTER 0 0
        kill  seccomp SECCOMP_SET_MODE_FILTER SECCOMP_FILTER_FLAG_NEW_LISTENER 0
        kill  seccomp SECCOMP_GET_ACTION_AVAIL 0 0
EOF
}

@test "kill: the signal, not the target" {
    check_rules <<'EOF'
        trace kill NOBODY SIGUSR1
        pass  kill 0x7ffffffe SIGUSR1
        kill  kill NOBODY SIGKILL
EOF
}

@test "tkill: the signal, not the target" {
    check_rules <<'EOF'
        trace tkill NOBODY SIGUSR1
        pass  tkill 0x7ffffffe SIGUSR1
        kill  tkill NOBODY SIGKILL
EOF
}

@test "tgkill: the signal, not the target" {
    check_rules <<'EOF'
        trace tgkill NOBODY NOBODY SIGUSR1
        pass  tgkill 0x7ffffffe 0x7ffffffe SIGUSR1
        kill  tgkill NOBODY NOBODY SIGKILL
EOF
}

@test "the margin leaves the dangerous values out" {
    check_rules safe <<'EOF'
        trace clone CLONE_THREAD
        trace openat -1 0 O_RDONLY
        trace socket AF_UNIX SOCK_DGRAM 0
        kill  clone CLONE_SIGHAND
        kill  openat -1 0 O_WRONLY
        kill  openat -1 0 O_RDONLY|O_CREAT
        kill  socket AF_INET SOCK_STREAM 0
        kill  ioctl -1 TIOCSTI
        kill  mmap 1 0 PROT_WRITE|PROT_EXEC
        kill  mprotect 1 0 PROT_EXEC
        kill  futex 1 FUTEX_CMP_REQUEUE_PI
        kill  kill NOBODY SIGKILL
EOF
}
