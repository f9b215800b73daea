#!/usr/bin/env bats

load ../lib/helpers
load engines

setup_file() {
    ((EUID == 0)) || return 0
    start_docker
    import_image snug/test run_stray
}

teardown_file() {
    stop_docker
}

@test "a short-lived program that exists only in a container has source lines" {
    need_ebpf
    local line
    line=$(grep -n 'socket(AF_INET' "$ROOT/tests/workloads/run_stray.c" | cut -d: -f1)
    snug trace --container -o t.json -- docker run --rm --pull never --network none snug/test run_stray stray
    run -0 snug show --format json t.json 'socket(AF_INET)'
    [[ $(jq -r '.sightings[0].program' <<<"$output") == /usr/local/bin/run_stray ]]
    [[ $(jq -r '.sightings[0].frames[1]' <<<"$output") == "phone_home (run_stray.c:$line)" ]]
}
