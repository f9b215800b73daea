#!/usr/bin/env bats
# Host rules, as gen learns, takes and keeps them.

load ../lib/helpers
load ../lib/hosts

ports_of() {
    jq -r '[.["x-snug"].access[] | select(test("^(connect|bind):"))] | join(" ")' "$1"
}

@test "--hosts writes names in place of ports, and no rule for DNS, probes or own servers" {
    trace reach_hosts connect api.test 443 connect many.test 443 listen 127.0.0.1 8000 connect localhost 8000
    run -0 snug gen --hosts -o p.json t.json
    same "$(hosts_of p.json)" "api.test:443 many.test:443"
    same "$(ports_of p.json)" ""
    contains "$output" "the limit of hosts to api.test:443 and many.test:443"
    [[ ! $output =~ UDP|no\ name|serves|every\ address ]]
    run -0 snug gen -o p.json t.json
    contains "$(ports_of p.json)" "connect:443 "
    same "$(jq '.["x-snug"].hosts' p.json)" null
    contains "$output" "loses your own rules: the limit on hosts"
}

@test "a server on a port that the kernel picked is the workload's own" {
    trace python3 -c 'import socket
server = socket.create_server(("127.0.0.1", 0))
socket.create_connection(server.getsockname())'
    run -0 snug gen --hosts -o p.json t.json
    same "$(jq -c '.["x-snug"].hosts' p.json)" "[]"
    lacks "$output" "may pick"
}

@test "--hosts says what it guessed, and what will stop working" {
    trace reach_hosts connect 203.0.113.7 443 connect inner.test 443 connect alias.test 443 connect 127.0.0.1 443 \
        send api.test 123 listen 0.0.0.0 8000
    run -0 snug gen --hosts -o p.json t.json
    same "$(hosts_of p.json)" "10.1.2.3:443 203.0.113.7:443 alias.test:443 inner.test:443 listed.test:443 localhost:443"
    contains "$output" "no name was seen for connect:203.0.113.7:443;"
    contains "$output" "private address, so the profile allows connect:10.1.2.3:443 too"
    contains "$output" "/etc/hosts gave the name in connect:localhost:443, connect:listed.test:443 and"
    contains "$output" "connect:api.test:123/udp will fail"
    contains "$output" "serves with bind:0.0.0.0:8000"
}

@test "--hosts needs a record of addresses" {
    trace true
    snug gen --hosts -o p.json t.json
    same "$(jq -c '.["x-snug"].hosts' p.json)" "[]"
    jq '.workloads[0].access += ["connect:443"]' t.json >old.json
    run -2 snug gen --hosts old.json
    contains "$output" "has no record of its addresses"
    run -2 snug gen p.json old.json
    snug trace -o plain.json -- true
    run -2 snug gen --hosts plain.json
}

@test "--no-access with --hosts learns hosts alone" {
    trace reach_hosts connect api.test 443
    snug gen --no-access --hosts -o p.json t.json
    same "$(jq -c '.["x-snug"] | [.access, .hosts]' p.json)" '[null,["connect:api.test:443"]]'
}

@test "mending learns hosts, less those that a wildcard covers or a denial keeps out" {
    trace true
    snug gen --allow 'connect:*.wide.test:443' --deny connect:twin.test:443 -o p.json t.json
    trace reach_hosts connect other.test 443 connect api.wide.test 443 connect twin.test 443
    run -0 snug gen -o p.json p.json t.json
    same "$(hosts_of p.json)" "*.wide.test:443 other.test:443"
    same "$(ports_of p.json)" ""
    contains "$output" "needs connect:twin.test:443, which is denied"
}

@test "--allow of a host learns no other, and takes the place of ports" {
    trace reach_hosts connect api.test 443 connect other.test 443
    run -0 snug gen --allow connect:api.test:443 -o p.json t.json
    same "$(hosts_of p.json)" api.test:443
    contains "$output" "also needs connect:other.test:443"
    snug gen -o p.json t.json
    run -0 snug gen --allow connect:api.test:443 -o p.json p.json
    contains "$output" "host rules take the place of connect:443"
    run -2 snug gen --allow connect:443 p.json
}

@test "--deny takes out a host or a port, until --allow" {
    profile_of p true
    run -2 snug gen --deny connect:a.test:443 p.json
    contains "$output" "no input limits hosts"
    snug gen -o p.json --allow connect:a.test:443 --allow connect:b.test:443 --allow 'connect:*.c.test:80' p.json
    same "$(jq '.["x-snug"].access' p.json)" null
    run -2 snug gen --deny connect:x.c.test:80 p.json
    contains "$output" "lies within connect:*.c.test:80"
    snug gen -o p.json --deny connect:a.test:443 --deny connect:80 p.json
    same "$(hosts_of p.json)" b.test:443
    snug gen -o p.json --allow connect:a.test:443 --allow connect:d.test:80 p.json
    snug gen -o p.json p.json
    same "$(hosts_of p.json)" "a.test:443 b.test:443 d.test:80"
}

@test "the event of a refused host adds no rule" {
    profile_of p true
    snug gen -o p.json --allow connect:api.test:443 p.json
    jq -cn '{name: "other.test", port: 443}, {name: "asked.test", port: null}, {name: "::1", port: 80}, {name: "*.test", port: 1}
            | {format: "snug-event", version: 1, process: "tool", call: null, host: .}' >events.jsonl
    run -0 snug gen -o p.json p.json events.jsonl
    contains "$output" "--allow connect:other.test:443, --allow connect:asked.test:PORT and --allow connect:[::1]:80"
    lacks "$output" "*.test"
    same "$(hosts_of p.json)" api.test:443
}

@test "no other format loses the limit on hosts in silence" {
    local format
    trace true
    snug gen --hosts --timeout 5 -o p.json t.json
    for format in c bpf kubernetes systemd; do
        run -0 snug gen --format "$format" -o "out.$format" p.json
        contains "$output" "this format loses the limit of hosts to none"
        contains "$output" "this format loses --timeout 5"
    done
    run -2 snug gen --format apparmor p.json
    contains "$output" "AppArmor cannot limit hosts"
}
