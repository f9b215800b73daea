#!/bin/bash
# Serves files and proxies, over TLS too; reloads, reopens its logs, and stops by signal.
# shellcheck source=examples/library.sh
source "$(dirname "$0")/../library.sh"

private_network
make_certificate
cp "$HERE/nginx.conf" .
mkdir site
seq 100000 >site/large
NGINX=(nginx -p "$PWD" -c nginx.conf -e error.log)

# Usage: answers STATUS CURL_ARGUMENT...
answers() {
    local status
    status=$(curl -s --max-time 20 -o /dev/null -w '%{http_code}\n' "${@:2}" | sort -u) || true
    [[ $status == "$1" ]] || fail "status $status, not $1, for: ${*:2}"
}

serve() {
    start "${NGINX[@]}"
    eventually test -s nginx.pid
    answers 200 http://127.0.0.1:8080/
}

expect 0 successful "${NGINX[@]}" -t
expect 1 'unknown directive' "${NGINX[@]}" -t -g 'nonsense;'
rm -f nginx.pid nginx.sock

serve
answers 200 --parallel --no-progress-meter 'http://127.0.0.1:8080/large?[1-20]'
answers 200 --compressed 'http://[::1]:8080/large'
answers 200 --insecure https://127.0.0.1:8443/large
answers 200 --unix-socket nginx.sock http://localhost/large
answers 200 http://127.0.0.1:8080/proxied/large
answers 206 --range 10-20 http://127.0.0.1:8080/large
answers 404 http://127.0.0.1:8080/absent
answers 405 --data-binary @site/large http://127.0.0.1:8080/proxied/large
answers 413 --header 'Content-Length: 99999999' --data x http://127.0.0.1:8080/
answers 502 http://127.0.0.1:8080/down/
expect 0 '' "${NGINX[@]}" -s reload
eventually grep -q 'exited with code 0' error.log
rm access.log
expect 0 '' "${NGINX[@]}" -s reopen
eventually test -e access.log
answers 200 http://127.0.0.1:8080/large
expect 0 '' "${NGINX[@]}" -s quit
finish 0

# The master kills a worker that does not stop when it is told to.
serve
kill -STOP "$(pgrep --oldest --parent "$(<nginx.pid)")"
expect 0 '' "${NGINX[@]}" -s stop
finish 0
