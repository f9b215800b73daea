#!/usr/bin/env bats
# Warnings of a target that is probably not what the user meant.

load ../lib/helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    # The warning goes by the command's words alone.
    for name in docker podman docker-compose kubectl; do
        cp "$(type -P echo)" "$name"
    done
}

@test "trace and check warn of an engine's client that starts a container" {
    local command
    profile_of p ./docker
    for command in "./docker run image" "env ./podman --remote exec web sh" \
        "./docker compose -p run up" "./docker-compose up" "./kubectl exec pod"; do
        # shellcheck disable=SC2086 # The words are meant to split.
        run -0 snug trace -o t.json -- $command
        contains "$output" "is an engine's client"
    done
    run -0 snug check -p p.json -- ./docker run image
    contains "$output" "warning: docker is an engine's client"
}

@test "a client that starts nothing, and any other program, get no warning" {
    run -0 snug trace -o t.json -- ./docker ps
    lacks "$output" warning
    run -0 snug trace -o t.json -- echo run docker
    lacks "$output" warning
}

@test "--container refuses an exec, whatever words follow it" {
    need_ebpf
    local command
    for command in "./docker exec web npm run test" "./docker compose exec web npm run test" \
        "./docker-compose exec web touch start"; do
        # shellcheck disable=SC2086 # The words are meant to split.
        run -125 snug trace --container -o t.json -- $command
        contains "$output" "use --cgroup"
        lacks "$output" web
    done
}

@test "--container puts its option after the client's subcommand, not a wrapper's" {
    need_ebpf
    run -125 snug trace --container -o t.json -- echo exec run docker run image
    contains "$output" "exec run docker run --cidfile="
}

# The back end is refused after the warning, so nothing is traced.
@test "--cgroup warns of the root, and not of a cgroup below it" {
    local top below
    top=$(findmnt -n -f -t cgroup2 -o TARGET) || skip "needs cgroup v2"
    [[ ! -e $top/cgroup.type ]] || skip "needs the root of cgroup v2"
    run -125 snug trace --backend ptrace --cgroup "$top/."
    contains "$output" "is the root cgroup, so this records the whole machine"

    below=$(mktemp -d "$top/snug-test.XXXXXX") || skip "needs to make a cgroup"
    run snug trace --backend ptrace --cgroup "$below"
    rmdir "$below"
    contains "$output" "needs the eBPF back end"
    lacks "$output" warning
}
