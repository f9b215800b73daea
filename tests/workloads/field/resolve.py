"""Resolves a short name, and again for each line of input. Only resolv.conf gives the domain."""
import socket
import sys

while True:
    print(socket.getaddrinfo("api", 80, socket.AF_INET, socket.SOCK_STREAM, 0, socket.AI_CANONNAME)[0][3], flush=True)
    if not sys.stdin.readline():
        break
