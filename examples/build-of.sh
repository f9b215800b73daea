#!/bin/sh
# Usage: build-of.sh TOOL
# Names the installed packages that decide which calls the tool makes.
set -eu

case $1 in
node) package=nodejs ;;
python) package=$(basename "$(realpath /usr/bin/python3)") ;;
redis) package=redis-server ;;
*) package=$1 ;;
esac
machine=$(dpkg --print-architecture)
version=$(dpkg-query -W -f '${Version}' "$package")
libc=$(dpkg-query -W -f '${Version}' "libc6:$machine")
echo "$package $version with libc6 $libc on $machine"
