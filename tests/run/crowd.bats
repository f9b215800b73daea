#!/usr/bin/env bats
# Trees with so many tasks that snug does not look at each for every event.

load ../lib/helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    echo '{"defaultAction": "SCMP_ACT_ALLOW", "syscalls":
           [{"names": ["getsid"], "action": "SCMP_ACT_KILL_PROCESS"}]}' >p.json
    ulimit -c 0
}

@test "a signal does not cost a search through all the idle threads" {
    ASAN_OPTIONS=detect_leaks=0 strace -o log -e trace=waitid,ptrace snug run -p p.json -- python3 -c '
import signal, threading
threading.stack_size(1 << 18)
for _ in range(2000):
    threading.Thread(target=threading.Event().wait, daemon=True).start()
for number in [signal.SIGURG] * 1000 + [signal.SIGWINCH]:
    signal.raise_signal(number)'
    sed -n '/SIGURG/,$p; /SIGWINCH/q' log >signals
    (($(grep -c "CONT.*SIGURG" signals) >= 1000))
    (($(grep -c P_ALL signals) < 900))
}

@test "tasks whose SIGCHLDs merge are served, though nothing else happens" {
    timeout -s KILL 50 snug run -p p.json -- python3 -c '
import os, random, signal, threading
threading.stack_size(1 << 18)
threads = [threading.Thread(target=threading.Event().wait, daemon=True) for _ in range(1000)]
for thread in threads:
    thread.start()
answers, writer = os.pipe()
os.set_blocking(writer, False)
signal.set_wakeup_fd(writer)
signal.signal(signal.SIGUSR1, lambda *_: None)
random.seed(1)
for _ in range(100):
    for thread in random.sample(threads, 6):
        signal.pthread_kill(thread.ident, signal.SIGUSR1)
    for _ in range(6):
        os.read(answers, 1)'
}

@test "threads that wait for one another are all served" {
    run -0 snug run -p p.json -- python3 "$ROOT/tests/workloads/crowd_chain.py" 300
    same "$output" finished
    run -0 snug trace --backend ptrace -o t.json -- python3 "$ROOT/tests/workloads/crowd_chain.py" 300
    contains "$output" finished
}

@test "a violation by a thread that has long been idle is found" {
    run -159 snug run -p p.json -- python3 "$ROOT/tests/workloads/crowd_chain.py" 300 stray
    contains "$output" "blocked getsid"
    lacks "$output" finished
}

@test "no call is lost when every thread makes one at once" {
    snug trace --backend ptrace -o t.json -- fault_storm threads 300
    jq -e '[.calls[] | select(.name == "fcntl").args[0].value - 1000000
        | select(. >= 0)] | sort == [range(300)]' t.json
}
