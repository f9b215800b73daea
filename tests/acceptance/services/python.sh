#!/bin/bash
# Python's http.server, which has a thread for each request.
# shellcheck source=tests/acceptance/services/life.bash
. "$(dirname "$0")/life.bash"

PORT=8000
SERVER=(python3 -m http.server -b 127.0.0.1 "$PORT")
STOP_SIGNAL=INT

prepare() { echo hi >small; }

train() { get /small && answers 404 /absent; }

load() { timeout 60 ab -q -n 100 -c 4 "http://127.0.0.1:$PORT/small"; }

main "$@"
