"""Serves the current directory over HTTP and HTTPS, and answers DNS for server.test."""
import socket
import ssl
import struct
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ADDRESSES = {1: socket.inet_aton("127.0.0.1"), 28: socket.inet_pton(socket.AF_INET6, "::1")}
ANSWERED, NO_SUCH_NAME, NAME_IN_QUESTION = 0x8180, 0x8183, 0xC00C


class Server(ThreadingHTTPServer):
    address_family = socket.AF_INET6

    def server_bind(self) -> None:
        # The inherited method looks up its own name before DNS is served.
        self.socket.bind(self.server_address)


class Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def reply(self, status: int, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Location", "/large")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        if self.path == "/moved":
            self.reply(302, b"")
        elif self.path == "/silent":
            self.rfile.read()
        else:
            super().do_GET()

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.reply(200, b"got %d bytes" % len(body))


def answer(query: bytes) -> bytes:
    question = query[12:query.index(0, 12) + 5]
    kind = int.from_bytes(question[-4:-2], "big")
    if question[:-4] != b"\6server\4test\0" or kind not in ADDRESSES:
        return query[:2] + struct.pack("!5H", NO_SUCH_NAME, 1, 0, 0, 0) + question
    record = struct.pack("!3HIH", NAME_IN_QUESTION, kind, 1, 0, len(ADDRESSES[kind])) + ADDRESSES[kind]
    return query[:2] + struct.pack("!5H", ANSWERED, 1, 1, 0, 0) + question + record


def main() -> None:
    plain, secure = Server(("::", 80), Handler), Server(("::", 443), Handler)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("certificate.pem", "key.pem")
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
    for server in plain, secure:
        threading.Thread(target=server.serve_forever, daemon=True).start()
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as names:
        names.bind(("127.0.0.1", 53))
        Path("listening").touch()
        while True:
            query, client = names.recvfrom(512)
            names.sendto(answer(query), client)


if __name__ == "__main__":
    main()
