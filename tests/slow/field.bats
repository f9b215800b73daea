#!/usr/bin/env bats
# A profile learned from one run holds when the machine, the network or the input changes.
# shellcheck disable=SC2317 # The helpers call each job by its name.

load ../lib/helpers
load engines
load margin
load field

python_fetch() {
    inside "$@" python3 fetch.py
}

curl_fetch() {
    inside "$@" curl -q -sS http://api.test:8080/
}

# Usage: fetches_after_change JOB MODE [TRACE_OPTION...]
fetches_after_change() {
    answer_with one
    learn "$1" "${@:3}"
    answer_with "$2"
    behaves_the_same "$1" 0 hi
}

name_owner() {
    inside "$@" stat -c %U owned
}

# The owner is in /etc/passwd during the trace, and has no entry afterwards.
learn_owner_then_lose_it() {
    need_package libnss-systemd
    echo 'root:x:0:0::/root:/bin/sh' >"$WORK/etc/passwd"
    printf '%s\n' 'passwd: files systemd' 'group: files systemd' >"$WORK/etc/nsswitch.conf"
    touch owned
    learn name_owner
    same "$(<"$LOG/traced")" root
    chown 54321 owned
    shows_in_trace name_owner libnss_systemd --access
}

@test "the check of entry points fails for a rule that opens one" {
    job() { "$@" true; }
    learn job
    run -1 margin_opens_nothing "$LOG/trace.json" --allow sendfile
    for fit in "the default fit" "--fit broad"; do
        for where in snugRun container; do
            grep -x -- "$fit opens CVE-.* ($where)" <<<"$output"
        done
    done
}

@test "Ctrl-C wakes asyncio through its socket pair, which the trace never used" {
    cp "$FIELD/asyncio_sleep.py" .
    calm() { "$@" python3 asyncio_sleep.py 0.05; }
    interrupted() { python3 "$FIELD/interrupt.py" "$@" python3 asyncio_sleep.py 60; }
    learn calm
    behaves_the_same interrupted 0 "stopped cleanly"
}

@test "busybox, learned as root, sets the ids that an ordinary user already has" {
    need_package busybox-static
    as_root() { "$@" busybox echo hi; }
    as_nobody() { as_root setpriv --reuid 65534 --regid 65534 --clear-groups "$@"; }
    learn as_root
    behaves_the_same as_nobody 0 hi
}

@test "Python, Node and timeout end a slow child, though the traced one was quick" {
    cp "$FIELD/limit_child.py" .
    in_python() { "$@" python3 limit_child.py "$NAP"; }
    in_node() {
        "$@" node -e 'console.log(child_process.spawnSync("sleep", [process.argv[1]], {timeout: 2000}).signal)' "$NAP"
    }
    in_timeout() { "$@" timeout 2 sleep "$NAP"; }
    NAP=0.1 learn in_python
    NAP=20 behaves_the_same in_python 0 "timed out"
    NAP=0.1 learn in_node
    NAP=20 behaves_the_same in_node 0 SIGTERM
    NAP=0.1 learn in_timeout
    NAP=20 behaves_the_same in_timeout 124 ""
}

@test "a copy learned within one file system crosses to another" {
    need_package rustc
    make_namespaces
    mkdir "$WORK/other"
    inside mount -t tmpfs none "$WORK/other"
    seq 50000 >in
    rustc -o copy "$FIELD/copy.rs"
    copy_with() { inside rm -f "$TARGET" && inside "$@" "$TARGET" && inside cmp in "$TARGET"; }
    in_cp() { copy_with "$@" cp in; }
    in_node() { copy_with "$@" node -e 'fs.copyFileSync("in", process.argv[1])'; }
    in_python() { copy_with "$@" python3 -c 'import shutil, sys; shutil.copyfile("in", sys.argv[1])'; }
    in_rust() { copy_with "$@" ./copy; }
    for job in in_cp in_node in_python in_rust; do
        TARGET=./out learn "$job"
        TARGET=$WORK/other/out behaves_the_same "$job" 0 ""
    done
}

@test "a crash keeps its own signal when a handler raises it again" {
    cc -o crash "$FIELD/crash.c"
    calm() { "$@" ./crash; }
    crashing() { "$@" ./crash now; }
    learn calm
    behaves_the_same crashing 139 ""
    in_python() { "$@" python3 -X faulthandler -c "import ctypes; ctypes.string_at($ADDRESS)"; }
    ADDRESS='b"ok"' learn in_python
    ADDRESS=8 behaves_the_same in_python 139 ""
}

@test "glibc's malloc starts to ask for huge pages" {
    # A tunable stands in for the newer glibc that asks unbidden. It does so only
    # in madvise mode, which it reads from these files.
    make_namespaces
    mkdir -p "$WORK/mm/transparent_hugepage"
    echo 'always [madvise] never' >"$WORK/mm/transparent_hugepage/enabled"
    echo 2097152 >"$WORK/mm/transparent_hugepage/hpage_pmd_size"
    inside mount --bind "$WORK/mm" /sys/kernel/mm
    cc -o allocate "$FIELD/allocate.c"
    job() { inside env GLIBC_TUNABLES="glibc.malloc.hugetlb=$HUGE" "$@" ./allocate "$SIZE"; }
    HUGE=1 SIZE=50000000 shows_in_trace job madvise
    HUGE=1 SIZE=10 learn job
    HUGE=1 SIZE=50000000 behaves_the_same job 0 "done"
    HUGE=0 SIZE=50000000 learn job
    HUGE=1 SIZE=50000000 behaves_the_same job 0 "done"
}

@test "glibc reads overcommit_memory when a thread frees much, even in a static tool" {
    cc -pthread -o dynamic "$FIELD/free_in_thread.c"
    cc -pthread -static -o static "$FIELD/free_in_thread.c"
    job() { "$@" "./$tool" "$BLOCKS"; }
    for tool in dynamic static; do
        BLOCKS=4000 shows_in_trace job overcommit_memory --access
        BLOCKS=1 learn job
        BLOCKS=4000 behaves_the_same job 0 "done"
        BLOCKS=1 learn job --access
        BLOCKS=4000 behaves_the_same job 0 "done"
    done
}

@test "Go raises a soft limit on open files that was at the hard one in the trace" {
    GOCACHE=$WORK/cache GOPATH=$WORK/go GOFLAGS='' go build -o hello "$FIELD/hello.go"
    job() { prlimit --nofile="$SOFT:1024" "$@" ./hello; }
    SOFT=1024 learn job
    SOFT=512 behaves_the_same job 0 hello
}

@test "Node meets WebAssembly, and uses protection keys if the processor has them" {
    set -o pipefail
    job() { "$@" node -e "$CODE" | cat; }
    CODE='console.log(1)' learn job
    CODE='fetch("data:,hi").then(r => r.text()).then(console.log)' behaves_the_same job 0 hi
}

@test "Python copes with stale or missing bytecode, and may not write it" {
    echo 'X = 7' >helper.py
    echo 'import helper; print(helper.X)' >main.py
    python3 main.py
    [[ -d __pycache__ ]]
    warm() { "$@" python3 main.py; }
    stale() { touch -r helper.py -d '-1 hour' helper.py && warm "$@"; }
    cold() { rm -rf __pycache__ && warm "$@"; }
    learn warm
    behaves_the_same stale 0 7
    behaves_the_same cold 0 7
    [[ ! -e __pycache__ ]]
}

@test "a job moves a temporary file into its directory under --ephemeral" {
    # shellcheck disable=SC2016 # The inner shell expands it.
    job() { rm -f out && "$@" sh -c 't=$(mktemp -p /tmp); echo hi >$t; mv $t out; cat out'; }
    learn job
    generate --fit broad
    behaves_the_same job 0 hi --ephemeral
}

@test "a job connects to its own free port under --ephemeral" {
    job() {
        "$@" python3 -c 'import socket
server = socket.create_server(("127.0.0.1", 0))
socket.create_connection(server.getsockname())
print("connected")'
    }
    learn job --access
    behaves_the_same job 0 connected --ephemeral
}

@test "with HOME below /tmp, a compiler's random names do not become rules" {
    mkdir home
    echo 'int main(void) { return 0; }' >a.c
    job() { "$@" cc -c a.c; }
    HOME=$PWD/home learn job --access
    run -1 grep -E '/cc[A-Za-z0-9]{6}\.' "$LOG/profile.json"
    HOME=$PWD/home generate --allow "write:\$TMPDIR" --allow "read:\$TMPDIR"
    HOME=$PWD/home behaves_the_same job 0 ""
}

@test "a job reads a file that it moved to another directory, under its file rules" {
    mkdir ../spool ../finished
    job() {
        rm -f ../finished/file
        echo moved >../spool/file
        TMPDIR=/nonexistent "$@" python3 -c 'import os
os.rename("../spool/file", "../finished/file")
print(open("../finished/file").read())'
    }
    learn job --access
    behaves_the_same job 0 moved
}

@test "a job opens a pseudo-terminal under its file rules" {
    job() { "$@" python3 -c 'import os; os.openpty(); print("opened")'; }
    learn job --access
    behaves_the_same job 0 opened
}

@test "writing to /dev/stderr does not make a rule of the file behind it" {
    job() { "$@" sh -c 'echo said >/dev/stderr' 2>>"$LOG/today.log"; }
    learn job --access
    contains "$(<"$LOG/today.log")" said
    run -1 grep today.log "$LOG/profile.json"
}

@test "a job with a message queue runs under its file rules, or check says otherwise" {
    make_namespaces
    cc -o queue "$FIELD/queue.c" -lrt
    job() { inside "$@" ./queue; }
    learn job --access
    run job "$SNUG" check -p "$LOG/profile.json" --
    if [[ $status == 0 && $output != *warning* ]]; then
        behaves_the_same job 0 ""
    else
        # It warned or found a misfit. Any other status is a failure of check itself.
        ((status == 0 || status == 159))
    fi
}

@test "the resolver asks again over TCP when an answer no longer fits in UDP" {
    start_network
    for job in python_fetch curl_fetch; do
        fetches_after_change "$job" cut
        fetches_after_change "$job" cut --access
    done
}

@test "a name gains a second address, which glibc sorts" {
    start_network
    fetches_after_change python_fetch two
    fetches_after_change curl_fetch two
}

@test "a name that Python fetches gains an AAAA record" {
    [[ -e /proc/net/if_inet6 ]] || skip "needs IPv6"
    start_network
    fetches_after_change python_fetch six
    contains "$(inside getent ahosts api.test)" "::1 "
}

@test "a name that curl fetches gains an AAAA record" {
    [[ -e /proc/net/if_inet6 ]] || skip "needs IPv6"
    start_network
    fetches_after_change curl_fetch six
    contains "$(inside getent ahosts api.test)" "::1 "
}

@test "file rules hold whether resolv.conf is a file or a link into /run" {
    start_network
    inside mkdir /run/resolve /run/other
    echo 'search lan.test' >>"$WORK/etc/resolv.conf"
    job() { inside "$@" python3 resolve.py; }
    learn job --access
    inside mv /etc/resolv.conf /run/resolve/stub.conf
    inside ln -s /run/resolve/stub.conf /etc/resolv.conf
    behaves_the_same job 0 api.lan.test

    learn job --access
    inside mv /run/resolve/stub.conf /run/other/resolv.conf
    inside ln -sf /run/other/resolv.conf /etc/resolv.conf
    behaves_the_same job 0 api.lan.test

    inside rm /etc/resolv.conf
    inside mv /run/other/resolv.conf /etc/resolv.conf
    behaves_the_same job 0 api.lan.test
}

@test "file rules hold when a daemon replaces resolv.conf while the tool runs" {
    local stub=/run/systemd/resolve/stub-resolv.conf
    set -o pipefail
    start_network
    mkdir -p "$WORK${stub%/*}"
    ln -sf "$stub" "$WORK/etc/resolv.conf"
    replace() {
        printf '%s\n' 'nameserver 127.0.0.1' 'search lan.test' >"$WORK$stub.new"
        mv "$WORK$stub.new" "$WORK$stub"
    }
    ask_again() { wait_until test -s "$LOG/seen" >&2 && "$MEANWHILE" && echo; }
    job() { rm -f "$LOG/seen" && ask_again | inside "$@" python3 resolve.py | tee "$LOG/seen"; }
    replace
    MEANWHILE=true learn job --access
    MEANWHILE=replace behaves_the_same job 0 $'api.lan.test\napi.lan.test'
}

@test "a user lookup falls through /etc/passwd to libnss-systemd" {
    make_private_host
    learn_owner_then_lose_it
    behaves_the_same name_owner 0 UNKNOWN
}

@test "a user lookup falls through to libnss-systemd, which has a service to ask" {
    make_private_host
    mkdir -p "$WORK/run/systemd/userdb"
    start_inside python3 "$FIELD/mock_userdb.py" /run/systemd/userdb/io.systemd.DynamicUser "$WORK/questions"
    wait_until test -e "$WORK/questions"
    learn_owner_then_lose_it
    grep -q 54321 "$WORK/questions"
    behaves_the_same name_owner 0 UNKNOWN
}
