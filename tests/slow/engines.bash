# shellcheck shell=bash
# Real container engines, private to one bats file. Load helpers first.

# Usage: need_package PACKAGE...   A skip would hide that nothing was tested.
need_package() {
    local package
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || {
            echo "the Debian package $package is not installed"
            return 1
        }
    done
}

# Usage: make_rootfs DIRECTORY [PROGRAM...]
# Holds busybox, and each host program in /usr/local/bin with its libraries.
make_rootfs() {
    local root=$1 name path library
    shift
    need_package busybox-static
    mkdir -p "$root"/{bin,dev,etc,proc,sys,tmp,usr/local/bin}
    chmod 1777 "$root/tmp"
    cp /bin/busybox "$root/bin"
    for name in $(/bin/busybox --list); do
        [[ -e $root/bin/$name ]] || ln -s busybox "$root/bin/$name"
    done
    for name; do
        path=$(type -P "$name")
        cp "$path" "$root/usr/local/bin"
        # snug loads most of its libraries on demand, and its twin links them.
        [[ ! -e $path-linked ]] || path+=-linked
        for library in $(ldd "$path" 2>/dev/null | grep -o '/[^ ]*'); do
            cp -L --parents "$library" "$root"
        done
    done
}

# For setup_file, with stop_docker in teardown_file. Exports DOCKER_HOST. It
# does nothing without root, so each test must call need_root.
start_docker() {
    ((EUID == 0)) || return 0
    need_package docker.io
    # A socket's path is limited to 108 bytes.
    DOCKER_DIRECTORY=$(mktemp -d /tmp/snug-d.XXXXXX)
    local home=$DOCKER_DIRECTORY
    export DOCKER_HOST=unix://$home/sock DOCKER_CONFIG=$home/client
    unset DOCKER_CONTEXT DOCKER_TLS_VERIFY
    echo "{\"deprecated-key-path\": \"$home/key.json\"}" >"$home/daemon.json"
    # In a mount namespace of its own, the daemon leaves no mount behind.
    unshare --mount dockerd --config-file "$home/daemon.json" -H "$DOCKER_HOST" \
        --data-root "$home/data" --exec-root "$home/exec" --pidfile "$home/pid" \
        --bridge=none --iptables=false --ip-forward=false --ip-masq=false \
        </dev/null >"$home/log" 2>&1 3>&- &
    DOCKER_PID=$!
    wait_until docker_has_settled
    docker info >/dev/null || {
        cat "$home/log"
        return 1
    }
}

docker_has_settled() {
    docker info &>/dev/null || ! kill -0 "$DOCKER_PID" 2>/dev/null
}

stop_docker() {
    [[ -n ${DOCKER_PID:-} ]] || return 0
    kill "$DOCKER_PID" 2>/dev/null || true
    wait "$DOCKER_PID" || true
    rm -rf "$DOCKER_DIRECTORY"
}

# Usage: import_image NAME [PROGRAM...]
import_image() {
    local root
    root=$(mktemp -d "$DOCKER_DIRECTORY/root.XXXXXX")
    chmod 755 "$root"
    make_rootfs "$root" "${@:2}"
    tar -C "$root" -c . | docker import - "$1" >/dev/null
}

# Usage: docker_confined PROFILE [OPTION...] IMAGE COMMAND...
docker_confined() {
    docker run --rm --pull never --network none --security-opt "seccomp=$1" "${@:2}"
}
