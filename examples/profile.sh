#!/bin/bash
# Usage: profile.sh SNUG TOOL PROFILE
# Traces the tool's workload without privilege, and writes its profile.
set -euo pipefail

snug=$1 tool=$2 profile=$3
examples=$(dirname "$0")
build=$("$examples/build-of.sh" "$tool")

# Another user may be unable to reach the checkout.
work=$(mktemp -d /tmp/snug-profile.XXXXXX)
trap 'rm -rf "$work"' EXIT
cp -r "$snug" "$examples/library.sh" "$examples/$tool" "$work"
drop=()
if ((EUID == 0)); then
    chown -R 65534:65534 "$work"
    drop=(setpriv --reuid 65534 --regid 65534 --clear-groups)
fi

"${drop[@]}" env -i -C "$work" "$work/$tool/workload.sh" \
    "$work/snug" trace --backend ptrace --append -o "$work/trace.json" --
"$snug" gen -o "$profile" "$work/trace.json"
# jq would change the layout, and version 1.6 rounds 64-bit masks.
sed -i "1a\\  \"comment\": \"Traced from $build, by examples/$tool/workload.sh\"," "$profile"
