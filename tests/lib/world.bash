# shellcheck shell=bash
# The small Internet of workloads/hosts/world.py. Load helpers and account first.
# shellcheck disable=SC2034 # The tests read the addresses.

ALLOWED=198.51.100.1
OTHER=198.51.100.2
PRIVATE=10.1.2.3

start_world() {
    WORLD=$WORK/world
    as_user mkdir -p "$WORLD/www"
    cp "$ROOT/tests/workloads/hosts/world.py" "$WORLD"
    as_user openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes \
        -subj /CN=world -keyout "$WORLD/key.pem" -out "$WORLD/certificate.pem" -addext \
        "subjectAltName=DNS:allowed.test,DNS:other.test,DNS:a.wild.test,IP:$ALLOWED,IP:$OTHER" 2>/dev/null
    "${DROP[@]}" "${SETTINGS[@]}" unshare --map-current-user --keep-caps --mount --net \
        python3 "$WORLD/world.py" "$WORLD" 3>&- &
    WORLD_PID=$!
    STARTED+=("$WORLD_PID")
    wait_until grep -qs ready "$WORLD/log"
    local name
    for name in SSL_CERT_FILE CURL_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO; do
        SETTINGS+=("$name=$WORLD/certificate.pem")
    done
    SETTINGS+=(nsenter --target "$WORLD_PID" --user --mount --net --preserve-credentials env -C "$PWD")
}
