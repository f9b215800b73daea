#!/usr/bin/env bats
# Profiles in the layouts of Docker's and Podman's defaults.

load ../lib/helpers
load ../lib/foreign

@test "Docker's layout: entries hold by machine, kernel and capability" {
    cp "$LAYOUTS/docker.json" p.json
    gives getppid=ok getpgid=EPERM sched_yield=ok getcwd=EPERM getsid=ok \
        unshare,0=ok unshare,0x10000000=EPERM clone3=ENOSYS socket,1,1=ok socket,2,1=EPERM
}

@test "Podman's layout: errnos by name, and empty members that limit nothing" {
    cp "$LAYOUTS/podman.json" p.json
    gives getppid=ok sched_yield=ok getpgid=EPERM getsid=EACCES getcwd=ENOSYS unshare=ENOSYS \
        socket,1,1=ok socket,1,2=ENOENT socket,2,2=ENOSYS
}

@test "each layout's archMap opens just this machine's listed ABIs" {
    need_i386
    cp "$LAYOUTS/docker.json" p.json
    gives i386:64=ok i386:132=EPERM 0x40000079=killed
    cp "$LAYOUTS/podman.json" p.json
    gives i386:64=ok i386:147=EACCES 0x40000079=EPERM
}

@test "both layouts load without a word, in run and in review" {
    local file
    for file in "$LAYOUTS"/{docker,podman}.json; do
        run -0 snug run -p "$file" -- probe_call getppid
        same "$output" ok
        snug show "$file" >/dev/null 2>err
        snug audit "$file" >/dev/null 2>>err
        snug diff "$file" "$file" >/dev/null 2>>err
        same "$(<err)" ""
    done
}

@test "Docker's default profile keeps its argument rules and its guards" {
    need_data
    cp "$DATA/moby-default.json" p.json
    gives socket,1,1=ok socket,38,5=EPERM socket,40,1=EPERM personality,0xffffffff=ok \
        personality,0x40000=EPERM clone,0x10000200=EPERM clone3=ENOSYS unshare=EPERM \
        io_uring_setup=EPERM thread:getppid=ok
}

@test "Podman's default profile of 2026 refuses VSOCK alone, in run and through gen" {
    local file=$DATA/recent/containers-2026-seccomp.json
    need_data
    snug show "$file"
    snug audit "$file"
    run -0 snug diff "$file" "$file"
    contains "$output" "They mean the same."
    cp "$file" p.json
    gives socket,1,1=ok socket,2,1=ok socket,40,1=EPERM
    snug gen -o p.json "$file"
    gives socket,1,1=ok socket,2,1=ok socket,40,1=EPERM
}
