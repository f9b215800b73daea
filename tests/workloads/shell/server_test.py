"""A project's test, which starts a server of its own."""
import http.server
import threading
import unittest
import urllib.request


class ServerTest(unittest.TestCase):
    def test_serves_a_file(self):
        server = http.server.ThreadingHTTPServer(
            ("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        url = f"http://localhost:{server.server_port}/src/a"
        with urllib.request.urlopen(url) as response:
            self.assertEqual(response.read(), b"first\n")
