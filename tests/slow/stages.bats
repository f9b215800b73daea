#!/usr/bin/env bats
# Real servers under stages. LIVES says how often each of four is started.

BATS_TEST_TIMEOUT=${BATS_TEST_TIMEOUT:-900}

load ../lib/helpers
load ../lib/stages
load engines
load margin
load services

# Usage: count_grants PROFILE PATH CAPABILITIES-KEY
count_grants() {
    snug show --format json "$1" | jq "[.$3[].calls[] | sub(\"[(].*\"; \"\")] | unique | length"
    jq "[$2 | select(.action == \"SCMP_ACT_ALLOW\" and .[\"x-origin\"] != \"runtime\") | .names[]] | unique | length" "$1"
}

# Usage: loses_sockets SERVICE PACKAGE...   Prints its row of the table in docs/fitting.md.
loses_sockets() {
    local fit name
    learn "$@"
    for fit in broad safe; do
        snug gen --stages --fit "$fit" -o "$WORK/$1/$fit.json" "$WORK/$1/trace.json" 2>gen.err
        chmod 644 "$WORK/$1/$fit.json"
        for name in socket bind listen; do
            contains "$(allowed_names "$WORK/$1/$fit.json")" " $name "
            lacks "$(serving_names "$WORK/$1/$fit.json")" " $name "
        done
    done
    {
        count_grants "$WORK/$1/safe.json" '(.syscalls + .["x-snug"].syscalls)[]' capabilities
        count_grants "$WORK/$1/safe.json" '.["x-snug"].stages[0].syscalls[]' servingCapabilities
    } | xargs echo "# $1" >&3
    sed -n 's/^ *only at start-up/#&/p' gen.err >&3
}

# Usage: lives SERVICE
lives() {
    in_isolation "$1" lives "${LIVES:-5}" "$WORK/$1/safe.json"
}

@test "nginx's workers lose their sockets, and it lives through load and upkeep" {
    loses_sockets nginx nginx-light apache2-utils
    lives nginx
    in_isolation nginx broad "$WORK/nginx/broad.json"
}

@test "Redis loses its sockets, and lives through load" {
    loses_sockets redis redis-server redis-tools
    lives redis
}

@test "Redis cannot move to another port while serving, and can without stages" {
    loses_sockets redis redis-server redis-tools 3>/dev/null
    snug gen --no-stages -o "$WORK/redis/whole.json" "$WORK/redis/safe.json"
    chmod 644 "$WORK/redis/whole.json"
    in_isolation redis once move_port 0 "$WORK/redis/whole.json"
    in_isolation redis once move_port 159 "$WORK/redis/safe.json"
    contains "$(<"$WORK/redis/life/log")" "was allowed only at start-up"
}

@test "memcached loses its sockets, and operates" {
    loses_sockets memcached memcached
    in_isolation memcached safe "$WORK/memcached/safe.json"
}

@test "PostgreSQL loses its sockets, and operates" {
    loses_sockets postgres postgresql
    in_isolation postgres safe "$WORK/postgres/safe.json"
}

@test "gunicorn loses its sockets, and lives through upkeep" {
    loses_sockets gunicorn gunicorn python3-flask apache2-utils
    in_isolation gunicorn broad "$WORK/gunicorn/broad.json"
}

@test "a Python server loses its sockets, and lives through load" {
    loses_sockets python python3 apache2-utils
    lives python
}

@test "a Go server loses its sockets, and lives through load" {
    need_root
    CGO_ENABLED=0 GOCACHE=$BUILD/go-cache go build -o "$WORK/stage_server" "$ROOT/tests/workloads/stage_server.go"
    chmod 755 "$WORK/stage_server"
    loses_sockets go golang-go apache2-utils
    lives go
}
