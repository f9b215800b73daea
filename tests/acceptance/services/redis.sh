#!/bin/bash
# Routine operations of Redis.
# shellcheck source=tests/acceptance/services/life.bash
. "$(dirname "$0")/life.bash"

PORT=6379
SERVER=(redis-server --bind 127.0.0.1 --dir .)

ask() { timeout 20 redis-cli -e "$@"; }

train() { ask set k v && ask get k && ask bgsave && eventually logged 'Background saving terminated with success'; }

load() { timeout 60 redis-benchmark -q -n 1000 -c 20 -t set,get; }

move_port() { ask config set port 6380; }

safe_info() { ask info everything | grep '^os:Linux'; }
safe_load() { timeout 60 redis-benchmark -q -n 3000 -c 40 -t set,lpush,lrange_100; }
safe_clients() { ask client list && ask memory doctor && ask latency doctor; }
safe_script() { ask eval 'return redis.call("incr", "n")' 0; }
safe_restart_after_crash() { crash && start && eventually ask get k | grep -x v; }

rewritten() { eventually logged 'Background AOF rewrite finished successfully' "$1"; }

broad_append_only() { ask config set appendonly yes && rewritten 1 && ask set a b && ask bgrewriteaof && rewritten 2; }
broad_flush_during_save() { ask config set rdb-key-save-delay 900000 && ask bgsave && ask flushall; }

stray_replica() { ask replicaof 127.0.0.1 1 && eventually logged 'Error condition on socket'; }

main "$@"
