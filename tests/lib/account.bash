# shellcheck shell=bash
# An ordinary user with a home, two projects and a secret. Load helpers first.
# shellcheck disable=SC2034 # The tests read PROFILE and PORT.

# Usage: make_account PARENT
make_account() {
    # Another user can reach neither bats' directories nor, perhaps, the build.
    WORK=$(realpath "$(mktemp -d "$1/snug-account.XXXXXX")")
    cd "$WORK" || return
    umask 022
    chmod 755 .
    mkdir -p bin tmp home/{one,two}/{src,out}
    cp "$BUILD/snug" "$PROGRAMS/access_do" bin
    echo secret >home/secret
    echo first >home/one/src/a
    echo second >home/two/src/b
    DROP=()
    STARTED=()
    if ((EUID == 0)); then
        chown -R 65534:65534 .
        DROP=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    fi
    SETTINGS=(env -i PATH="$WORK/bin:/usr/bin:/bin" HOME="$WORK/home" TMPDIR="$WORK/tmp")
    PROFILE=$WORK/tool.json
    cd home/one || return
}

teardown() {
    local process
    for process in "${STARTED[@]}"; do
        kill -KILL "$process" 2>/dev/null || true
        wait "$process" 2>/dev/null || true
    done
    rm -rf "$WORK"
}

as_user() {
    "${DROP[@]}" "${SETTINGS[@]}" "$@"
}

need_landlock() {
    (($(access_abi) >= $1)) || skip "needs version $1 of Landlock"
}

# Usage: serve SOCKET|0   Listens until the test ends, and sets PORT.
serve() {
    rm -f "$WORK/port"
    "${DROP[@]}" "$WORK/bin/access_do" serve "$1" >"$WORK/port" 3>&- &
    STARTED+=($!)
    wait_until test -s "$WORK/port"
    PORT=$(<"$WORK/port")
}
