#!/usr/bin/env bats

load ../lib/helpers
load engines

IMAGE=snug/test
NO_NEW_PRIVILEGES=--security-opt=no-new-privileges

setup_file() {
    ((EUID == 0)) || return 0
    cd "$BATS_FILE_TMPDIR" || return
    start_docker
    import_image "$IMAGE" jq run_stray run_call
    profile_of stray run_stray
    snug gen --assume-no-new-privileges -o assumed.json stray.trace.json
    # With no margin, the runtime's entries alone must start the container.
    snug gen --fit exact -o exact.json stray.trace.json
}

teardown_file() {
    stop_docker
}

setup() {
    need_root
    cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR"/*.json .
}

# Usage: starts TIMES PROFILE [OPTION...]
starts() {
    local round
    for ((round = 1; round <= $1; round++)); do
        echo "round $round"
        run -0 docker_confined "${@:2}" "$IMAGE" run_stray
        [[ $output == "done" ]]
    done
}

@test "a generated profile starts a container 20 times of 20" {
    starts 20 stray.json
}

@test "a generated profile starts a container 20 times of 20 with no-new-privileges" {
    starts 20 stray.json "$NO_NEW_PRIVILEGES"
}

@test "--assume-no-new-privileges starts 20 times of 20 with that option, and not without" {
    starts 20 assumed.json "$NO_NEW_PRIVILEGES"
    run ! docker_confined assumed.json "$IMAGE" run_stray
    lacks "$output" "done"
}

@test "an exact profile starts a container, as root and as another user" {
    starts 1 exact.json
    starts 1 exact.json "$NO_NEW_PRIVILEGES"
    starts 1 exact.json --user 65534:65534
}

@test "a stray call in a container is killed" {
    run -0 docker run --rm --pull never --network none "$IMAGE" run_stray inet
    [[ ${lines[0]} == strayed ]]
    run -159 docker_confined stray.json "$IMAGE" run_stray inet
    [[ -z $output ]]
    run -159 docker_confined stray.json "$NO_NEW_PRIVILEGES" "$IMAGE" run_stray inet
    [[ -z $output ]]
}

@test "a blocked call in a container never executes" {
    mkdir shared
    run -159 docker_confined stray.json -v "$PWD/shared:/shared" "$IMAGE" \
        run_call mkdirat AT_FDCWD @/shared/made 0700
    [[ ! -e shared/made ]]
}

@test "jq, traced on the host, works on other input in a container" {
    echo '[1, 2]' >small.json
    profile_of jq jq add small.json
    run -0 docker_confined jq.json -i "$IMAGE" jq add < <(jq -n '[range(100000)]')
    [[ $output == 4999950000 ]]
}
