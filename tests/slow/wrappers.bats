#!/usr/bin/env bats
# Profiles as the real tools save them.

load ../lib/helpers
load engines
load enforcers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    need_root
    profile_of tool probe_call getppid
}

teardown() {
    stop_kubernetes
    stop_docker
}

@test "what kubectl saves means what was applied" {
    need_data
    start_kubernetes
    snug gen --format kubernetes -o tool.yaml tool.json
    kube create -f "$DATA/spo-seccompprofile-crd.yaml"
    wait_until kube apply -f tool.yaml
    local what form
    for what in seccompprofile/tool seccompprofiles.v1beta1.security-profiles-operator.x-k8s.io; do
        for form in yaml json; do
            kube get "$what" --show-managed-fields -o "$form" >saved
            grep -q managedFields saved
            contains "$(snug diff tool.yaml saved)" "They mean the same."
        done
    done
}

@test "runc's config.json is read once it has a profile" {
    need_package runc
    runc spec
    run -2 snug show config.json
    contains "$output" "no linux.seccomp"
    jq --slurpfile profile tool.json '.linux.seccomp = $profile[0]' config.json >filled.json
    contains "$(snug diff tool.json filled.json)" "They mean the same."
}

@test "the remedy for docker inspect gives the container's profile" {
    start_docker
    import_image snug/test
    docker create --name made --network none --security-opt seccomp=tool.json snug/test true
    docker inspect made >inspected.json
    run -2 snug show inspected.json
    contains "$output" "the output of docker inspect"
    [[ $output =~ (docker\ inspect\ -f.*)\;\ if ]]
    sh -c "${BASH_REMATCH[1]/CONTAINER/made}" >taken.json
    contains "$(snug diff tool.json taken.json)" "They mean the same."
}
