#!/usr/bin/env bats
# snug trace --cgroup, on cgroups that hold real containers.

load ../lib/helpers
load ../lib/workloads
load engines
load enforcers
load podman

IMAGE=snug/test
# It makes calls all the time, so that snug sees it.
BUSY=(sh -c 'while sleep 0.1; do trace_work call getcpu; done')
# It waits for its input to end, so that snug can read its files under any load.
SLOW=(sh -c 'read -r line; exec trace_work call getsid')

setup_file() {
    ((EUID == 0)) || return 0
    start_docker
    import_image "$IMAGE" trace_work
    mkdir -p "$DOCKER_CONFIG"
    echo "{}" >"$DOCKER_CONFIG/config.json"
    start_podman trace_work
}

teardown_file() {
    stop_docker
    stop_podman
}

setup() {
    need_ebpf
    cd "$BATS_TEST_TMPDIR" || return
    tracer=
    TOP=$(findmnt -n -f -t cgroup2 -o TARGET)
    POD=$(unique_name)
    mkdir "$TOP/$POD"
    IN_POD=(--network none --cgroup-parent "/$POD")
}

teardown() {
    [[ -n ${POD-} ]] || return 0
    stop_tracer
    docker ps -aq | xargs -r docker rm -f >/dev/null
    podman rm --all --force --time 0 >/dev/null
    [[ ! -d state ]] || runc --root state list -q | xargs -rn 1 runc --root state delete --force
    wait_until remove_cgroup "$POD"
}

# Usage: attach [DIRECTORY]   Below the pod's cgroup.
attach() {
    start_tracer --cgroup "$TOP/$POD/${1-}"
    wait_until grep -q attached err
}

detach() {
    kill -INT "$tracer"
    finish_tracer
}

holds_roots() {
    [[ $(find "/proc/$tracer/fd" -lname 'mnt:*' | wc -l) == "$1" ]]
}

# Usage: holds_processes DIRECTORY COUNT
holds_processes() {
    [[ $(wc -l <"$TOP/$POD/$1/cgroup.procs") == "$2" ]]
}

@test "Docker: a health check is recorded, and the runtime that starts it is not" {
    local id round
    id=$(docker run -d "${IN_POD[@]}" --health-cmd 'trace_work call getsid' --health-interval 1ms "$IMAGE" "${BUSY[@]}")
    # The checks follow one another, so snug often arrives in the middle of one.
    for round in 1 2 3 4 5 6; do
        attach "$id"
        docker exec --user 65534 "$id" trace_work call times
        sleep 0.5
        detach
        echo "round $round"
        same "$(labels)" "$id"
        same "$(marks_of "$id")" "getcpu getsid times"
        lacks_runtime "$(calls_of "$id")"
        same "$(workload "$id" '[.programs[].path]')" '["/bin/busybox","/usr/local/bin/trace_work"]'
        contains "$(<err)" "that a container runtime made"
    done
}

@test "Docker: each container in a pod has its own workload, from its start if that is seen" {
    local old new
    old=$(docker run -d "${IN_POD[@]}" "$IMAGE" "${BUSY[@]}" | cut -c 1-12)
    attach
    sleep 2 | docker run -i --cidfile id "${IN_POD[@]}" "$IMAGE" "${SLOW[@]}"
    new=$(cut -c 1-12 id)
    run ! docker run "${IN_POD[@]}" "$IMAGE" absent
    docker run --rm --network none "$IMAGE" trace_work call times
    wait_until holds_roots 1
    detach

    same "$(labels)" "$(printf '%s\n' "$old" "$new" | sort | paste -sd ' ')"
    same "$(marks_of "$old") $(workload "$old" .attached)" "getcpu true"
    same "$(marks_of "$new") $(workload "$new" .attached)" "getsid null"
    lacks_runtime "$(traced_names t.json)"
    sleep 2 | snug trace --container -o alone.json -- docker run -i --rm --network none "$IMAGE" "${SLOW[@]}"
    same "$(workload "$new" .calls)" "$(jq '.workloads[0].calls' alone.json)"
    diff <(snug gen alone.json | jq -S 'del(.. | .comment?)') <(snug gen --label "$new" t.json | jq -S 'del(.. | .comment?)')

    snug gen --label "$new" -o new.json t.json
    docker_confined new.json "$IMAGE" trace_work call getsid
    run -0 snug gen -o both.json t.json
    contains "$output" "together; --label picks one"
}

# Where cgroup v2 is the only kind, Podman puts conmon there by itself.
@test "Podman: a pod's containers are apart, and conmon is left out" {
    local pod old
    pod=$POD/$(sha256sum <<<"$POD" | cut -c 1-64)
    mkdir -p "$TOP/$pod/conmon"
    # shellcheck disable=SC2016 # It is for the inner shell.
    podman_in_pod() {
        sh -c 'echo $$ >"$0/conmon/cgroup.procs" && exec "$@"' "$TOP/$pod" \
            podman run --cgroup-parent "/$pod" "$@"
    }
    old=$(podman_in_pod -d --rootfs "$PODMAN_ROOTFS" "${BUSY[@]}" 3>&-)
    attach
    podman_in_pod --cidfile new --rootfs "$PODMAN_ROOTFS" trace_work call getsid
    sleep 0.5
    podman rm --force --time 0 "$old"
    detach
    same "$(jq -c '[.workloads[].programs[].path] | unique' t.json)" '["/bin/busybox","/usr/local/bin/trace_work"]'
    same "$(marks_of "${old:0:12}")" getcpu
    same "$(marks_of "$(cut -c 1-12 new)")" getsid
    lacks_runtime "$(traced_names t.json)"
}

# Usage: labels_by_cgroup RUNTIME...   For containers whose cgroups hold no id.
labels_by_cgroup() {
    export ROOTFS=$PODMAN_ROOTFS
    echo null >none.json
    write_bundle none.json ".linux.cgroupsPath = \"/$POD/old\"" "${BUSY[@]}"
    "$@" --root state run --detach old </dev/null >log 2>&1 3>&-
    attach
    "$@" --root state exec old trace_work call times </dev/null
    write_bundle none.json ".linux.cgroupsPath = \"/$POD/new\"" trace_work call getsid
    "$@" --root state run new </dev/null
    # shellcheck disable=SC2016 # It is for the inner shell.
    sh -c 'echo $$ >"$0/cgroup.procs" && exec trace_work call getitimer' "$TOP/$POD"
    detach
    "$@" --root state delete --force old

    same "$(labels)" "new old $POD"
    same "$(marks_of old) $(workload old .attached)" "getcpu times true"
    same "$(marks_of new) $(workload new .attached)" "getsid null"
    same "$(marks_of "$POD")" getitimer
    lacks_runtime "$(traced_names t.json)"
    same "$(jq -c '[.calls[].site.program // empty | sub(".*/"; "")] - ["dash"] | unique' t.json)" '["busybox","trace_work"]'
}

# The runtime exits at about the time that the command starts.
@test "runc: no detached exec is lost" {
    export ROOTFS=$PODMAN_ROOTFS
    echo null >none.json
    write_bundle none.json ".linux.cgroupsPath = \"/$POD/box\"" sh -c 'sleep 1000; :'
    runc --root state run --detach box </dev/null >log 2>&1 3>&-
    attach
    runc --root state exec box trace_work call getsid </dev/null
    detach
    local once
    once=$(workload box .calls)
    attach
    for _ in {1..40}; do
        runc --root state exec --detach box trace_work call getsid </dev/null >log 2>&1 3>&-
    done
    wait_until holds_processes box 2
    detach
    same "$(workload box .calls)" "$((40 * once))"
}

@test "runc: a container without an id is labelled by its cgroup" {
    labels_by_cgroup runc
}

@test "conda-forge's runc: a container without an id is labelled by its cgroup" {
    need_conda runc
    labels_by_cgroup "$CONDA/runc/bin/runc"
}
