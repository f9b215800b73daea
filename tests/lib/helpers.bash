# shellcheck shell=bash
# Loaded by every bats file. Each test works in a directory of its own.

bats_require_minimum_version 1.5.0

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
BUILD=${BUILD:-$ROOT/build}
PROGRAMS=$BUILD/tests/programs
DATA=$ROOT/../shared/data
PATH=$BUILD:$PROGRAMS:/usr/bin:/bin:/usr/sbin:/sbin:$PATH
export ROOT BUILD PROGRAMS LC_ALL=C BATS_TEST_TIMEOUT=${BATS_TEST_TIMEOUT:-120}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# Usage: contains TEXT PART
contains() {
    [[ $1 == *"$2"* ]] || {
        printf 'expected to find: %s\nin: %s\n' "$2" "$1"
        return 1
    }
}

lacks() {
    [[ $1 != *"$2"* ]] || {
        printf 'expected not to find: %s\nin: %s\n' "$2" "$1"
        return 1
    }
}

same() {
    [[ $1 == "$2" ]] || {
        printf 'expected: %s\ngot: %s\n' "$2" "$1"
        return 1
    }
}

need_root() {
    ((EUID == 0)) || skip "needs root"
}

need_ebpf() {
    need_root
    [[ -r /sys/kernel/btf/vmlinux ]] || skip "needs a kernel with BTF"
}

need_x86_64() {
    [[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
}

# Published profiles have licences of their own, so they are not in the repository.
need_data() {
    [[ -d $DATA ]] || skip "needs the published profiles in ../shared/data"
}

# Usage: wait_until COMMAND...
wait_until() {
    local tries
    for ((tries = 0; tries < 1000; tries++)); do
        "$@" && return
        sleep 0.02
    done
    echo "never came true: $*"
    return 1
}

# Usage: profile_of NAME COMMAND...   Writes NAME.trace.json and NAME.json.
profile_of() {
    local name=$1
    shift
    snug trace --backend ptrace -o "$name.trace.json" -- "$@" >/dev/null
    snug gen -o "$name.json" "$name.trace.json"
}

# Usage: traced_names TRACE
traced_names() {
    jq -r '[.calls[].name] | unique | join(" ") | " \(.) "' "$1"
}

# Usage: allowed_names PROFILE   What snug run allows, with spaces around each.
allowed_names() {
    jq -r '[(.syscalls + .["x-snug"].syscalls)[]
            | select(.action == "SCMP_ACT_ALLOW" and .["x-origin"] != "runtime")
            | .names[]?] | unique | join(" ") | " \(.) "' "$1"
}
