#!/usr/bin/env bats
# snug trace --container, with real engines.
# shellcheck disable=SC2016 # Scripts in single quotes are for the workload.

load ../lib/helpers
load ../lib/stages
load engines
load podman

IMAGE=snug/test
DOCKER_RUN=(docker run --rm --pull never --network none)
PODMAN_RUN=(podman run --rm --network none)
# It ends when the test makes the file.
WAITER=(sh -c 'touch /shared/ready; until [ -e /shared/go ]; do sleep 0.05; done; trace_work call getsid')

setup_file() {
    ((EUID == 0)) || return 0
    need_package nginx-light
    start_docker
    import_image "$IMAGE" trace_work run_stray stage_work nginx
    # Podman reads it too, and fails if it is absent.
    mkdir -p "$DOCKER_CONFIG"
    echo "{}" >"$DOCKER_CONFIG/config.json"
    start_podman trace_work run_stray
}

teardown_file() {
    stop_docker
    stop_podman
}

setup() {
    need_ebpf
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -m 777 shared
    SHARE=--volume=$PWD/shared:/shared
}

teardown() {
    ((EUID == 0)) || return 0
    docker ps -aq | xargs -r docker rm -f >/dev/null
    podman rm --all --force --time 0 >/dev/null
    if [[ -n ${tracer-} ]]; then
        kill "$tracer" || true
        wait "$tracer" || true
    fi
}

trace() {
    snug trace --container -o t.json "$@"
}

start() {
    snug trace --container -o t.json "$@" >out 2>err 3>&- &
    tracer=$!
}

finish() {
    wait "$tracer" || {
        cat err
        return 1
    }
    tracer=
}

# The calls that only trace_work makes.
marks_are() {
    diff <(echo "$1") <(jq -r '[.calls[].name | select(IN("getcpu", "getsid", "times"))]
                               + [.workloads[].incomplete[]?] | join(" ")' t.json)
}

# Usage: traces_and_confines ROOT ENGINE_COMMAND...
traces_and_confines() {
    local root=$1 essence='[.workloads[0].programs[].traits, (.calls[] | select(.name != "munmap") | del(.site))]'
    shift

    run -0 trace -- "$@" "$root" run_stray
    [[ ${lines[0]} == "done" ]]
    [[ $(jq -r '.workloads[0].programs[].path' t.json) == /usr/local/bin/run_stray ]]
    # The dynamic loader's calls show that nothing at the start was missed.
    # It unmaps its cache, which the image lacks.
    snug trace --backend ptrace -o host.json -- run_stray | cat
    diff <(jq "$essence" host.json) <(jq "$essence" t.json)

    snug gen -o p.json t.json
    run -0 "${@:1:2}" --security-opt "seccomp=$PWD/p.json" "${@:3}" "$root" run_stray
    [[ $output == "done" ]]
    run -159 "${@:1:2}" --security-opt "seccomp=$PWD/p.json" "${@:3}" "$root" run_stray inet
    lacks "$output" strayed
}

fetch_page() {
    [[ $(docker exec web wget -qO- http://127.0.0.1:8080/ 2>/dev/null) == hello ]]
}

use_nginx() {
    wait_until fetch_page
    run ! docker exec web wget -qO- http://127.0.0.1:8080/absent
    contains "$output" 404
    docker kill --signal QUIT web
}

@test "Docker: a short command is traced from its start, and runs under its profile" {
    traces_and_confines "$IMAGE" "${DOCKER_RUN[@]}"
}

@test "Podman: a short command is traced from its start, and runs under its profile" {
    traces_and_confines "$PODMAN_ROOTFS" "${PODMAN_RUN[@]}" --rootfs
}

@test "Docker: nginx is traced, and serves under its profile" {
    echo hello >shared/index.html
    cat >shared/nginx.conf <<'END'
daemon off;
pid /tmp/nginx.pid;
error_log stderr notice;
events {}
http {
    access_log /tmp/access.log;
    client_body_temp_path /tmp; proxy_temp_path /tmp; fastcgi_temp_path /tmp;
    uwsgi_temp_path /tmp; scgi_temp_path /tmp;
    sendfile on;
    server { listen 127.0.0.1:8080; root /shared; }
}
END
    local web=(--name web --user 65534:65534 "$SHARE" "$IMAGE" nginx -e stderr -c /shared/nginx.conf)

    start -- "${DOCKER_RUN[@]}" "${web[@]}"
    use_nginx
    finish
    contains "$(traced_names t.json)" " listen "
    contains "$(traced_names t.json)" " sendfile "

    snug gen -o p.json t.json
    docker_confined p.json "${web[@]}" 2>err 3>&- &
    tracer=$!
    use_nginx
    finish
    contains "$(<err)" "exited with code 0"
    lacks "$(<err)" "exited on signal"
}

@test "Docker: docker exec is recorded, and other containers are not" {
    docker run -d --rm --network none --name older "$IMAGE" sleep 100
    start -- "${DOCKER_RUN[@]}" --name own "$SHARE" "$IMAGE" "${WAITER[@]}"
    wait_until test -e shared/ready
    docker exec older trace_work call getcpu
    "${DOCKER_RUN[@]}" "$IMAGE" trace_work call getcpu
    docker exec own trace_work call times
    # Another container is no reason to go on waiting.
    docker run -d --rm --network none "$IMAGE" sleep 1000
    touch shared/go
    finish
    marks_are "getsid times"
    lacks "$(traced_names t.json)" " setns "
}

@test "Podman: podman exec is recorded, and another container is not" {
    start -- "${PODMAN_RUN[@]}" --name own "$SHARE" --rootfs "$PODMAN_ROOTFS" "${WAITER[@]}"
    wait_until test -e shared/ready
    "${PODMAN_RUN[@]}" --rootfs "$PODMAN_ROOTFS" trace_work call getcpu
    podman exec own trace_work call times
    touch shared/go
    finish
    marks_are "getsid times"
}

@test "Podman: the engine may start in a mount namespace of its own" {
    trace -- unshare --mount "${PODMAN_RUN[@]}" --rootfs "$PODMAN_ROOTFS" trace_work call getsid
    marks_are getsid
    [[ $(jq -r '.workloads[0].programs[].path' t.json) == /usr/local/bin/trace_work ]]
}

@test "Docker: a detached container is followed to its end" {
    start -- "${DOCKER_RUN[@]}" -d "$SHARE" "$IMAGE" "${WAITER[@]}"
    wait_until grep -q 'waiting for' err
    touch shared/go
    finish
    marks_are getsid
}

@test "Docker: --only, the caller's own --cidfile and the exit status all work" {
    run -6 trace --only trace_work -- "${DOCKER_RUN[@]}" --cidfile id "$IMAGE" \
        sh -c 'run_stray inet; trace_work call getsid; exit 6'
    marks_are getsid
    lacks "$(traced_names t.json)" " socket "
    grep -Eqx '[0-9a-f]{64}' id
}

@test "Docker: a --cidfile among the container's arguments is not the engine's" {
    trace -- "${DOCKER_RUN[@]}" "$IMAGE" sh -c 'trace_work call getsid' - --cidfile id
    marks_are getsid
}

@test "Docker: a call that the engine's own filter refuses is recorded" {
    echo '{"defaultAction": "SCMP_ACT_ALLOW", "syscalls":
           [{"names": ["getsid"], "action": "SCMP_ACT_ERRNO"}]}' >refuse.json
    run -0 trace -- "${DOCKER_RUN[@]}" --security-opt seccomp=refuse.json "$IMAGE" trace_work report
    [[ ${lines[0]} == EPERM ]]
    marks_are getsid
}

@test "a client that starts no container is an error, and leaves nothing behind" {
    mkdir scratch
    TMPDIR=$PWD/scratch run -125 trace -- "${DOCKER_RUN[@]}" snug/absent true
    contains "$output" "no container started"
    run -125 trace -- docker ps
    contains "$output" "--container needs a command that runs one"
    [[ ! -e t.json && -z $(ls -A scratch) ]]
}

@test "a container's trace has its stages" {
    trace -- "${DOCKER_RUN[@]}" "$IMAGE" stage_work wait mark:1 listen mark:2 wait mark:3
    same "$(serving_marks t.json)" 3
}
