#!/bin/bash
# Fetches and posts over HTTP and HTTPS, by address and by name. It writes no file.
# shellcheck source=examples/library.sh
source "$(dirname "$0")/../library.sh"

private_network
make_certificate
seq 200000 >large
python3 "$HERE/server.py" 2>server.errors &
eventually test -e listening

expect 0 200000 curl -fsS http://127.0.0.1/large
expect 0 200000 curl -fsS http://server.test/large
expect 0 200000 curl -fsS --cacert certificate.pem https://server.test/large
expect 0 200000 curl -fsS --location --compressed 'http://[::1]/moved'
expect 0 200000 curl -fsS --parallel 'http://server.test/large?[1-4]'
expect 0 'got 5 bytes' curl -fsS --data-binary @- http://127.0.0.1/ < <(printf hello)
expect 0 got curl -fsS --form file=@large http://127.0.0.1/
expect 0 Content-Length curl --verbose --head --limit-rate 1M http://127.0.0.1/large
expect 6 'Could not resolve' curl -fsS http://absent.test/
expect 7 'Failed to connect' curl -fsS http://127.0.0.1:81/
expect 22 404 curl -fsS http://127.0.0.1/absent
expect 28 'timed out' curl -fsS --max-time 0.1 http://127.0.0.1/silent
expect 60 certificate curl -fsS https://server.test/large
