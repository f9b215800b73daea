#!/usr/bin/env python3
"""Usage: client.py COMMAND... <CALLS

Starts an MCP server, and makes each call, such as {"name": "read_text_file", "arguments": {"path": "a"}}.
Prints one result a line. It serves as the workload from which to learn the server's profile.
"""
import json
import subprocess
import sys


def main() -> int:
    with subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdin and server.stdout
        requests, replies = server.stdin, server.stdout

        def send(**message: object) -> None:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=requests, flush=True)

        def ask(number: int, method: str, parameters: object) -> object:
            send(id=number, method=method, params=parameters)
            for reply in map(json.loads, replies):
                if reply.get("id") == number and "method" not in reply:
                    return reply.get("result", reply)
            sys.exit("the server has ended")

        ask(0, "initialize", {"protocolVersion": "2025-06-18", "capabilities": {},
                              "clientInfo": {"name": "client.py", "version": "1"}})
        send(method="notifications/initialized")
        ask(1, "tools/list", {})
        for number, line in enumerate(sys.stdin, 2):
            print(json.dumps(ask(number, "tools/call", json.loads(line))), flush=True)
    return server.returncode


if __name__ == "__main__":
    sys.exit(main() if sys.argv[1:] else __doc__)
