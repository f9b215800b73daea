"""Usage: mock_network.py MODE_FILE READY_FILE

A name server and a web server on loopback, for a network namespace of the test's own.
MODE_FILE says what every name resolves to:

  one   an A record
  two   two A records
  six   an A and an AAAA record
  cut   an A record, but only over TCP
"""
import http.server
import socket
import socketserver
import struct
import sys
import threading
from pathlib import Path

A, AAAA = 1, 28
ANSWER, TRUNCATED = 0x8180, 0x0200
NAME_IN_QUESTION = 0xc00c
RECORDS = {("one", A): ["127.0.0.1"], ("two", A): ["127.0.0.1", "127.0.0.2"], ("cut", A): ["127.0.0.1"],
           ("six", A): ["127.0.0.1"], ("six", AAAA): ["::1"]}


def answer(query, over_tcp):
    mode = Path(sys.argv[1]).read_text().strip()
    end = query.index(0, 12) + 5
    kind, = struct.unpack(">H", query[end - 4:end - 2])
    cut = mode == "cut" and not over_tcp
    family = socket.AF_INET if kind == A else socket.AF_INET6
    addresses = [] if cut else [socket.inet_pton(family, text) for text in RECORDS.get((mode, kind), [])]
    header = query[:2] + struct.pack(">5H", ANSWER | TRUNCATED * cut, 1, len(addresses), 0, 0)
    records = [struct.pack(">HHHIH", NAME_IN_QUESTION, kind, 1, 5, len(address)) + address for address in addresses]
    return header + query[12:end] + b"".join(records)


class NamesOverUdp(socketserver.BaseRequestHandler):
    def handle(self):
        query, channel = self.request
        channel.sendto(answer(query, False), self.client_address)


class NamesOverTcp(socketserver.StreamRequestHandler):
    def handle(self):
        while length := self.rfile.read(2):
            reply = answer(self.rfile.read(int.from_bytes(length, "big")), True)
            self.wfile.write(struct.pack(">H", len(reply)) + reply)


class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", "3")
        self.end_headers()
        self.wfile.write(b"hi\n")

    def log_message(self, *_):
        pass


class Ipv6Server(socketserver.ThreadingTCPServer):
    address_family = socket.AF_INET6


servers = [socketserver.UDPServer(("127.0.0.1", 53), NamesOverUdp),
           socketserver.ThreadingTCPServer(("127.0.0.1", 53), NamesOverTcp),
           socketserver.ThreadingTCPServer(("127.0.0.1", 8080), Page),
           socketserver.ThreadingTCPServer(("127.0.0.2", 8080), Page)]
if Path("/proc/net/if_inet6").exists():
    servers.append(Ipv6Server(("::1", 8080), Page))
for server in servers:
    threading.Thread(target=server.serve_forever).start()
Path(sys.argv[2]).touch()
