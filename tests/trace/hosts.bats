#!/usr/bin/env bats
# The addresses and names that snug trace --access records.

load ../lib/helpers
load ../lib/hosts

# Each connection to port 443, as NAMES=ADDRESS.
reached() {
    jq -r '[.workloads[0].addresses[] | select(.protocol == "tcp" and .port == 443)
            | "\((.dnsNames + .fileNames // []) | join(","))=\(.address)"] | join(" ")' t.json
}

# Usage: on_each_back_end EXPECTED COMMAND...
on_each_back_end() {
    trace "${@:2}"
    same "$(reached)" "$1"
    need_ebpf
    BACKEND=ebpf trace "${@:2}"
    same "$(reached)" "$1"
}

@test "glibc's names, over UDP and TCP, and each address on one port" {
    on_each_back_end \
        "api.test,twin.test=203.0.113.1 other.test=203.0.113.2 long.test=203.0.113.5 longest.test=203.0.113.6 =203.0.113.7 =203.0.113.8 six.test=2001:db8::1" \
        reach_hosts connect API.test 443 connect twin.test 443 connect other.test 443 connect long.test 443 \
        connect longest.test 443 connect 203.0.113.7 443 connect 203.0.113.8 443 connect six.test 443
}

@test "musl's names" {
    command -v musl-gcc >/dev/null || skip "needs musl-gcc"
    musl-gcc -static -o reach "$ROOT/tests/workloads/reach_hosts.c"
    on_each_back_end "api.test=203.0.113.1 other.test=203.0.113.2" ./reach connect api.test 443 connect other.test 443
}

@test "Go's names" {
    command -v go >/dev/null || skip "needs go"
    CGO_ENABLED=0 go build -o reach "$ROOT/tests/workloads/reach_hosts.go"
    on_each_back_end "api.test=203.0.113.1 long.test=203.0.113.5" ./reach api.test:443 long.test:443
}

@test "a name that is read after sealing, by a child of the process that asked" {
    trace python3 -c 'import os, socket
zero = os.open("/dev/zero", os.O_RDONLY)
for _ in range(20000):
    os.read(zero, 1)
server = socket.socket(type=socket.SOCK_DGRAM)
server.connect(("203.0.113.53", 53))
server.send(b"\0\1\1\0\0\1\0\0\0\0\0\0\3api\4test\0\0\1\0\1")
if os.fork() == 0:
    os.read(server.fileno(), 512)
    os._exit(0)
os.wait()
socket.create_connection(("203.0.113.1", 443))'
    same "$(reached)" api.test=203.0.113.1
    jq -e '.workloads[0].callsLowerBound' t.json
}

@test "c-ares's names" {
    command -v node >/dev/null || skip "needs node"
    on_each_back_end "api.test=203.0.113.1 long.test=203.0.113.5" node -e '
        for (const name of ["api.test", "long.test"])
            dns.resolve4(name, (_, addresses) => net.connect(443, addresses[0]).end())'
}

@test "an answer is joined from several reads and buffers, and a peek does not count" {
    on_each_back_end "api.test=203.0.113.1" python3 -c 'import socket
query = b"\0\x1a\0\1\1\0\0\1\0\0\0\0\0\0\3api\4test\0\0\1\0\1"
server = socket.create_connection(("203.0.113.53", 53))
server.send(query)
server.recv(3, socket.MSG_PEEK)
server.recv(1)
server.recvmsg_into([bytearray(5), bytearray(500)])
socket.create_connection(("203.0.113.1", 443))'
}

@test "only a well-formed answer from a DNS server's port names an address, and never with a wildcard" {
    on_each_back_end "good.test=203.0.113.1" python3 -c 'import os, socket
def offer(name, port=53, end=None, flags=b"\x81\x80"):
    server, client = socket.socket(type=socket.SOCK_DGRAM), socket.socket(type=socket.SOCK_DGRAM)
    server.bind(("127.0.0.1", port))
    client.sendto(b"?", ("127.0.0.1", port))
    answer = b"\0\0" + flags + b"\0\1\0\1\0\0\0\0" + name + b"\0\1\0\1\xc0\x0c\0\1\0\1\0\0\0\0\0\4\xcb\0\x71\1"
    server.sendto(answer[:end], server.recvfrom(9)[1])
    os.read(client.fileno(), 512)
for name in b"\1*\4test\0", b"\3a\nb\4test\0", b"\xc0\x0c", b"\0", b"\4good\4test\0":
    offer(name)
offer(b"\4port\4test\0", port=54)
offer(b"\5query\4test\0", flags=b"\1\0")
for end in range(1, 43):
    offer(b"\3cut\4test\0", end=-end)
socket.create_connection(("203.0.113.1", 443))'
}

@test "/etc/hosts names an address only if the workload read it" {
    trace reach_hosts connect 203.0.113.9 443
    same "$(reached)" "=203.0.113.9"
    on_each_back_end "listed.test,alias.test=203.0.113.9" reach_hosts connect alias.test 443
}

@test "show lists each address with its names" {
    trace reach_hosts connect api.test 443
    run -0 snug show t.json
    [[ $output =~ connect:203.0.113.1:443\ +api.test ]]
    [[ $output =~ connect:203.0.113.53:53/udp\ +the\ DNS\ server ]]
}

@test "a trace without sockets has no addresses, and too many are not lost in silence" {
    trace true
    same "$(jq -c '.workloads[0] | has("addresses")' t.json)" false
    run -0 trace python3 -c 'import socket
channel = socket.socket(type=socket.SOCK_DGRAM)
for host in range(17000):
    channel.sendto(b"", (f"127.1.{host // 256}.{host % 256}", 7))'
    contains "$output" "more addresses or names than a trace can hold"
    snug gen -o p.json t.json
    run -2 snug gen --hosts -o p.json t.json
    contains "$output" "more addresses or names than a trace can hold"
}
