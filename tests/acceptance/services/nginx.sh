#!/bin/bash
# Routine operations of nginx.
# shellcheck source=tests/acceptance/services/life.bash
. "$(dirname "$0")/life.bash"

PORT=8080
SERVER=(nginx -p . -c nginx.conf -e stderr)

prepare() {
    mkdir www
    echo hi >www/small
    head -c 20000000 /dev/zero >www/big
    cat >nginx.conf <<CONF
daemon off; pid pid; worker_processes 2; events {}
http {
    access_log access.log; sendfile on; tcp_nopush on;
    client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
    server {
        listen 127.0.0.1:$PORT; root www; autoindex on;
        location /out { proxy_pass http://127.0.0.1:$PORT/small; }
    }
}
CONF
}

train() { get /small && answers 404 /absent; }

load() { timeout 60 ab -q -n 500 -c 20 "http://127.0.0.1:$PORT/small"; }

safe_load() { timeout 60 ab -q -k -n 3000 -c 50 "http://127.0.0.1:$PORT/small"; }
safe_large_file() { get /big | cmp - www/big && get /big -r 5-900000 -o part; }
safe_listing() { get / | grep small; }
safe_rude_client() {
    get /big | head -c 1
    talk nonsense
    get /small
}

workers() { pgrep -P "$(<pid)"; }

# Usage: replaced WORKER...
replaced() { workers >now && (($(wc -l <now) == 2)) && ! printf '%s\n' "$@" | grep -xFf now; }
logs_a_request() { get /small && [[ -s access.log ]]; }

broad_reopen_logs() { mv access.log old.log && signal USR1 && eventually logs_a_request; }

broad_reload() {
    local old
    old=$(workers) && signal HUP && eventually replaced "$old" && get /small
}

broad_worker_dies() {
    local worker
    worker=$(workers | tail -n 1)
    kill -KILL "$worker" && eventually replaced "$worker" && get /small
}

stray_proxy() { get /out; }

main "$@"
