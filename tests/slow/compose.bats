#!/usr/bin/env bats
# snug trace --container with compose: Debian's, and conda-forge's as a plugin.

load ../lib/helpers
load ../lib/workloads
load engines
load enforcers

IMAGE=snug/test

setup_file() {
    ((EUID == 0)) || return 0
    need_package docker-compose redis-server redis-tools
    start_docker
    import_image "$IMAGE" trace_work redis-server redis-cli
}

teardown_file() {
    stop_docker
}

setup() {
    need_ebpf
    tracer=
    mkdir "$BATS_TEST_TMPDIR/shop" && cd "$BATS_TEST_TMPDIR/shop" || return
    cat >compose.yaml <<END
services:
  web:
    image: $IMAGE
    network_mode: none
    stop_signal: SIGKILL
    command: [httpd, -f, -p, "127.0.0.1:8080", -h, /bin]
  cache:
    image: $IMAGE
    network_mode: none
    command: [redis-server, --save, ""]
    healthcheck: {test: [CMD, redis-cli, ping], interval: 300ms, retries: 20}
END
}

teardown() {
    ((EUID == 0)) || return 0
    docker ps -aq | xargs -r docker rm -f >/dev/null
    stop_tracer
}

use_debians() {
    COMPOSE=(docker-compose)
}

use_plugin() {
    need_conda docker-compose
    mkdir -p "$DOCKER_CONFIG/cli-plugins"
    ln -sf "$CONDA/docker-compose/bin/docker-compose" "$DOCKER_CONFIG/cli-plugins"
    COMPOSE=(docker compose)
}

# Usage: container_of SERVICE
container_of() {
    docker ps -q --filter label=com.docker.compose.project=shop --filter "label=com.docker.compose.service=$1"
}

is_healthy() {
    [[ $(docker inspect -f '{{.State.Health.Status}}' "$(container_of cache)" 2>&1) == healthy ]]
}

serves() {
    docker exec "$(container_of web)" wget -qO /dev/null http://127.0.0.1:8080/busybox 2>/dev/null
}

use_services() {
    wait_until is_healthy
    wait_until serves
}

gives_a_profile_for_each_service() {
    local service

    start_tracer --container -- "${COMPOSE[@]}" up
    use_services
    "${COMPOSE[@]}" stop
    finish_tracer
    same "$(labels)" "cache web"
    same "$(workload cache '[.programs[].path]')" '["/usr/local/bin/redis-cli","/usr/local/bin/redis-server"]'
    for service in web cache; do
        contains "$(<err)" "next: snug gen -o $service.json --label $service t.json"
        run -0 snug gen -o "$service.json" --label "$service" t.json
        lacks "$output" "already running"
        lacks_runtime " $(jq -r '[.syscalls[] | select(.["x-origin"] == "observed").names[]] | join(" ")' "$service.json") "
    done
    contains "$(allowed_names cache.json)" " accept4 "
    lacks "$(allowed_names web.json)" " epoll_create "
    lacks "$(allowed_names cache.json)" " sendfile "

    cat >compose.override.yaml <<END
services:
  web: {security_opt: ["seccomp=web.json"]}
  cache: {security_opt: ["seccomp=cache.json"]}
END
    "${COMPOSE[@]}" up -d
    use_services
    for service in web cache; do
        run -159 docker exec "$(container_of "$service")" sync
    done
    is_healthy
}

leaves_others_alone() {
    "${COMPOSE[@]}" -p other up -d cache
    start_tracer --container --label smoke -- "${COMPOSE[@]}" -p shop up -d web
    wait_until grep -q 'waiting for httpd' err
    "${COMPOSE[@]}" -p other run --rm web trace_work call getcpu
    "${COMPOSE[@]}" -p shop run --rm web trace_work call getcpu
    # An image that compose has built gives these labels to any container.
    docker run --rm --network none --label com.docker.compose.project=shop \
        --label com.docker.compose.service=web "$IMAGE" trace_work call getsid
    docker exec "$(container_of web)" trace_work call times
    # This ends the project's own containers, and no other.
    kill -TERM "$tracer"
    finish_tracer
    same "$(labels)" web/smoke
    same "$(marks_of web/smoke)" times
    lacks "$(traced_names t.json)" " getcpu "
    [[ -z $(container_of web) && $(docker ps -q | wc -l) == 1 ]]
    snug gen --label web -o web.json t.json
}

records_a_short_run() {
    run -6 snug trace --container -o t.json -- "${COMPOSE[@]}" run --rm -T web sh -c 'trace_work call getsid; exit 6' </dev/null
    same "$(labels)" web
    same "$(marks_of web)" getsid
    lacks "$output" "could not"
}

@test "docker-compose: each service is recorded, and runs healthy under its own profile" {
    use_debians
    gives_a_profile_for_each_service
}

@test "docker compose: each service is recorded, and runs healthy under its own profile" {
    use_plugin
    gives_a_profile_for_each_service
}

@test "docker-compose: other projects and containers are neither recorded nor ended" {
    use_debians
    leaves_others_alone
}

@test "docker compose: other projects and containers are neither recorded nor ended" {
    use_plugin
    leaves_others_alone
}

@test "docker-compose: run --rm is recorded, and gives its status" {
    use_debians
    records_a_short_run
}

@test "docker compose: run --rm is recorded, and gives its status" {
    use_plugin
    records_a_short_run
}

@test "replicas make one workload, and --only holds in each" {
    cat >compose.yaml <<END
services:
  job: {image: $IMAGE, network_mode: none, command: [sh, -c, "sync; trace_work call getsid"]}
  idle: {image: $IMAGE, network_mode: none, command: ["true"]}
END
    snug trace --container --only trace_work -o t.json -- docker-compose up --scale job=3
    same "$(labels)" job
    lacks "$(calls_of job)" " sync "
    local replicated
    replicated=$(workload job .calls)
    snug trace --container --only trace_work -o t.json -- docker-compose run --rm -T job </dev/null
    same "$replicated" "$((3 * $(workload job .calls)))"
}

@test "a project that compose cannot read is an error before anything starts" {
    run -125 snug trace --container -o t.json -- docker-compose -f absent.yaml up
    contains "$output" "cannot ask for the project's containers"
    contains "$output" absent.yaml
    [[ ! -e t.json ]]
}

@test "a project that is running already gives no trace" {
    docker-compose up -d
    run -125 snug trace --container -o t.json -- docker-compose up -d
    contains "$output" "one that is running already does not count"
    wait_until is_healthy
}
