# shellcheck shell=bash
# Learns a profile from one run, and compares later runs with unconfined ones.
# Load helpers, engines and margin first.
#
# A JOB is a function that runs its tool after the words that it is given.

FIELD=$ROOT/tests/workloads/field

setup() {
    need_root
    # Another user can reach neither bats' directories nor, perhaps, the build.
    WORK=$(mktemp -d /tmp/snug-field.XXXXXX)
    LOG=$WORK/log
    SNUG=$WORK/snug
    STARTED=()
    umask 022
    ulimit -c 0
    chmod 755 "$WORK"
    mkdir -m 777 "$LOG" "$WORK/job"
    cp "$BUILD/snug" "$SNUG"
    cd "$WORK/job" || return
    export LANG=C.UTF-8
    unset LC_ALL TZ TMPDIR PYTHONDONTWRITEBYTECODE PYTHONUNBUFFERED PYTHONPYCACHEPREFIX
    unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
}

teardown() {
    local process
    for process in "${STARTED[@]}"; do
        kill -KILL "$process" 2>/dev/null || true
        wait "$process" 2>/dev/null || true
    done
    [[ -z ${WORK:-} ]] || rm -rf "$WORK"
}

# Usage: ends_with STATUS NAME COMMAND...   Keeps its output in $LOG/NAME.
ends_with() {
    local status=0
    "${@:3}" </dev/null >"$LOG/$2" 2>"$LOG/$2.errors" 3>&- || status=$?
    ((status == $1)) || {
        echo "the $2 run of $3 ended with $status, not $1"
        cat "$LOG/$2" "$LOG/$2.errors"
        return 1
    }
}

# Usage: learn JOB [TRACE_OPTION...]   Writes $LOG/trace.json and $LOG/profile.json.
learn() {
    rm -f "$LOG/trace.json" "$LOG/profile.json"
    ends_with 0 traced "$1" "$SNUG" trace "${@:2}" -o "$LOG/trace.json" --
    margin_opens_nothing "$LOG/trace.json"
    generate
}

# Usage: generate [GEN_OPTION...]   Makes the profile again from the last trace.
# shellcheck disable=SC2120 # The tests give options.
generate() {
    ends_with 0 gen "$SNUG" gen "$@" -o "$LOG/profile.json" "$LOG/trace.json"
}

# Usage: behaves_the_same JOB STATUS OUTPUT [RUN_OPTION...]
behaves_the_same() {
    ends_with "$2" unconfined "$1"
    same "$(<"$LOG/unconfined")" "$3"
    ends_with "$2" confined "$1" "$SNUG" run "${@:4}" -p "$LOG/profile.json" --
    same "$(<"$LOG/confined")" "$3"
}

# Usage: shows_in_trace JOB TEXT [TRACE_OPTION...]
# Proves that the changed condition has its effect on this machine.
shows_in_trace() {
    ends_with 0 probing "$1" "$SNUG" trace "${@:3}" -o "$LOG/probe.json" --
    margin_opens_nothing "$LOG/probe.json"
    contains "$(<"$LOG/probe.json")" "$2"
}

# Makes the mount, network and IPC namespaces that `inside` enters.
make_namespaces() {
    local holder
    # shellcheck disable=SC2016 # The inner shell expands it.
    unshare --mount --net --ipc --propagation private \
        sh -c ': >"$0"; exec sleep 600' "$WORK/unshared" 3>&- &
    holder=$!
    STARTED+=("$holder")
    wait_until test -e "$WORK/unshared"
    INSIDE=(nsenter --target "$holder" --mount --net --ipc env -C "$PWD")
}

inside() {
    "${INSIDE[@]:?}" "$@"
}

# Usage: start_inside COMMAND...   It runs until the test ends.
start_inside() {
    "${INSIDE[@]:?}" "$@" </dev/null 3>&- &
    STARTED+=($!)
}

# Inside, $WORK/etc is /etc and $WORK/run is /run.
make_private_host() {
    make_namespaces
    mkdir "$WORK/etc" "$WORK/run"
    cp -a /etc/{passwd,group,ld.so.cache,alternatives} "$WORK/etc"
    echo 'nameserver 127.0.0.1' >"$WORK/etc/resolv.conf"
    echo '127.0.0.1 localhost' >"$WORK/etc/hosts"
    printf '%s\n' 'passwd: files' 'group: files' 'hosts: files dns' >"$WORK/etc/nsswitch.conf"
    inside mount --no-mtab --bind "$WORK/run" /run
    inside mount --no-mtab --bind "$WORK/etc" /etc
}

start_network() {
    need_package iproute2
    make_private_host
    inside ip link set lo up
    answer_with one
    cp "$FIELD"/{fetch,resolve}.py .
    start_inside python3 "$FIELD/mock_network.py" "$WORK/mode" "$WORK/listening"
    wait_until test -e "$WORK/listening"
}

# Usage: answer_with one|two|six|cut   mock_network.py explains them.
answer_with() {
    echo "$1" >"$WORK/mode"
}
