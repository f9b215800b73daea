#!/bin/bash
# Routine operations of a Flask application under gunicorn.
# shellcheck source=tests/acceptance/services/life.bash
. "$(dirname "$0")/life.bash"

PORT=8000
SERVER=(gunicorn -b "127.0.0.1:$PORT" -w 2 -t 4 --access-logfile access.log app:app)

prepare() {
    cat >app.py <<'APP'
import flask, socket, time
app = flask.Flask(__name__)
app.add_url_rule("/", "home", lambda: "hi")
app.add_url_rule("/up", "up", lambda: str(len(flask.request.files["f"].read())), methods=["POST"])
app.add_url_rule("/slow", "slow", lambda: str(time.sleep(30)))
app.add_url_rule("/file", "file", lambda: flask.send_file("big"))
app.add_url_rule("/bug", "bug", lambda: 1 / 0)
app.add_url_rule("/out", "out", lambda: str(socket.socket(socket.AF_INET6)))
APP
    head -c 3000000 /dev/zero >big
}

ready() { logged 'Booting worker' 2 && get /; }
train() { get / && get /up -F f=@app.py && answers 404 /absent; }

safe_load() { timeout 60 ab -q -n 500 -c 10 "http://127.0.0.1:$PORT/"; }
safe_traceback() { answers 500 /bug && logged ZeroDivisionError && get /; }
safe_send_file() { get /file | cmp - big; }

broad_large_upload() { [[ $(get /up -F f=@big) == 3000000 ]]; }
broad_worker_timeout() { ! get /slow && eventually logged 'Booting worker' 3 && get /; }
broad_reload() { signal HUP && eventually logged 'Booting worker' 4 && eventually logged 'Worker exiting' 2 && get /; }
broad_reopen_logs() { mv access.log old.log && signal USR1 && eventually logs_a_request; }
logs_a_request() { get / && [[ -s access.log ]]; }

stray_new_socket() { get /out; }

main "$@"
