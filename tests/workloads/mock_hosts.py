"""Usage: mock_hosts.py READY_FILE

A name server, and a server on port 443 of every address, for a network namespace of the
test's own. Each answer leads through an alias. Names that start with "long" get an answer
too long for UDP, with the address last.
"""
import socket
import socketserver
import struct
import sys
import threading
from pathlib import Path

A, CNAME, TXT, AAAA = 1, 5, 16, 28
ANSWER, TRUNCATED, NO_SUCH_NAME = 0x8180, 0x0200, 3
ALIAS = b"\x04edge\x03cdn\x04test\0"
RECORDS = {
    b"api": {A: ["203.0.113.1"]},
    b"twin": {A: ["203.0.113.1"]},
    b"other": {A: ["203.0.113.2"]},
    b"many": {A: ["203.0.113.3", "203.0.113.4"]},
    b"long": {A: ["203.0.113.5"]},
    b"longest": {A: ["203.0.113.6"]},
    b"inner": {A: ["10.1.2.3"]},
    b"six": {AAAA: ["2001:db8::1"]},
}
PADDING = {b"long": 1, b"longest": 160}


def record(owner, kind, data):
    return owner + struct.pack(">HHIH", kind, 1, 5, len(data)) + data


def answer(query, over_tcp):
    end = query.index(0, 12) + 5
    label = query[13:13 + query[12]].lower()
    kind, = struct.unpack(">H", query[end - 4:end - 2])
    family = socket.AF_INET if kind == A else socket.AF_INET6
    records = [record(b"\xc0\x0c", CNAME, ALIAS)]
    records += [record(ALIAS, TXT, b"\xff" + b"x" * 255)] * PADDING.get(label, 0)
    records += [record(ALIAS, kind, socket.inet_pton(family, text)) for text in RECORDS.get(label, {}).get(kind, [])]
    flags = ANSWER
    if label not in RECORDS:
        flags, records = flags | NO_SUCH_NAME, []
    elif label in PADDING and not over_tcp:
        flags, records = flags | TRUNCATED, []
    return query[:2] + struct.pack(">5H", flags, 1, len(records), 0, 0) + query[12:end] + b"".join(records)


class NamesOverUdp(socketserver.BaseRequestHandler):
    def handle(self):
        query, channel = self.request
        channel.sendto(answer(query, False), self.client_address)


class NamesOverTcp(socketserver.StreamRequestHandler):
    def handle(self):
        while length := self.rfile.read(2):
            reply = answer(self.rfile.read(int.from_bytes(length, "big")), True)
            self.wfile.write(struct.pack(">H", len(reply)) + reply)


class BothFamilies(socketserver.ThreadingTCPServer):
    address_family = socket.AF_INET6


for server in (socketserver.UDPServer(("203.0.113.53", 53), NamesOverUdp),
               socketserver.ThreadingTCPServer(("203.0.113.53", 53), NamesOverTcp),
               BothFamilies(("::", 443), socketserver.BaseRequestHandler)):
    threading.Thread(target=server.serve_forever).start()
Path(sys.argv[1]).touch()
