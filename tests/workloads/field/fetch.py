"""Fetches a page from the mock network, by name."""
import socket

server = socket.create_connection(("api.test", 8080))
server.sendall(b"GET / HTTP/1.0\r\n\r\n")
print(server.makefile().read().split()[-1])
