# shellcheck shell=bash
# Runs the scripts in tests/acceptance/services. Load helpers, engines and margin first.

setup_file() {
    ((EUID == 0)) || return 0
    # Another user can reach neither bats' directories nor, perhaps, the checkout.
    WORK=$(mktemp -d /tmp/snug-services.XXXXXX)
    export WORK
    cp "$BUILD/snug" "$ROOT"/tests/acceptance/services/* "$WORK"
    cp /usr/bin/env "$WORK/watched"
    chmod -R a+rX "$WORK"
}

teardown_file() {
    ((EUID != 0)) || rm -rf "${WORK:?}"
}

# Usage: in_isolation SERVICE ARGUMENT...
# Nothing outlives it: no process, port or shared memory.
in_isolation() {
    local home=$WORK/$1
    install -d -o 65534 -g 65534 "$home"
    # The first process stays a shell, which reaps the orphans of a crash.
    "${WATCHER[@]}" timeout -s KILL $((BATS_TEST_TIMEOUT - 20)) unshare --net --ipc --pid --fork --kill-child --mount-proc \
        bash -c 'ip link set lo up && mount -t tmpfs none /dev/shm && "$@"; exit' bash \
        setpriv --reuid 65534 --regid 65534 --clear-groups \
        env -i -C "$home" HOME="$home" PATH="$WORK:/usr/sbin:/usr/bin:/sbin:/bin" LANG=C.UTF-8 \
        bash "$WORK/$1.sh" "${@:2}" 3>&-
}

# Usage: learn SERVICE PACKAGE...
learn() {
    local home=$WORK/$1
    need_root
    need_package iproute2 netcat-openbsd "${@:2}"
    if [[ ! -e $home/learned ]]; then
        in_isolation "$1" learn >"$BATS_TEST_TMPDIR/learning" 2>&1 || {
            cat "$BATS_TEST_TMPDIR/learning"
            return 1
        }
        margin_opens_nothing "$home/trace.json"
        touch "$home/learned"
    fi
}
