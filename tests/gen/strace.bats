#!/usr/bin/env bats

load ../lib/helpers

# Usage: rules GEN-ARGUMENT...   The rules alone, one a line. Warnings go to err.
rules() {
    snug gen -o rules.json "$@" 2>err || {
        cat err >&2
        return 1
    }
    jq -cS '(.syscalls + .["x-snug"].syscalls)[] | .names[] as $name
            | {$name, action, args, errnoRet}' rules.json | sort
    rm rules.json
}

# Usage: agrees LOG [GEN-OPTION...]   With the ptrace back end's t.json.
agrees() {
    [[ -e wanted ]] || rules --fit exact t.json >wanted
    rules --fit exact "$@" >got
    diff wanted got
}

traced() {
    snug trace --backend ptrace -o t.json "$@" &>/dev/null
}

@test "each style of strace -o gives the calls that the ptrace back end records" {
    traced -- log_calls
    local style
    for style in "" -t "-tt -T" -ttt -r "-tt -r -i -n" -y "-yy -Y" "-v -s 300" \
        "-s 1" -x "-xx -y" "-X raw" "-X verbose -yy" -qq -C -k "-e read=all"; do
        echo "style: $style"
        # shellcheck disable=SC2086 # A style is several options.
        strace -f $style -o log log_calls
        agrees log
        lacks "$(<err)" "not strace's"
        lacks "$(<err)" missing
    done
    grep -q 'recvfrom resumed' log
    contains "$(<got)" '"name":"cachestat"'
}

@test "a log from standard error does too, whatever the tool writes there" {
    traced -- log_calls noisy
    local style
    for style in "" -q -qq "-tt -T -i" "-r -yy -Y" "-X raw"; do
        echo "style: $style"
        # shellcheck disable=SC2086
        strace -f $style log_calls noisy 2>log
        agrees log
        contains "$(<err)" "is taken for the tool's output"
        lacks "$(<err)" missing
    done
    grep -q '^reboot(now)' log
    strace -f log_calls 2>log
    agrees log
    lacks "$(<err)" "not strace's"
}

@test "output of the tool between other tasks' lines is no call, and hides none" {
    cat >log <<'END'
execve("/bin/true", ["true"], 0x7ffc /* 3 vars */) = 0
clone(child_stack=NULL, flags=SIGCHLDstrace: Process 8 attached
 <unfinished ...>
[pid     8] recvfrom(3, a, b, 1
 <unfinished ...>
2 [pid     7] <... clone resumed>) = 8
reboot(now, 1) failed
50%[pid     7] fcntl(1, F_GETFDwarning: "x
) = 0
[pid     8] <... recvfrom resumed>"x", 1, 0, NULL, NULL) = 1
2 [pid     8] write(2, "WARN", 4 <unfinished ...>
[pid     7] madvise(NULL, 0, MADV_DONTNEEDWARN) = 0
[pid     8] <... write resumed>) = 4
END
    rules --fit exact log >got
    lacks "$(<got)" reboot
    contains "$(grep '"fcntl"' got)" '"valueTwo":1}'
    contains "$(grep '"recvfrom"' got)" '"value":1,"valueTwo":0}'
    contains "$(grep '"madvise"' got)" '"valueTwo":4}'
    contains "$(<err)" "line 8: other text runs into a constant"
    contains "$(<err)" "ends before the tool does"
    sed -i '/write/d' log
    run ! snug gen log
    contains "$output" "no number for 'MADV_DONTNEEDWARN'"
}

@test "CRLF, UTF-16 and a heading change nothing" {
    traced -- log_calls
    strace -f -o log log_calls
    sed 's/$/\r/' log >crlf
    agrees crlf
    iconv -t UTF-16 crlf >wide
    agrees wide
    { echo '$ strace -f log_calls' && cat log; } >pasted
    agrees pasted
}

@test "the margin is that of a trace, for a program and for a script" {
    printf '#!/bin/sh\nexec log_calls\n' >script
    chmod +x script
    local command
    for command in log_calls ./script; do
        traced -- "$command"
        strace -f -o log "$command"
        rules t.json >wanted
        rules log >got
        diff wanted got
    done
}

@test "a profile from strace -f of jq runs it, and kills what it never did" {
    echo '[1, 2]' >small.json
    strace -f -o log jq add small.json
    run -0 snug gen -o jq.json log
    contains "$output" "no stacks, no files or ports for --access"
    lacks "$(allowed_names jq.json)" " execve "
    run -0 snug run -p jq.json -- jq add < <(jq -n '[range(100000)]')
    same "$output" 4999950000
    run -159 snug run -p jq.json -- run_stray inet
}

@test "a profile from strace -f of a threaded Python script runs it" {
    cat >threads.py <<'END'
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor(4) as pool:
    print(sum(pool.map(lambda n: len(open(__file__).read()) * 0 + n, range(100))))
END
    strace -f -tt python3 threads.py 2>log
    grep -q '^\[pid ' log
    snug gen -o python.json log
    run -0 snug run -p python.json -- python3 threads.py
    same "$output" 4950
}

@test "--only keeps a program and its descendants, as it does for snug trace" {
    local job=(sh -c 'mkdir -p made; log_calls; rmdir made') only
    traced --only log_calls -- "${job[@]}"
    strace -f -o log "${job[@]}"
    strace -f -q "${job[@]}" 2>mixed
    for only in log_calls "$PROGRAMS/log_calls"; do
        agrees log --only "$only"
        agrees mixed --only "$only"
    done
    run ! snug gen --only jq log
    contains "$output" "log does not show jq starting"
    contains "$output" log_calls
}

@test "a thread that executes a program is followed into it" {
    strace -f -o log trace_work thread-exec /bin/mkdir made
    rm -r made
    strace -f trace_work thread-exec /bin/mkdir made 2>mixed
    rm -r made
    traced --only mkdir -- trace_work thread-exec /bin/mkdir made
    agrees log --only mkdir
    agrees mixed --only mkdir
}

@test "32-bit code keeps its ABI, whether or not strace says so" {
    need_x86_64
    gcc -m32 -nostdlib -static -fno-pic -e start -o old \
        "$ROOT/tests/workloads/compat/log_i386.c"
    traced -- ./old
    strace -f -o log ./old
    agrees log
    strace -f ./old 2>mixed
    agrees mixed
    snug gen --fit exact -o old.json log
    snug run -p old.json -- ./old
    strace -n -o log run_call i386 20
    snug gen --fit exact -o stray.json log
    run -0 snug run -p stray.json -- run_call i386 20
}

@test "a constant without a number is an error, which -X raw cures" {
    strace -o log run_call ioctl 99 0x80044501
    run ! snug gen log
    contains "$output" "log: line $(grep -n EVIOCGVERSION log | cut -d: -f1):"
    contains "$output" "-X raw"
    strace -X raw -o log run_call ioctl 99 0x80044501
    contains "$(rules log)" "$((0x80044501))"
}

@test "a call that is cut short, damaged or unknown is an error with its line" {
    local line
    for line in 'openat(AT_FDCWD, "/etc/pa' '<... futex resumed>) = 0' \
        'newcall(1) = 0' 'clone3(0x7ffc1000, 88) = 9' $'\e[1mgetpid\e[m() = 7' getp; do
        printf '7 brk(NULL) = 0x1000\n7 %s\n' "$line" >log
        run ! snug gen log
        contains "$output" "log: line 2: "
    done
}

@test "a receive that never returned is kept, without flags" {
    printf '%s\n' '7 recvfrom(3,  <unfinished ...>' \
        '7 <... recvfrom resumed> <unfinished ...>) = ?' >log
    contains "$(rules --fit exact log | grep recvfrom)" '"value":1,"valueTwo":0}'
    contains "$(<err)" "line 1: this call never returned"
}

@test "children that were not followed get a warning" {
    strace -o log log_calls
    run -0 snug gen -o p.json log
    contains "$output" "did not follow 2 children or threads"
    strace -ff -o part log_calls
    run -0 snug gen -o q.json "$(grep -l 'execve(.*log_calls' part.*)"
    contains "$output" "did not follow 2 children"
}

@test "a log of strace -p lacks start-up, and gen says so" {
    mkfifo gate
    # Yama lets a process trace only its descendants.
    bash -c 'cat gate >/dev/null & exec strace -p $! 2>log' 3>&- &
    wait_until grep -qs attached log
    echo >gate
    wait $!
    run -0 snug gen -o p.json log
    contains "$output" "was already running"
}

@test "a program that is not on this machine gets a warning about the margin" {
    cp "$PROGRAMS/run_stray" gone
    strace -o log ./gone
    rm gone
    run -0 snug gen -o p.json log
    contains "$output" "could not read ./gone here"
}

@test "a summary, or a tool that never started, is an error that says what to do" {
    strace -c -o log true
    run ! snug gen log
    contains "$output" "without -c"
    run ! strace -o log ./log
    run ! snug gen log
    contains "$output" "holds no call of the tool"
}
