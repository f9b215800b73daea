# shellcheck shell=bash
# A network of the test's own, with the names of mock_hosts.py. Load helpers first.
# shellcheck disable=SC2016 # The inner shell and jq expand their own.

setup() {
    local own=(--mount --net)
    cd "$BATS_TEST_TMPDIR" || return
    ((EUID == 0)) || own+=(--user)
    echo 'nameserver 203.0.113.53' >resolv.conf
    echo 'hosts: files dns' >nsswitch.conf
    printf '%s\n' '127.0.0.1 localhost' '203.0.113.9 listed.test alias.test' >hosts
    unshare "${own[@]/--user/--map-root-user}" sh -ec '
        for file in resolv.conf nsswitch.conf hosts; do mount --bind $file /etc/$file; done
        ip link set lo up
        for address in 203.0.113.1/24 203.0.113.53 10.1.2.3 2001:db8::1; do ip address add $address dev lo; done
        exec python3 "$0" ready' "$ROOT/tests/workloads/mock_hosts.py" 3>&- &
    NETWORK=$!
    INSIDE=(nsenter --target "$NETWORK" --preserve-credentials "${own[@]}" env -C "$PWD")
    wait_until test -e ready
}

teardown() {
    kill "$NETWORK"
    wait "$NETWORK" || true
}

inside() {
    "${INSIDE[@]}" "$@"
}

# Usage: [BACKEND=ebpf] trace COMMAND...
trace() {
    inside snug trace --access --backend "${BACKEND:-ptrace}" -o t.json -- "$@"
}

# Usage: hosts_of PROFILE
hosts_of() {
    jq -r '.["x-snug"].hosts | map(ltrimstr("connect:")) | join(" ")' "$1"
}
