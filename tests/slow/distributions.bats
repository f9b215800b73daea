#!/usr/bin/env bats
# Debian 13, whose systemd, Podman and compilers are newer than this machine's.

# One test installs the compilers and builds snug.
export BATS_TEST_TIMEOUT=600

load ../lib/helpers
load engines
load enforcers
load verdicts

setup_file() {
    local mirror
    ((EUID == 0)) || return 0
    cd "$BATS_FILE_TMPDIR" || return
    need_package mmdebstrap runc
    export SYSTEM=$BATS_FILE_TMPDIR/debian ROOTFS=$BATS_FILE_TMPDIR/rootfs
    # shellcheck disable=SC2016 # apt expands its own.
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
    unshare --mount mmdebstrap --quiet --variant=apt --include=make,systemd,podman,crun \
        --dpkgopt=force-unsafe-io trixie "$SYSTEM" "${mirror:?apt knows no mirror of Debian}"
    make_rootfs "$ROOTFS" probe_call
    mkdir bin forms
    printf '#!/bin/sh\nexec probe_shield "%s" "%s" /usr/bin/podman "$@"\n' \
        "$BATS_TEST_DIRNAME/in-root" "$SYSTEM" >bin/podman
    chmod +x bin/podman
    cd forms && write_probe_forms
}

setup() {
    need_root
    ulimit -c 0
    PATH=$BATS_FILE_TMPDIR/bin:$PATH
    cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR"/forms/* .
}

in_debian() {
    "$BATS_TEST_DIRNAME/in-root" "$SYSTEM" "$@"
}

@test "systemd 257 conforms" {
    contains "$(in_debian systemctl --version)" "systemd 257 "
    conforms systemd via_systemd
}

@test "systemd 257 gives an errno for stray calls with --on-violation errno" {
    systemd_gives_errnos
}

@test "systemd 257 lets stray calls through, and logs them, with --on-violation log" {
    systemd_logs
}

@test "systemd 257 needs no margin, and its own default set allows nothing" {
    systemd_adds_nothing
}

@test "systemd 257 starts a service as another user, and stops its stray" {
    systemd_changes_user
}

@test "systemd 257 holds i386 calls to the same names" {
    need_x86_64
    systemd_filters_i386
}

@test "under systemd 257 the drop-in is not widened by the unit's own settings" {
    systemd_overrules_unit
}

@test "Podman 5 conforms" {
    contains "$(podman --version)" "version 5."
    conforms "oci crun" via_podman crun
}

# Usage: agrees_with_podman PROFILE
# snug decides "caps" for Docker's default set, which has CAP_AUDIT_WRITE.
# shellcheck disable=SC2054 # The commas are the probe's.
agrees_with_podman() {
    # 335 and 336 bypass every filter.
    local calls=({0..334} {337..480} 1000 socket,{1,2,16,40} socket,16,3,{0,9} personality,{8,9})
    [[ $HOSTTYPE != x86_64 ]] || calls+=(i386:{0..480} i386:359,{1,40})
    cp "$1" profile.json
    probe_shield snug run -p profile.json -- probe_call --shielded "${calls[@]}" >ours
    via_podman crun --cap-add=AUDIT_WRITE probe_call --shielded "${calls[@]}" >theirs
    [[ $(grep -cx ok theirs) -gt 200 && $(grep -cvx ok theirs) -gt 40 ]]
    diff <(printf '%s\n' "${calls[@]}" | paste - theirs) <(printf '%s\n' "${calls[@]}" | paste - ours)
    snug show profile.json
    snug audit profile.json
    snug gen -o profile.json profile.json
    run -0 via_podman crun probe_call getppid
}

@test "snug run gives Podman 5's verdicts with its own default profile" {
    agrees_with_podman "$SYSTEM/usr/share/containers/seccomp.json"
}

@test "snug run gives Podman 5's verdicts with the default profile of 2026" {
    need_data
    agrees_with_podman "$DATA/recent/containers-2026-seccomp.json"
}

@test "the README's first command installs what is missing, builds, and shows the job" {
    local command
    command=$(grep -m 1 '^    ' "$ROOT/README.md")
    tar -C "$ROOT" --exclude=./build --exclude=./.git -c . | tar -x
    run -127 in_debian sh -c 'command -v cc'
    run -0 in_debian env -u BUILD -u MAKEFLAGS PATH=/usr/bin:/usr/sbin sh -c "$command"
    contains "$output" "snug: blocked openat("
    contains "$output" "exit status 159"
}
