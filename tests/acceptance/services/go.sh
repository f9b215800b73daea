#!/bin/bash
# tests/workloads/stage_server.go, which must be in the PATH.
# shellcheck source=tests/acceptance/services/life.bash
. "$(dirname "$0")/life.bash"

PORT=8000
SERVER=(stage_server "127.0.0.1:$PORT")

prepare() { echo hi >small; }

train() { get /small && answers 404 /absent; }

load() { timeout 60 ab -q -n 500 -c 20 "http://127.0.0.1:$PORT/small"; }

main "$@"
