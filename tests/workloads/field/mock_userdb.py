"""Usage: mock_userdb.py SOCKET LOG

Stands in for systemd's user database. It knows nobody, and logs each question.
"""
import socketserver
import sys


class NoRecord(socketserver.BaseRequestHandler):
    def handle(self):
        while question := self.request.recv(4096):
            with open(sys.argv[2], "ab") as log:
                log.write(question)
            self.request.sendall(b'{"error":"io.systemd.UserDatabase.NoRecordFound","parameters":{}}\0')


server = socketserver.ThreadingUnixStreamServer(sys.argv[1], NoRecord)
open(sys.argv[2], "w").close()
server.serve_forever()
