#!/bin/sh
# Usage: demo.sh SNUG
# Traces jq, makes its profile, runs jq under it, and shows a blocked call.
set -eu

PATH=$(dirname "$(realpath "$1")"):$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
echo '{"name": "snug", "fits": true}' >data.json
echo '{"name": "other", "size": [1, 2, 3]}' >other.json

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

show snug trace -o jq.trace.json -- jq .name data.json
show snug gen -o jq.json jq.trace.json
show snug gen --format c -o jq-seccomp.c jq.trace.json
show snug run -p jq.json -- jq -c .size other.json

printf '\nThe same profile does not let a program create a file:\n'
status=0
show snug run -p jq.json -- touch planted || status=$?
echo "exit status $status"
[ "$status" -eq 159 ] && [ ! -e planted ]
