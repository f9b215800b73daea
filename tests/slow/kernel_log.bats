#!/usr/bin/env bats

export BATS_TEST_TIMEOUT=600

load ../lib/helpers
load engines

IMAGE=snug/kernel-log

setup_file() {
    ((EUID == 0)) || return 0
    cd "$BATS_FILE_TMPDIR" || return
    # The kernel's log is shared and keeps old records, so the name is new.
    export TOOL=stray-$RANDOM$RANDOM
    cp "$PROGRAMS/run_stray" "$TOOL"
    start_docker
    PATH=$PWD:$PATH import_image "$IMAGE" "$TOOL"
    profile_of kill "./$TOOL"
    snug gen --on-violation log -o log.json kill.trace.json
}

teardown_file() {
    stop_docker
}

# The kernel prints ten records in five seconds, whoever causes them, and a test that
# runs beside this one may use them all for minutes.
stray_until_logged() {
    local tries
    for ((tries = 0; tries < 50; tries++)); do
        run -0 docker_confined log.json "$IMAGE" "$TOOL" inet
        same "${lines[0]}" strayed
        sleep 0.5
        dmesg >dmesg.log
        grep -q "type=1326 .*$TOOL" dmesg.log && return
        sleep 5
    done
    echo "dmesg never showed the record; does auditd take them?"
    return 1
}

@test "the kernel's log of a container under a logging profile mends that profile" {
    need_root
    cp "$BATS_FILE_TMPDIR"/*.json .
    stray_until_logged
    run -159 docker_confined kill.json "$IMAGE" "$TOOL" inet

    run -0 snug gen --on-violation kill --only "$TOOL" -o mended.json log.json dmesg.log
    contains "$output" "socket(AF_UNIX"
    same "$(jq -r .defaultAction mended.json)" SCMP_ACT_KILL_PROCESS
    same "$(jq -c '[.syscalls[] | select(.["x-origin"] == "event") | .names[]]' mended.json)" \
        '["socket"]'
    run -0 docker_confined mended.json "$IMAGE" "$TOOL" inet
    same "$output" $'strayed\ndone'
}

child_is_logged() {
    docker exec "$1" sh -c "$TOOL inet; echo \$?" >said 2>&1
    sleep 1
    dmesg >kernel.log
    grep -q "type=1326 .*$TOOL.* sig=31" kernel.log
}

@test "a child's violation leaves the container running, and the kernel's log names the call" {
    need_root
    local id tries
    snug trace --container -o t.json -- docker run --rm --network none "$IMAGE" sh -c "$TOOL; sleep 0.1; echo \$?"
    snug gen -o app.json t.json
    id=$(docker_confined app.json -d "$IMAGE" sleep 100)
    for ((tries = 0; tries < 250; tries++)); do
        ! child_is_logged "$id" || break
    done
    contains "$(<said)" 159
    same "$(docker inspect -f '{{.State.Running}}' "$id")" true
    docker rm -f "$id"
    run -0 snug gen --only "$TOOL" -o mended.json app.json kernel.log
    contains "$output" "socket in $TOOL"
}
