#!/bin/bash
# Serves clients, saves in the background, rewrites its log, and stops by signal.
# shellcheck source=examples/library.sh
source "$(dirname "$0")/../library.sh"

private_network
printf 'dir .\nunixsocket redis.sock\nunixsocketperm 700\npidfile redis.pid\nlogfile log.errors\n' >redis.conf

# Usage: replies TEXT WORD...
replies() {
    [[ $(redis-cli "${@:2}") == *"$1"* ]]
}

answers() {
    replies "$@" || fail "no '$1' for: ${*:2}"
}

serve() {
    start redis-server "$PWD/redis.conf" "$@"
    eventually replies PONG ping
}

expect 1 'Bad directive' redis-server --nonsense 1

serve
redis-benchmark -q -n 500 -c 10 -r 1000 -d 2000 -t set,get,lpush,lrange_100 >/dev/null
answers OK -s redis.sock set name snug
answers snug -h ::1 get name
answers WRONGTYPE incr mylist
answers 42 eval 'return 6 * 7' 0
answers used_memory info everything
answers addr= client list
# A save of more than a few megabytes is flushed as it goes.
answers OK config set rdbcompression no
answers 10000001 setrange large 10000000 x
answers started bgsave
eventually replies rdb_bgsave_in_progress:0 info persistence
answers OK config set appendonly yes
eventually replies aof_rewrite_in_progress:0 info persistence
answers OK config rewrite
answers OK flushall async
answers OK memory purge
answers OK set name kept
kill -TERM "$(<redis.pid)"
finish 0

serve --appendfsync always
answers kept get name
answers started bgrewriteaof
eventually replies aof_rewrite_in_progress:0 info persistence
# Stopping must also end a save that is under way.
answers OK config set rdb-key-save-delay 20000000
answers started bgsave
answers OK config set rdb-key-save-delay 0
kill -INT "$(<redis.pid)"
finish 0
