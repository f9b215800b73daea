#!/usr/bin/env bats
# examples/container, by the steps of its README.

load ../lib/helpers
load engines
load enforcers
load static

setup_file() {
    ((EUID == 0)) || return 0
    need_static
    need_package docker-compose
    start_docker
    import_image snug/base
    cd "$BATS_FILE_TMPDIR" || return
    cp "$ROOT"/examples/container/{Dockerfile,*.yaml} "$STATIC" .
    build --target web -t example/web
    mkdir -m 777 traces
    docker-compose up -d record
    wait_until state_is "$(docker-compose ps -q record)" Health.Status healthy
    docker-compose stop record
    mkdir profiles
    ./snug-static gen -o profiles/web.json traces/web.trace.json
    ./snug-static gen -o profiles/health.json traces/health.trace.json
}

teardown_file() {
    stop_docker
}

setup() {
    need_root
    cd "$BATS_FILE_TMPDIR" || return
}

teardown() {
    stop_kubernetes
    ((EUID != 0)) || remove_containers
}

build() {
    docker build -q --network none --build-arg BASE=snug/base "$@" .
}

# Usage: fetch CONTAINER [PAGE]
fetch() {
    docker exec "$1" wget -q -O - "http://127.0.0.1:8080/${2-}"
}

# Usage: serves_confined CONTAINER   httpd would execute a page in cgi-bin.
serves_confined() {
    wait_until fetch "$1"
    same "$(fetch "$1")" hello
    run ! fetch "$1" cgi-bin/script
    same "$(timeout 20 docker wait "$1")" 159
    contains "$(docker logs "$1" 2>&1)" "snug: blocked "
}

# Usage: run_in_pod FILE CONTAINER OPTION...
# There is no kubelet here, so Docker runs the container as the file describes it.
run_in_pod() {
    local words
    mapfile -t words < <(python3 -c 'import json, sys, yaml; json.dump(yaml.safe_load(sys.stdin), sys.stdout)' <"$1" |
        jq -r --arg name "$2" --arg volumes "$BATS_TEST_TMPDIR" '
            .spec | (.initContainers + .containers)[] | select(.name == $name)
            | (.volumeMounts[] | "--volume=\($volumes)/\(.name):\(.mountPath):\(if .readOnly then "ro" else "rw" end)"),
              "--entrypoint=\(.command[0])", .image, .command[1:][], .args[]?')
    docker run "${LOCKED[@]}" "${@:3}" "${words[@]}"
}

@test "the compose file's service is healthy under the profiles that it recorded" {
    local web
    docker-compose up -d
    web=$(docker-compose ps -q web)
    same "$(docker ps -q --no-trunc)" "$web"
    wait_until state_is "$web" Health.Status healthy
    serves_confined "$web"
}

@test "the Dockerfile's image is healthy, and the prefix confines a health check" {
    build -t example/confined
    docker run -d --name web --read-only --cap-drop ALL --network none example/confined
    wait_until state_is web Health.Status healthy
    run -0 docker exec web mkdir /dev/shm/free
    run -159 docker exec web /snug/snug run -p /etc/snug/health.json -- mkdir /dev/shm/made
    contains "$output" "blocked mkdir"
    serves_confined web
}

@test "the containers of the pods record the server, and then confine it" {
    build --target snug -t example/snug
    mkdir -m 777 "$BATS_TEST_TMPDIR"/{snug,traces,profiles}
    run_in_pod pod-record.yaml snug --rm
    run_in_pod pod-record.yaml web -d --name recorded
    run_in_pod pod-record.yaml trace -d --name trace
    wait_until fetch recorded
    docker kill -s TERM trace
    stops_with 143 recorded
    same "$(timeout 20 docker wait trace)" 0
    docker logs trace &>"$BATS_TEST_TMPDIR/pod.trace.json"
    ./snug-static gen -o "$BATS_TEST_TMPDIR/profiles/web.json" "$BATS_TEST_TMPDIR/pod.trace.json"

    rm "$BATS_TEST_TMPDIR/snug/snug"
    run_in_pod pod.yaml snug --rm
    run_in_pod pod.yaml web -d --name web
    serves_confined web
}

@test "the API server admits both pods under the restricted standard" {
    local examples=$PWD
    cd "$BATS_TEST_TMPDIR"
    start_kubernetes
    wait_until kube label namespace default pod-security.kubernetes.io/enforce=restricted
    kube create serviceaccount default
    kube create configmap web-profiles --from-file "$examples/profiles/web.json"
    wait_until kube apply -f "$examples/pod.yaml"
    kube apply -f "$examples/pod-record.yaml"
    sed 's/readOnly:/readonly:/' "$examples/pod.yaml" >wrong.yaml
    run -1 kube create --dry-run=server -f wrong.yaml
    contains "$output" "unknown field"
    sed '/capabilities/d' "$examples/pod.yaml" >wrong.yaml
    run -1 kube create --dry-run=server -f wrong.yaml
    contains "$output" "violates PodSecurity"
}
