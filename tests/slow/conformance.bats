#!/usr/bin/env bats

export BATS_TEST_TIMEOUT=600

load ../lib/helpers
load engines
load enforcers
load verdicts

IMAGE=snug/test
FOR_TINI=(--allow 'clone(0)' --allow 'ioctl(TIOCSPGRP)' --allow getpgrp --allow setpgid
    --allow rt_sigtimedwait --allow wait4 --allow kill --allow readlink)

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    need_package bubblewrap runc crun podman conmon tini runsc systemd python3-yaml
    export ROOTFS=$BATS_FILE_TMPDIR/rootfs
    make_rootfs "$ROOTFS" probe_call snug snug-linked
    mkdir forms && cd forms || return
    write_probe_forms
    ((EUID == 0)) || return 0
    cd .. && start_shielded_docker
    import_image "$IMAGE" probe_call
    start_containerd
}

teardown_file() {
    stop_docker
    stop_containerd
}

setup() {
    ulimit -c 0
    cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR"/forms/* .
}

teardown() {
    stop_kubernetes
}

@test "snug run conforms" {
    local call verdict
    conforms snug via_snug_unsupervised
    # The supervisor ends the tree at the first violation.
    while read -r call verdict; do
        run via_snug probe_call "$call" </dev/null
        ((status != 159)) || output=killed
        [[ $call:$output == "$call:$verdict" ]]
    done < <(expected snug)
}

@test "the C form conforms" {
    conforms c via_c
}

@test "bwrap conforms" {
    bwrap --ro-bind / / true || skip "this user may not make namespaces"
    conforms bwrap via_bwrap
}

@test "Docker conforms: run, exec, a terminal, another user, no-new-privileges" {
    need_root
    conforms "oci old-runc" via_docker
    conforms "oci old-runc" via_docker_exec
    conforms "oci old-runc" via_docker_terminal
    conforms "oci old-runc" via_docker --user=65534:65534
    conforms "oci old-runc" via_docker --security-opt=no-new-privileges
}

@test "docker run --init conforms, given what tini needs" {
    need_root
    run -159 via_docker --init probe_call getppid
    snug gen -o profile.json "${FOR_TINI[@]}" profile.json
    conforms "oci old-runc" via_docker --init
}

@test "with those options, tini starts a tool that never forks, and passes it a signal" {
    local container
    need_root
    snug gen -o profile.json "${FOR_TINI[@]}" plain.trace
    run -0 via_docker_terminal --init probe_call getppid
    [[ $output == ok ]]
    container=$(docker run -di --init --network none --security-opt seccomp=profile.json \
        "$IMAGE" probe_call --wait)
    wait_until eval "docker top $container | grep -q ':[0-9]* *probe_call'"
    docker kill -s TERM "$container"
    [[ $(docker wait "$container") == 143 ]]
}

@test "Podman conforms, with runc and with crun" {
    need_root
    conforms "oci old-runc" via_podman runc
    conforms "oci crun old-crun" via_podman crun
}

@test "containerd conforms, with the Docker form and with the resource's rules" {
    need_root
    conforms "oci old-runc" via_ctr profile.json
    conforms "oci old-runc" via_kubernetes
}

# Usage: runtime_conforms TRAITS PATH
runtime_conforms() {
    conforms "oci $1" via_runtime "$2"
    conforms "oci $1" via_runtime_exec "$2"
    snug gen --runtime "${2##*/}" -o profile.json plain.trace
    run -0 via_runtime "$2" probe_call getppid
    run -0 via_runtime_exec "$2" probe_call getppid
    snug gen --runtime "${2##*/}" --assume-no-new-privileges -o profile.json plain.trace
    write_bundle profile.json '.process.noNewPrivileges = true' probe_call getppid
    run -0 run_bundle "$2"
}

# Usage: starts_200 RUNTIME
# With no margin, so that the runtime's entries alone must do.
starts_200() {
    local privileges user round
    snug gen --fit exact -o profile.json plain.trace
    for privileges in true false; do
        for user in 0 65534; do
            write_bundle profile.json ".process.noNewPrivileges = $privileges
                | .process.user = {uid: $user, gid: $user}" probe_call getppid
            for ((round = 0; round < 50; round++)); do
                run_bundle "$1" || echo "status $?, as $user, with no-new-privileges $privileges"
            done
        done
    done >starts 2>&1
    sort starts | uniq -c
    [[ $(sort starts | uniq -c | xargs) == "200 ok" ]]
}

@test "Debian's runc conforms, and starts 200 containers of 200" {
    need_root
    runtime_conforms old-runc runc
    starts_200 runc
}

@test "Debian's crun conforms, and starts 200 containers of 200" {
    need_root
    runtime_conforms "crun old-crun" crun
    starts_200 crun
}

@test "conda-forge's runc conforms, and starts 200 containers of 200" {
    need_root
    need_conda runc
    runtime_conforms runc "$CONDA/runc/bin/runc"
    starts_200 "$CONDA/runc/bin/runc"
}

@test "conda-forge's crun conforms, and starts 200 containers of 200" {
    need_root
    need_conda crun
    runtime_conforms crun "$CONDA/crun/bin/crun"
    starts_200 "$CONDA/crun/bin/crun"
}

# runc 1.5 has no package, so the probe makes the calls that it was seen to make.
# 1030 is F_DUPFD_CLOEXEC.
@test "a container admits what runc 1.5 calls, with no-new-privileges too" {
    local fit
    need_root
    for fit in exact safe; do
        snug gen --fit "$fit" --runtime runc --assume-no-new-privileges -o profile.json plain.trace
        write_bundle profile.json '.process.noNewPrivileges = true' \
            probe_call gettid faccessat2 readlinkat,0,0,0,1 fcntl,1,1030
        run -0 run_bundle runc
        same "${lines[*]}" "ok EFAULT EFAULT ok"
    done
}

@test "crun exec needs --no-new-privs under a profile that assumes it" {
    need_root
    snug gen --runtime crun --assume-no-new-privileges -o profile.json probe.trace
    # shellcheck disable=SC2016
    printf '#!/bin/sh\n[ "$1" != exec ] || { shift; set -- exec --no-new-privs "$@"; }\nexec crun "$@"\n' >careful
    chmod +x careful
    BUNDLE_EDIT='.process.noNewPrivileges = true' run -0 via_runtime_exec ./careful probe_call getppid
    same "$output" ok
    BUNDLE_EDIT='.process.noNewPrivileges = true' run ! via_runtime_exec crun probe_call getppid
}

@test "gVisor conforms with --oci-seccomp, but not without it or in exec" {
    need_root
    conforms gvisor via_gvisor
    write_bundle gvisor.json . probe_call getsid
    run -0 run_gvisor
    [[ $output == ok ]]
    printf '#!/bin/sh\nexec runsc --network=none --ignore-cgroups --oci-seccomp "$@"\n' >sandbox
    chmod +x sandbox
    cp gvisor.json profile.json
    run -0 via_runtime_exec ./sandbox /usr/local/bin/probe_call getsid
    [[ $output == ok ]]
}

@test "inside gVisor, snug trace and snug run refuse clearly" {
    local words
    need_root
    cp profile.json "$ROOTFS"
    for words in "run -p /profile.json" "trace -o /tmp/trace.json" "check -p /profile.json"; do
        # A snug that hangs would otherwise keep the sandbox for ever.
        write_bundle /dev/null . sh -c "timeout -s KILL 30 snug $words -- probe_call getppid || exit"
        run -125 run_gvisor
        [[ $output == "snug: "*gVisor* ]]
    done
}

@test "systemd conforms" {
    need_root
    conforms "systemd old-systemd" via_systemd
}

@test "systemd gives an errno for stray calls with --on-violation errno" {
    need_root
    systemd_gives_errnos
}

@test "systemd lets stray calls through, and logs them, with --on-violation log" {
    need_root
    systemd_logs
}

@test "systemd needs no margin, and its own default set allows nothing" {
    need_root
    systemd_adds_nothing
}

@test "systemd starts a service as another user, and stops its stray" {
    need_root
    systemd_changes_user
}

@test "systemd holds i386 calls to the same names" {
    need_root
    need_x86_64
    systemd_filters_i386
}

@test "the drop-in is not widened by the unit's own settings" {
    need_root
    systemd_overrules_unit
}

@test "systemd-analyze verify objects to nothing but names newer than its libseccomp" {
    local mode
    for mode in kill errno log; do
        snug gen --format systemd --on-violation "$mode" -o seccomp.conf probe.trace refusal.json
        write_unit probe_call getppid
        run -0 systemd-analyze verify units/probe.service
        lacks "$(grep -v mseal <<<"$output")" probe.service
    done
    echo SystemCallFilter=nonsense >>units/probe.service.d/seccomp.conf
    run systemd-analyze verify units/probe.service
    contains "$output" nonsense
}

@test "kube-apiserver accepts the resource, for a trace and for each published profile" {
    local file
    need_root
    need_data
    start_kubernetes
    kube create -f "$DATA/spo-seccompprofile-crd.yaml"
    wait_until kube create --dry-run=server -f resource.yaml
    kube create -f resource.yaml
    kube get seccompprofiles.v1.security-profiles-operator.x-k8s.io resource -o json | jq .spec >stored.json
    conforms "oci old-runc" via_ctr stored.json
    sed '1s/v1beta1/v1/' resource.yaml >v1.yaml
    run -0 kube apply --dry-run=server -f v1.yaml -o 'jsonpath={.apiVersion}'
    same "${lines[-1]}" security-profiles-operator.x-k8s.io/v1
    for file in "$DATA"/{,recent/}*.json; do
        snug gen --format kubernetes "$file" | kube create --dry-run=server -f -
    done
    sed 's/^spec:/&\n  defaultErrnoRet: 1/' resource.yaml >wrong.yaml
    run -1 kube create --dry-run=server -f wrong.yaml
    contains "$output" "unknown field"
}

# Usage: agrees_with_docker CALL...
# Docker 20.10 ignores defaultErrnoRet, and Debian's runc answers ENOSYS above
# the highest name only if architectures are listed. Both leave EPERM.
# runc overlooks i386's direct socket and IPC calls when it finds that name.
agrees_with_docker() {
    local excused by_snug=0 by_docker=0
    excused=$(jq '.defaultErrnoRet == 38 or (.architectures // .archMap) == null' profile.json)
    probe_shield snug run -p profile.json -- probe_call --shielded "$@" >ours || by_snug=$?
    via_docker probe_call --shielded "$@" >theirs || by_docker=$?
    ((by_snug == by_docker && (by_snug == 0 || by_snug == 159)))
    printf '%s\n' "$@" | paste - ours theirs | awk -F '\t' -v excused="$excused" '
        $2 == "ENOSYS" && $3 == "EPERM" && excused == "true" { next }
        $3 == "ENOSYS" && $1 ~ /^i386:(359|3[6-9].|40[0-2])$/ { next }
        $2 != $3 { print; wrong = 1 }
        END { exit wrong }'
}

@test "snug run gives Docker's verdicts with each published profile" {
    local file
    need_root
    need_data
    for file in "$DATA"/*.json; do
        echo "$file"
        cp "$file" profile.json
        # One of them leaves out calls that runc needs.
        via_docker probe_call || jq --slurpfile ours "$BATS_FILE_TMPDIR/forms/profile.json" \
            '.syscalls += [$ours[0].syscalls[] | select(.["x-origin"] == "runtime") | del(.["x-origin"])]
            | .syscalls += [{names: ["futex", "getpid", "getppid"], action: "SCMP_ACT_ALLOW"}]' \
            "$file" >profile.json
        # 335 and 336 bypass every filter, and Debian's libseccomp ends at 456.
        agrees_with_docker {0..334} {337..456} 1000 socket,{1,2,10,16,37,38,39,40,41,0x100000026} \
            socket,16,3,{0,9} personality,{8,9,0x20000,0x20008,0x40000,0xffffffff,-1} \
            clone,{0x11,0x3d0f00,0x20000,0x10000000,0x40000000}
        [[ $(grep -cx ok theirs) -gt 40 && $(grep -cvx ok theirs) -gt 40 ]]
        [[ $HOSTTYPE != x86_64 ]] || agrees_with_docker i386:{0..456} i386:{102,117},{1..24}
    done
}
