# shellcheck shell=bash
# A Podman private to one bats file. Load helpers and engines first.

# Usage: start_podman [PROGRAM...]
# For setup_file, with stop_podman in teardown_file. Exports PODMAN_ROOTFS.
start_podman() {
    ((EUID == 0)) || return 0
    need_package podman conmon runc
    # Podman limits its run root to 50 characters.
    PODMAN_DIRECTORY=$(mktemp -d /tmp/snug-p.XXXXXX)
    local home=$PODMAN_DIRECTORY
    export PODMAN_DIRECTORY PODMAN_ROOTFS=$home/rootfs CONTAINERS_CONF=$home/containers.conf
    export CONTAINERS_STORAGE_CONF=$home/storage.conf
    make_rootfs "$PODMAN_ROOTFS" "$@"
    # The default limits are too high where root lacks CAP_SYS_RESOURCE.
    cat >"$CONTAINERS_CONF" <<END
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
netns = "none"
[network]
network_config_dir = "$home/network"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
lock_type = "file"
tmp_dir = "$home/tmp"
END
    cat >"$CONTAINERS_STORAGE_CONF" <<END
[storage]
driver = "vfs"
graphroot = "$home/data"
runroot = "$home/run"
END
}

stop_podman() {
    [[ -n ${PODMAN_DIRECTORY:-} ]] || return 0
    podman rm --all --force --time 0 >/dev/null
    rm -rf "$PODMAN_DIRECTORY"
}
