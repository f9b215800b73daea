#!/usr/bin/env bats
# Host rules and the relay, as an ordinary user in a network of the test's own.
# shellcheck disable=SC2016,SC2030,SC2031 # the tool's shell expands its own; each test is a subshell

load ../lib/helpers
load ../lib/account
load ../lib/world

setup() {
    make_account /tmp
    as_user unshare -Urmpf --mount-proc true || skip "needs user namespaces"
    echo '{"defaultAction": "SCMP_ACT_ALLOW"}' >"$PROFILE"
    start_world
}

# Usage: with RULE[,RULE...] [OPTION...] -- COMMAND...
with() {
    local rule rules options=()
    IFS=, read -ra rules <<<"$1"
    for rule in "${rules[@]}"; do
        options+=(--allow "connect:$rule")
    done
    as_user snug run -p "$PROFILE" "${options[@]}" "${@:2}"
}

# Usage: who RULES HOST [OPTION...]
who() {
    with "$1" "${@:3}" -- curl -sSk "https://$2/who"
}

# Usage: reaches_only_allowed COMMAND...   The command takes a host after its own words.
reaches_only_allowed() {
    local host
    for host in other.test "$OTHER" "$ALLOWED"; do
        as_user "$@" "$host" >/dev/null
    done
    : >"$WORLD/log"
    run -0 --separate-stderr with allowed.test:443 -- "$@" allowed.test
    contains "$output" "$EXPECTED"
    for host in other.test "$OTHER" "$ALLOWED"; do
        run ! with allowed.test:443 -- "$@" "$host"
    done
    same "$(sort -u "$WORLD/log")" "connection $ALLOWED"$'\n'"query allowed.test"
}

@test "curl reaches the allowed host by name, and not the other by name or address" {
    EXPECTED=$ALLOWED reaches_only_allowed sh -c 'curl -sS "https://$0/who"'
}

@test "so does Python" {
    EXPECTED=$ALLOWED reaches_only_allowed python3 -c \
        'import sys, urllib.request as r; print(r.urlopen(f"https://{sys.argv[1]}/who").read())'
}

@test "so does Node" {
    EXPECTED=$ALLOWED reaches_only_allowed node -e \
        'fetch(`https://${process.argv[1]}/who`).then(r => r.text()).then(console.log)'
}

@test "so does git" {
    as_user sh -ec 'git init -q -b trunk "$0"; cd "$0"
        git -c user.name=t -c user.email=t@example.com commit -qm first --allow-empty
        git update-server-info' "$WORLD/www/repository"
    EXPECTED=refs/heads/trunk reaches_only_allowed sh -c 'git ls-remote "https://$0/repository/.git"'
}

@test "so does a static Go program, through its own resolver too" {
    CGO_ENABLED=0 GOCACHE=$BUILD/go-cache go build -o "$WORK/bin/fetch" "$ROOT/tests/workloads/hosts/fetch.go"
    EXPECTED=$ALLOWED reaches_only_allowed sh -c 'fetch "https://$0/who"'
    same "$(with '*.wild.test:443' -- fetch https://a.wild.test/who)" "$ALLOWED"
}

@test "a learned profile with file and port rules is narrowed by a host rule, also with --ephemeral" {
    need_landlock 10
    as_user snug trace --access --backend ptrace -o t.json -- curl -sSk https://other.test/who
    PROFILE=learned.json
    as_user snug gen -o "$PROFILE" t.json
    same "$(who allowed.test:443 allowed.test)" "$ALLOWED"
    same "$(who '*.wild.test:443' a.wild.test --ephemeral)" "$ALLOWED"
    run -6 who allowed.test:443 other.test
    lacks "$output" "nothing outside"
    run -6 who localhost:5432 other.test
    contains "$output" "nothing outside is in reach through connect:443"
}

@test "a wildcard covers the names below a domain, and not the domain or a lookalike" {
    same "$(who '*.wild.test:443' a.wild.test)" "$ALLOWED"
    same "$(who '*.WILD.test.:443' B.c.wild.test.)" "$OTHER"
    same "$(who '*.wild.test:443' listed.wild.test)" "$PRIVATE"
    run -6 who '*.wild.test:443' wild.test
    run -6 who '*.wild.test:443' notwild.test
    run -7 who '*.wild.test:443' a.wild.test:7
}

@test "an address rule reaches that address alone" {
    same "$(who "$OTHER:443" "$OTHER")" "$OTHER"
    run -7 who "$OTHER:443" "$ALLOWED"
    run -7 who "$ALLOWED:443" "$ALLOWED:7"
    run -6 who "$OTHER:443" other.test
}

@test "IPv6 works by address and by name" {
    [[ -e /proc/net/if_inet6 ]] || skip "needs IPv6"
    same "$(who '[2001:DB8:0::1]:443' '[2001:db8::1]')" 2001:db8::1
    same "$(who six.test:443 six.test)" 2001:db8::1
    run -0 with '[2001:db8::1]:443,allowed.test:443' -- getent ahosts allowed.test
}

@test "a tool that was traced over IPv6 still works, though names are IPv4 inside" {
    [[ -e /proc/net/if_inet6 ]] || skip "needs IPv6"
    need_landlock 1
    local tool
    for tool in 'curl -sSk https://six.test/who' \
        "python3 -c 'import socket; socket.create_connection((\"six.test\", 443))'" \
        "node -e 'require(\"net\").connect(443, \"six.test\").end()'"; do
        eval "set -- $tool"
        as_user snug trace --access --backend ptrace -o t.json -- "$@"
        as_user snug gen --hosts -o learned.json t.json
        same "$(jq -c '.["x-snug"].hosts' learned.json)" '["connect:six.test:443"]'
        as_user snug run -p learned.json -- "$@"
    done
}

@test "a name that DNS points inside is refused, unless /etc/hosts or a rule says so" {
    local name
    for name in private loopback zero link mapped; do
        run ! who "$name.test:443" "$name.test"
        contains "$output" "DNS gives this address for $name.test"
    done
    run ! grep connection "$WORLD/log"
    run ! who "private.test:443,$PRIVATE:7" private.test
    contains "$output" "denied connect:$PRIVATE:443"
    same "$(who "private.test:443,$PRIVATE:443" private.test)" "$PRIVATE"
    same "$(who listed.test:443 listed.test)" "$PRIVATE"
    same "$(who mixed.test:443 mixed.test)" "$ALLOWED"
}

@test "an answer too long for UDP is fetched over TCP" {
    same "$(who long.test:443 long.test)" "$OTHER"
}

@test "the machine's loopback is in reach only when named" {
    run -7 who allowed.test:443 127.0.0.1
    run -7 who allowed.test:443 localhost
    same "$(who localhost:443 localhost)" 127.0.0.1
    same "$(who localhost:443,127.0.0.1:443 127.0.0.1)" 127.0.0.1
}

@test "the tool's own loopback servers work on any port, even under file rules" {
    need_landlock 1
    run -0 with allowed.test:443 --allow read:. -- python3 -c '
import socket
for port in 0, 53, 80, 443, 8080:
    with socket.create_server(("127.0.0.1", port)) as server:
        socket.create_connection(("localhost", server.getsockname()[1])).send(b"x")
        print(server.accept()[0].recv(1).decode(), end="")'
    same "$output" xxxxx
}

@test "no UDP and no query of the tool's own leaves" {
    run -0 with "allowed.test:443,$ALLOWED:53" -- python3 -c '
import socket, sys
query = b"id\1\0\0\1\0\0\0\0\0\0\6secret\4test\0\0\x10\0\1"
for server in sys.argv[1], "127.0.0.1", "127.77.255.53":
    with socket.socket(type=socket.SOCK_DGRAM) as handle:
        handle.settimeout(10)
        handle.connect((server, 53))
        for junk in b"", query[:12], query[:-2], query[:12] + b"\xc0\x0c\0\1\0\1", query:
            handle.sendto(junk, (server, 53)) if server.endswith(".53") or junk == query else 0
        try:
            print("code", handle.recv(512)[3] & 15)
        except ConnectionRefusedError:
            print("refused")' "$ALLOWED"
    same "$(grep -v '^snug\|^  ' <<<"$output")" $'refused\nrefused\ncode 3'
    same "$(<"$WORLD/log")" ready
}

@test "without file rules, the machine's Unix sockets are out of reach too" {
    serve "$WORK/tmp/daemon"
    as_user snug run -p "$PROFILE" -- python3 -c "import socket; socket.socket(1).connect('$WORK/tmp/daemon')"
    run -1 with allowed.test:443 -- python3 -c "import socket; socket.socket(1).connect('$WORK/tmp/daemon')"
}

@test "a refused name, address and port are each an event, which gen does not grant" {
    run with allowed.test:443 --events e.jsonl --report r.json -- sh -c \
        "curl -s other.test other.test $OTHER:443 allowed.test:7 https://allowed.test/who"
    contains "$output" "snug: denied a lookup of other.test"
    same "$(jq -c '[.host.name, .host.port, .process]' e.jsonl | sort)" \
        "[\"$OTHER\",443,\"curl\"]"$'\n["allowed.test",7,"curl"]\n["other.test",null,null]'
    same "$(jq -c '[.version, .result, (.violations | length)]' r.json)" '[2,"exited",3]'
    run -0 as_user snug gen -o new.json --allow connect:allowed.test:443 "$PROFILE" e.jsonl
    contains "$output" "connect:$OTHER:443"
    same "$(jq -c '.["x-snug"].hosts' new.json)" '["connect:allowed.test:443"]'
}

@test "a profile with no host at all reports a lookup too, and answers it at once" {
    echo '{"defaultAction": "SCMP_ACT_ALLOW", "x-snug": {"version": 2, "hosts": []}}' >"$PROFILE"
    run -6 as_user snug run -p "$PROFILE" -- curl -s other.test
    run -1 as_user snug run -p "$PROFILE" --events e.jsonl -- python3 -c \
        'import socket; socket.getaddrinfo("other.test", 1)'
    contains "$output" "Name or service not known"
    same "$(jq -r .host.name e.jsonl)" other.test
}

@test "an allowed host that is down or unknown is said, and is no event" {
    run ! who allowed.test:444 allowed.test:444 --events e.jsonl
    contains "$output" "cannot reach allowed.test:444: Connection refused"
    run ! who missing.test:443 missing.test --events e.jsonl
    contains "$output" "DNS gives no address"
    [[ ! -s e.jsonl ]]
}

@test "the relay keeps a half-close, a reset, and what the tool sends just before it exits" {
    local send='import random, socket
handle = socket.create_connection(("allowed.test", 7))
handle.sendall(random.Random(1).randbytes(20 << 20))
'
    local digest
    digest=$(python3 -c 'import random, sys; sys.stdout.buffer.write(random.Random(1).randbytes(20 << 20))' | sha256sum)
    with allowed.test:7 -- python3 -c "$send"
    wait_until grep -q "digest ${digest%% *}" "$WORLD/log"
    same "$(with allowed.test:7 -- python3 -c "${send}handle.shutdown(1); print(handle.recv(99).decode())")" "${digest%% *}"
    run -1 with allowed.test:9 -- python3 -c \
        'import socket; handle = socket.create_connection(("allowed.test", 9)); handle.send(b"x"); handle.recv(1)'
    contains "$output" ConnectionResetError
}

@test "the relay bounds its connections" {
    (($(ulimit -Hn) > 2100)) || skip "needs more descriptors"
    run -0 with "$ALLOWED:13" -- python3 -c '
import resource, select, socket, sys
resource.setrlimit(resource.RLIMIT_NOFILE, (2100, 2100))
held = [socket.create_connection((sys.argv[1], 13)) for _ in range(1024)]
try:
    socket.create_connection((sys.argv[1], 13)).recv(1)
except ConnectionResetError:
    poll = select.poll()
    [poll.register(handle, select.POLLIN) for handle in held]
    print("broken:", len(poll.poll(0)))' "$ALLOWED"
    contains "$output" "too many connections"
    contains "$output" "broken: 0"
}

has_threads() {
    local tasks=(/proc/"$1"/task/*)
    ((${#tasks[@]} == $2))
}

@test "a silent host does not hold a connection that the tool has closed" {
    # The tool's kernel forgets the socket after a second, in place of a minute.
    "${DROP[@]}" "${SETTINGS[@]}" snug run -p "$PROFILE" --allow "connect:$ALLOWED:13" -- python3 -c '
import os, socket, sys, time
with socket.create_connection((sys.argv[1], 13)) as handle:
    handle.setsockopt(socket.IPPROTO_TCP, socket.TCP_LINGER2, 1)
    open("up", "w").close()
    while os.path.exists("up"):
        time.sleep(0.01)
time.sleep(100)' "$ALLOWED" 3>&- &
    local snug=$! relay
    STARTED+=("$snug")
    wait_until test -e up
    relay=$(pgrep -P "$snug" -x snug-relay)
    wait_until has_threads "$relay" 4
    rm up
    wait_until has_threads "$relay" 2
}

@test "the relay is confined in each thread, and dies with snug" {
    "${DROP[@]}" "${SETTINGS[@]}" snug run -p "$PROFILE" --allow connect:allowed.test:443 -- \
        sh -c 'touch up; exec sleep 100' 3>&- &
    local snug=$! relay task
    STARTED+=("$snug")
    wait_until test -e up
    relay=$(pgrep -P "$snug" -x snug-relay)
    local tasks=(/proc/"$relay"/task/*)
    same "${#tasks[@]}" 2
    for task in "${tasks[@]}"; do
        same "$(awk '/^(CapPrm|NoNewPrivs|Seccomp):/ {printf "%d ", $2 != 0}' "$task/status")" "0 1 1 "
    done
    kill -KILL "$snug"
    wait_until sh -c "! grep -qs 'State:.[RS]' /proc/$relay/status"
}

@test "without user namespaces a host rule refuses to start, and says what to do" {
    run -125 as_user unshare --map-current-user --keep-caps sh -c \
        'echo 0 >/proc/sys/user/max_user_namespaces; exec "$@"' sh \
        snug run -p "$PROFILE" --allow connect:allowed.test:443 -- touch ran
    contains "$output" "needs user namespaces"
    [[ ! -e ran ]]
}

@test "a host rule that is mistyped, or would not hold, is an error" {
    local rule
    for rule in '*:443' 'a.*.test:443' https://allowed.test:443 1.2.3:443 ::1:443 '[a.test]:443' :443 'a..test:1'; do
        run -125 with "$rule" -- true
        contains "$output" "is not a name, *.domain or address"
    done
    for rule in a.test: a.test:0 a.test:65536 a.test:53/udp a.test:1-2; do
        run -125 with "$rule" -- true
        contains "$output" "is not one TCP port"
    done
    run -125 with a.test:443,443 -- true
    contains "$output" "name each host"
    run -125 with a.test:443 --ephemeral --network -- true
    run -125 with a.test:443 --no-supervise -- true
    contains "$output" "needs a supervisor"
}
