# shellcheck shell=bash
# Runs tools under the ready-made profiles, which are for a user without privilege.

setup() {
    # Another user can reach neither bats' directories nor, perhaps, the checkout.
    WORK=$(mktemp -d /tmp/snug-profiles.XXXXXX)
    cd "$WORK" || return
    umask 022
    ulimit -c 0
    mkdir bin profiles
    cp "$BUILD/snug" bin
    cp -r "$ROOT/examples" .
    AS_USER=(env -i --default-signal PATH="$WORK/bin:/usr/bin:/bin:/usr/sbin" HOME="$WORK")
    if ((EUID == 0)); then
        chown -R 65534:65534 .
        AS_USER=(setpriv --reuid 65534 --regid 65534 --clear-groups "${AS_USER[@]}")
    fi
}

teardown() {
    if [[ -n ${SERVER:-} ]]; then
        kill -KILL "$SERVER" || true
        wait "$SERVER" || true
    fi
    rm -rf "$WORK"
}

as_user() {
    "${AS_USER[@]}" "$@"
}

need_private_network() {
    as_user bwrap --dev-bind / / --unshare-net true || skip "needs user namespaces"
}

# Usage: use_profile TOOL   Sets PROFILE: the shipped one, unless it is for another build.
use_profile() {
    local installed
    command -v dpkg-query >/dev/null || skip "needs dpkg, to name the build"
    installed=$(examples/build-of.sh "$1")
    PROFILE=$WORK/profiles/$1.json
    if [[ $(jq -r .comment "$ROOT/profiles/$1.json") == "Traced from $installed, "* ]]; then
        cp "$ROOT/profiles/$1.json" "$PROFILE"
    else
        echo "# profiles/$1.json is for another build, so this traces $installed" >&3
        examples/profile.sh bin/snug "$1" "$PROFILE"
    fi
}

confined() {
    as_user snug run -p "$PROFILE" --report report.json -- "$@"
}
