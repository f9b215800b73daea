#!/bin/bash
# Routine operations of memcached.
# shellcheck source=tests/acceptance/services/life.bash
. "$(dirname "$0")/life.bash"

PORT=11211
SERVER=(memcached -l 127.0.0.1 -m 8)

train() { talk 'set k 0 0 1' v 'get k' quit | grep VALUE; }

safe_stats() { talk stats quit | grep -E 'rusage_(user|system)' | grep -v ' 0.000000'; }
safe_connections() { talk 'stats conns' quit | grep 127.0.0.1; }
safe_crawler() { eventually dumps_keys && train; }
dumps_keys() { talk 'lru_crawler metadump all' | grep -E '^(key=|END)'; }

safe_eviction() {
    local value key
    value=$(head -c 60000 /dev/zero | tr '\0' x)
    for key in $(seq 300); do
        printf 'set k%s 0 0 60000 noreply\r\n%s\r\n' "$key" "$value"
    done | timeout 60 nc -N 127.0.0.1 "$PORT"
    talk 'stats items' quit | grep ':evicted [1-9]' && train
}

main "$@"
