"""Usage: world.py DIRECTORY

A small Internet, for a network and mount namespace of the test's own. Each address has an HTTPS server on port 443,
which serves DIRECTORY/www and answers /who with its own address, and the plain servers below. DIRECTORY/log gets a
line for each DNS query and each connection.
"""
import fcntl
import functools
import hashlib
import http.server
import socket
import socketserver
import ssl
import struct
import subprocess
import sys
import threading
import time
from pathlib import Path

HERE = Path(sys.argv[1])
SIOCSIFFLAGS, SIOCSIFADDR, A, AAAA = 0x8914, 0x8916, 1, 28
ALLOWED, OTHER, PRIVATE, SIX = "198.51.100.1", "198.51.100.2", "10.1.2.3", "2001:db8::1"
ZONE = {"allowed.test": [ALLOWED], "other.test": [OTHER], "a.wild.test": [ALLOWED], "b.c.wild.test": [OTHER],
        "wild.test": [OTHER], "notwild.test": [OTHER], "private.test": [PRIVATE], "loopback.test": ["127.0.0.1"],
        "zero.test": ["0.0.0.0"], "link.test": ["169.254.7.7"], "mapped.test": ["::ffff:127.0.0.1"],
        "mixed.test": [PRIVATE, ALLOWED], "six.test": [SIX], "long.test": [PRIVATE] * 40 + [OTHER]}
HAS_IPV6 = Path("/proc/net/if_inet6").exists()


def log(line):
    with open(HERE / "log", "a") as stream:
        print(line, file=stream)


def answer(query):
    labels, at = [], 12
    while query[at]:
        labels.append(query[at + 1:at + 1 + query[at]].decode())
        at += 1 + query[at]
    name, kind = ".".join(labels), int.from_bytes(query[at + 1:at + 3], "big")
    log(f"query {name}")
    found = [socket.inet_pton(socket.AF_INET6 if kind == AAAA else socket.AF_INET, text)
             for text in ZONE.get(name, []) if (":" in text) == (kind == AAAA)]
    records = b"".join(struct.pack(">HHHIH", 0xc00c, kind, 1, 5, len(data)) + data for data in found)
    header = struct.pack(">5H", 0x8180 if name in ZONE else 0x8183, 1, len(found), 0, 0)
    return query[:2] + header + query[12:at + 5] + records


class Names(socketserver.BaseRequestHandler):
    def handle(self):
        query, channel = self.request
        reply = answer(query)
        truncated = query[:2] + b"\x83\x80" + query[4:]
        channel.sendto(reply if len(reply) <= 512 else truncated, self.client_address)


class NamesOverTcp(socketserver.StreamRequestHandler):
    def handle(self):
        reply = answer(self.rfile.read(int.from_bytes(self.rfile.read(2), "big")))
        self.wfile.write(len(reply).to_bytes(2, "big") + reply)


class Web(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path != "/who":
            return super().do_GET()
        body = f"{self.server.server_address[0]}\n".encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Digest(socketserver.StreamRequestHandler):
    """Starts late, reads to the end, and only then answers."""

    def handle(self):
        time.sleep(0.2)
        digest = hashlib.sha256(self.rfile.read()).hexdigest()
        log(f"digest {digest}")
        self.wfile.write(digest.encode())


class Abort(socketserver.BaseRequestHandler):
    def handle(self):
        self.request.recv(1)
        self.request.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.request.close()


class Server(socketserver.ThreadingTCPServer):
    request_queue_size = 4096

    def verify_request(self, request, client_address):
        log(f"connection {self.server_address[0]}")
        return True

    def handle_error(self, request, client_address):
        pass


class Server6(Server):
    address_family = socket.AF_INET6


def make_network():
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", 1))
        for index, address in enumerate([ALLOWED, OTHER, PRIVATE]):
            fcntl.ioctl(handle, SIOCSIFADDR,
                        struct.pack("16sH2x4s16x", b"lo:%d" % index, socket.AF_INET, socket.inet_aton(address)))
    if HAS_IPV6:
        with socket.socket(socket.AF_INET6) as handle:
            fcntl.ioctl(handle, SIOCSIFADDR, socket.inet_pton(socket.AF_INET6, SIX) + struct.pack("Ii", 128, 1))
        Path("/proc/sys/net/ipv6/ip_nonlocal_bind").write_text("1")
    hosts = f"127.0.0.1 localhost\r\n# {OTHER} allowed.test\n{PRIVATE}\tlisted.test Listed.wild.test # inside\n"
    for name, text in ("hosts", hosts), ("resolv.conf", "nameserver 127.0.0.1\n"):
        (HERE / name).write_text(text)
        subprocess.run(["mount", "--bind", HERE / name, f"/etc/{name}"], check=True)


make_network()
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(HERE / "certificate.pem", HERE / "key.pem")
servers = [socketserver.UDPServer(("127.0.0.1", 53), Names), socketserver.UDPServer((ALLOWED, 53), Names),
           Server((ALLOWED, 7), Digest), Server((ALLOWED, 9), Abort), Server(("127.0.0.1", 53), NamesOverTcp)]
# It accepts nothing, so its connections stay open.
silent = socket.create_server((ALLOWED, 13), backlog=4096)
for address in [ALLOWED, OTHER, PRIVATE, "127.0.0.1"] + [SIX] * HAS_IPV6:
    server = (Server6 if ":" in address else Server)((address, 443), functools.partial(Web, directory=HERE / "www"))
    server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    servers.append(server)
for server in servers:
    threading.Thread(target=server.serve_forever).start()
log("ready")
