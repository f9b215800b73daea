#!/usr/bin/env bats
# Profiles hold under other conditions, over many runs, and under load.

BATS_TEST_TIMEOUT=${BATS_TEST_TIMEOUT:-300}

load ../lib/helpers
load ../lib/profiles
load engines

JOBS=$ROOT/tests/workloads/jobs

# Usage: survives BACKEND
survives() {
    need_package locales
    run -0 python3 "$ROOT/tests/acceptance/survival.py" --snug "$BUILD/snug" --backend "$1"
    echo "# ${lines[-1]}" >&3
    # Both of these open a file for writing, which is a new capability.
    run -1 grep -vE 'survives all$|^node .*  tty \(0 -> 159\)$|^sqlite3 .*  big \(0 -> 159\)$|^[0-9]+ of ' <<<"$output"
}

# Usage: holds_200_times COMMAND...   It counts 50 distinct words.
holds_200_times() {
    set -o pipefail
    printf %s "$(seq 50)" >words
    as_user snug trace --backend ptrace -o job.trace.json -- "$@" words | cat
    as_user snug gen -o job.json job.trace.json
    seq 200 | as_user xargs -P 4 -I RUN snug run -p job.json -- "$@" words | cat >counts
    [[ $(grep -cx 50 counts) == 200 ]]
}

# Usage: start_server COMMAND...
start_server() {
    "${AS_USER[@]}" snug run -p "$PROFILE" --report report.json -- "$@" 3>&- &
    SERVER=$!
}

# Usage: stops_cleanly SIGNAL
stops_cleanly() {
    kill "-$1" "$SERVER"
    wait "$SERVER"
    SERVER=
    jq -e '.result == "exited" and .violations == []' report.json
}

redis() {
    redis-cli -s redis.sock "$@"
}

redis_is_idle() {
    [[ $(redis info persistence) == *rdb_bgsave_in_progress:0*aof_rewrite_in_progress:0* ]]
}

@test "survival.py passes with ptrace, and misses only new capabilities" {
    need_root
    survives ptrace
}

@test "survival.py passes with eBPF, and misses only new capabilities" {
    need_ebpf
    survives ebpf
}

@test "Go runs 200 times of 200 under a profile from one trace" {
    GOCACHE=$BATS_TEST_TMPDIR/cache GOPATH=$BATS_TEST_TMPDIR/go go build -o count "$JOBS/count.go"
    holds_200_times ./count
}

@test "Node runs 200 times of 200 under a profile from one trace" {
    cp "$JOBS/count.js" .
    holds_200_times node count.js
}

@test "Java runs 200 times of 200 under a profile from one trace" {
    javac -J-XX:-UsePerfData -d . "$JOBS/Count.java"
    holds_200_times java -XX:-UsePerfData Count
}

@test "nginx serves a load test, reloads, and shuts down cleanly" {
    local round
    need_package bubblewrap
    need_private_network
    use_profile nginx
    mkdir site
    seq 10000 >site/page
    sed '/listen [[0-9]/d; /ssl_/d; /proxy_pass/d' examples/nginx/nginx.conf >nginx.conf
    start_server nginx -p "$WORK" -c nginx.conf -e error.log
    wait_until test -s nginx.pid
    for round in 1 2; do
        curl --no-progress-meter --parallel --parallel-immediate --unix-socket nginx.sock -o /dev/null \
            -w '%{http_code} %{size_download}\n' 'http://localhost/page?[1-10000]' >answers
        [[ $(grep -cx "200 $(wc -c <site/page)" answers) == 10000 ]]
        ((round == 2)) || kill -HUP "$SERVER"
        wait_until awk '/exited with code 0/ { ended++ } END { exit ended < 2 }' error.log
    done
    stops_cleanly QUIT
    [[ ! -e nginx.pid && $(wc -l <access.log) == 20000 ]]
    run -1 grep -E '\[(error|crit|alert|emerg)\]' error.log
}

@test "redis serves a load test, saves in the background, and shuts down cleanly" {
    need_package bubblewrap
    need_private_network
    use_profile redis
    start_server redis-server --port 0 --unixsocket redis.sock --appendonly yes \
        --auto-aof-rewrite-min-size 1mb --logfile redis.log
    wait_until redis ping
    redis-benchmark -s redis.sock -q -n 20000 -r 20000 -d 1000 -t set,get,lpush,lpop,sadd,hset,zadd,mset >/dev/null
    redis-benchmark -s redis.sock -q -n 200000 -P 16 incr counter >/dev/null
    redis bgsave schedule
    wait_until grep -q 'Background saving terminated with success' redis.log
    wait_until redis_is_idle
    [[ $(redis get counter) == 200000 ]]
    stops_cleanly TERM
    contains "$(<redis.log)" "Background AOF rewrite finished successfully"
    contains "$(<redis.log)" "ready to exit"
    redis-check-rdb dump.rdb
}
