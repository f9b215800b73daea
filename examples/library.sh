# shellcheck shell=bash
# Sourced by each workload, whose arguments are a command to put before the
# tool, such as `snug run -p /path/to/PROFILE --`. It runs in a scratch directory.
set -euo pipefail

WRAPPER=("$@")
HERE=$(realpath "$(dirname "$0")")
WORK=$(mktemp -d)
BACKGROUND=()
export PATH=/usr/bin:/bin:/usr/sbin:/sbin:${PATH:-} HOME=$WORK LC_ALL=C.UTF-8

clean_up() {
    # shellcheck disable=SC2046 # a word for each job
    kill $(jobs -p) 2>/dev/null || true
    wait
    rm -rf "$WORK"
}
trap clean_up EXIT
cd "$WORK"
# A tool must not take the caller's terminal for its own.
exec </dev/null

fail() {
    echo "$(basename "$HERE"): $*" >&2
    cat -- *.errors >&2
    exit 1
}

# Usage: expect STATUS TEXT COMMAND...   Its output must hold the text.
expect() {
    local status=0
    "${WRAPPER[@]}" "${@:3}" 2>tool.errors | cat >output || status=$?
    ((status == $1)) || fail "status $status, not $1, from: ${*:3}"
    [[ -z $2 ]] || grep -qF -- "$2" output tool.errors || fail "no '$2' from: ${*:3}"
}

# Usage: expect_on_terminal STATUS TEXT COMMAND...
expect_on_terminal() {
    local line
    printf -v line '%q ' "${WRAPPER[@]}" "${@:3}"
    local WRAPPER=()
    expect "$1" "$2" env SHELL=/bin/bash TERM=xterm script -qec "$line" /dev/null
}

# Usage: eventually COMMAND...
eventually() {
    local deadline=$((SECONDS + 30))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || fail "never came true: $*"
        sleep 0.02
    done
}

# Usage: start COMMAND...
start() {
    # A shell's background jobs would ignore SIGINT and SIGQUIT.
    env --default-signal "${WRAPPER[@]}" "$@" >server.errors 2>&1 &
    BACKGROUND=("$!" "$*")
}

# Usage: finish STATUS   Waits for what was started.
finish() {
    local status=0
    wait "${BACKGROUND[0]}" || status=$?
    ((status == $1)) || fail "status $status, not $1, from: ${BACKGROUND[1]}"
}

# Starts the workload again where loopback is its own and the only network, so
# that it can use any port, and be its own name server.
private_network() {
    [[ -z ${PRIVATE_NETWORK:-} ]] || return 0
    echo "nameserver 127.0.0.1" >resolv.conf
    env -i PRIVATE_NETWORK=1 PATH="$PATH" bwrap --dev-bind / / --unshare-net \
        --die-with-parent --cap-add CAP_NET_BIND_SERVICE \
        --ro-bind resolv.conf "$(realpath /etc/resolv.conf)" \
        "$HERE/workload.sh" "${WRAPPER[@]}"
    exit
}

make_certificate() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes \
        -subj /CN=server.test -keyout key.pem -out certificate.pem 2>openssl.errors
}
