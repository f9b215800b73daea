#!/usr/bin/env bats
# Real servers, traced once, survive routine operations and are stopped at new capabilities.
# tests/acceptance/services/life.bash explains the operations.
# FIT=none runs them unconfined, as a control of the suite itself.

BATS_TEST_TIMEOUT=${BATS_TEST_TIMEOUT:-300}

load ../lib/helpers
load ../lib/seal
load engines
load margin
load services

# Usage: operates SERVICE safe|broad PACKAGE...
operates() {
    local service=$1 fit=$2 home=$WORK/$1 options=()
    learn "$service" "${@:3}"
    if [[ ${FIT:-} == none ]]; then
        in_isolation "$service" "$fit"
        return
    fi
    [[ $fit == safe ]] || options=(--fit "$fit")
    snug gen "${options[@]}" -o "$home/$fit.json" "$home/trace.json"
    chmod 644 "$home/$fit.json"
    in_isolation "$service" "$fit" "$home/$fit.json"
}

# Usage: loses_nothing SERVICE PACKAGE...
loses_nothing() {
    # shellcheck disable=SC2034 # in_isolation reads it.
    local after WATCHER=(snug trace --backend ebpf --only watched -o "$PWD/watch.json" --)
    need_ebpf
    need_package iproute2 netcat-openbsd "${@:2}"
    rm -f "$WORK/$1/learned"
    for after in 1000 5; do
        in_isolation "$1" learn --seal-after "$after" -- watched
        same_patterns "$WORK/$1/trace.json" watch.json
    done
    jq -e '.workloads[0].callsLowerBound' "$WORK/$1/trace.json"
}

@test "ptrace and eBPF see the same patterns in one life of each server" {
    loses_nothing gunicorn gunicorn python3-flask apache2-utils
    loses_nothing memcached memcached
    loses_nothing nginx nginx-light apache2-utils
    loses_nothing postgres postgresql
    loses_nothing redis redis-server redis-tools
}

@test "gunicorn operates under the default fit" {
    operates gunicorn safe gunicorn python3-flask apache2-utils
}

@test "gunicorn operates under --fit broad" {
    operates gunicorn broad gunicorn python3-flask apache2-utils
}

@test "memcached operates under the default fit" {
    operates memcached safe memcached
}

@test "memcached operates under --fit broad" {
    operates memcached broad memcached
}

@test "nginx operates under the default fit" {
    operates nginx safe nginx-light apache2-utils
}

@test "nginx operates under --fit broad" {
    operates nginx broad nginx-light apache2-utils
}

@test "PostgreSQL operates under the default fit" {
    operates postgres safe postgresql
}

@test "PostgreSQL operates under --fit broad" {
    operates postgres broad postgresql
}

@test "PostgreSQL outlives a denied call, and its one event mends the profile" {
    learn postgres postgresql
    cd "$WORK/postgres"
    snug gen --allow symlink --allow symlinkat -o lacking.json trace.json
    chmod 644 lacking.json
    in_isolation postgres mend new_tablespace "$PWD/lacking.json"
    contains "$(<said)" "Operation not permitted"
    [[ $(jq -r '"\(.call.name) \(.process) \(.action)"' events.jsonl) == @(chmod|fchmodat)" postgres EPERM" ]]
}

@test "Redis operates under the default fit" {
    operates redis safe redis-server redis-tools
}

@test "Redis operates under --fit broad" {
    operates redis broad redis-server redis-tools
}
