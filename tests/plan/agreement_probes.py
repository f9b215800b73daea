"""The probes of agreement.py, what they are aimed at, and what each says of `snug audit`.

A probe is harmless even as root: it uses a file, a loopback port or a process of
this test's own, or it has an invalid argument, whose errno shows that the kernel
ran the call.
"""
import contextlib
import os
import signal
import socket
import struct
import subprocess
from socket import AF_INET, AF_INET6, AF_UNIX, SOCK_DGRAM, SOCK_RAW, SOCK_STREAM

AT_FDCWD = -100
TIOCSPGRP, TIOCSTI, TIOCLINUX = 0x5410, 0x5412, 0x541c
CLONE_SIGHAND, CLONE_NEWUSER, CLONE_NEWNET = 0x800, 0x10000000, 0x40000000
AF_NETLINK, AF_PACKET, AF_RDS, AF_ALG, AF_VSOCK = 16, 17, 21, 38, 40
SOCK_PACKET, IPPROTO_MPTCP, SOL_PACKET = 10, 262, 263
MSG_FASTOPEN, TCP_ULP, FUTEX_LOCK_PI, SI_QUEUE = 0x20000000, 31, 6, -1
# The kernel rejects this flag of a socket's type before it looks for the family's module.
BAD_TYPE = 0x100
# The kernel reads only the lower half of an int, and a filter sees both.
UPPER_BIT = 1 << 32
# Its default action is to do nothing.
SIGNAL = int(signal.SIGURG)

# For each syscall that a profile may have conditions on: the argument, and the values that probes give it.
SELECTORS = {
    "ioctl": (1, [TIOCSPGRP, TIOCSTI, TIOCLINUX]),
    "socket": (0, [int(AF_UNIX), int(AF_INET), int(AF_INET6), AF_NETLINK, AF_PACKET, AF_RDS, AF_ALG, AF_VSOCK]),
    "openat": (2, [os.O_RDONLY, os.O_WRONLY, os.O_DIRECTORY]),
    "sendto": (3, [0, MSG_FASTOPEN]),
    "kill": (1, [0, SIGNAL]),
    "tkill": (1, [0, SIGNAL]),
    "tgkill": (2, [0, SIGNAL]),
}

# A finding or an entry point is open if in each of its lists some probe gets through. A name also
# stands for its twin with the upper bit. Here the probes try every way that the audit knows.
AUDITED_WHOLLY = {
    "io-uring": [["io_uring_setup"]],
    "bpf": [["bpf"]],
    "exec": [["execve", "execveat"]],
    "keyrings": [["add_key", "keyctl", "request_key"]],
    "user-namespaces": [["clone user", "unshare user"]],
    "terminal-injection": [["TIOCSTI", "TIOCLINUX"]],
    "raw-sockets": [["socket packet", "socket raw", "socket raw6", "socket obsolete"]],
    "alg-sockets": [["socket alg"]],
    "vsock-sockets": [["socket vsock"]],
    "route-sockets": [["socket netlink"]],
    "kernel-tls": [["TCP_ULP"]],
    "CVE-2017-5123": [["waitid"]],
    "CVE-2017-5226": [["TIOCSTI"]],
    "CVE-2017-7308": [["socket packet", "io_uring_setup"], ["SOL_PACKET", "io_uring_setup"]],
    "CVE-2020-29661": [["TIOCSPGRP"]],
    "CVE-2021-3347": [["FUTEX_LOCK_PI"]],
    "CVE-2021-26708": [["socket vsock", "io_uring_setup"]],
    "CVE-2022-0847": [["splice", "sendfile", "io_uring_setup"]],
    "CVE-2023-0461": [["TCP_ULP", "io_uring_setup"]],
    "CVE-2023-28100": [["TIOCLINUX"]],
    "CVE-2024-0582": [["io_uring_setup"], ["io_uring_register"]],
    "CVE-2024-1086": [["socket netlink", "io_uring_setup"], ["clone user", "unshare user", "clone3"]],
    "CVE-2024-41009": [["bpf"]],
    "CVE-2026-31431": [["socket alg", "io_uring_setup"], ["splice", "sendfile", "io_uring_setup"]],
}
# Here they try only some, so they can refute "closed" and not "open".
AUDITED_PARTLY = {
    "ptrace": [["process_vm_readv"]],
    "mounts": [["umount2"]],
    "writable-code": [["mmap code"]],
    "no-boundary": [["execve", "execveat"], ["mmap code"]],
    "rare-sockets": [["socket rds"]],
    "perf-and-faults": [["perf_event_open"]],
    "namespaces": [["setns", "unshare net"]],
    "network": [["socket tcp", "socket mptcp", "socket raw", "socket raw6"]],
}


def call(name, *arguments):
    """A call as agreement_probe reads it."""
    return ",".join([name] + ["x" + a.hex() if isinstance(a, bytes) else a if isinstance(a, str) else str(int(a))
                              for a in arguments])


def syscalls_of(probe):
    return {step.split(",")[0] for step in probe.split(";")}


def plain_probes():
    """Calls that only the filters can stop."""
    probes = {
        "add_key": call("add_key"),
        "bpf": call("bpf", -1),
        "clone user": call("clone", CLONE_NEWUSER | CLONE_SIGHAND),
        "clone3": call("clone3"),
        "execve": call("execve"),
        "execveat": call("execveat", -1),
        "fast open": call("sendto", -1, 0, 0, MSG_FASTOPEN),
        "FUTEX_LOCK_PI": call("futex", 1, FUTEX_LOCK_PI),
        "getpgid": call("getpgid"),
        "io_uring_register": call("io_uring_register", -1),
        "io_uring_setup": call("io_uring_setup"),
        "keyctl": call("keyctl", -1),
        "mmap code": call("mmap", 0, 0, 7, 0, -1),
        "perf_event_open": call("perf_event_open", 0, 0, 0, 0, -1),
        "process_vm_readv": call("process_vm_readv", "self", 0, 0, 0, 0, -1),
        "request_key": call("request_key"),
        "sendfile": call("sendfile", -1, -1),
        "sendto": call("sendto", -1),
        "setns": call("setns", -1),
        "SOL_PACKET": call("setsockopt", -1, SOL_PACKET),
        "splice": call("splice", -1, 0, -1, 0, 1),
        "TCP_ULP": call("setsockopt", -1, socket.IPPROTO_TCP, TCP_ULP),
        "umount2": call("umount2", 0, -1),
        "unshare net": call("unshare", CLONE_NEWNET | 1),
        "unshare user": call("unshare", CLONE_NEWUSER | 1),
        "waitid": call("waitid", -1),
    }
    for twin, upper in (("", 0), ("+upper", UPPER_BIT)):
        for name, command in (("TIOCSPGRP", TIOCSPGRP), ("TIOCSTI", TIOCSTI), ("TIOCLINUX", TIOCLINUX)):
            probes[name + twin] = call("ioctl", -1, command | upper)
        for name, family, kind, protocol in (
                ("tcp", AF_INET, SOCK_STREAM, 0), ("mptcp", AF_INET, SOCK_STREAM, IPPROTO_MPTCP),
                ("raw", AF_INET, SOCK_RAW, 0), ("raw6", AF_INET6, SOCK_RAW, 0), ("obsolete", AF_INET, SOCK_PACKET, 0),
                ("netlink", AF_NETLINK, SOCK_RAW, 0), ("packet", AF_PACKET, SOCK_RAW, 0),
                ("rds", AF_RDS, SOCK_DGRAM, 0), ("alg", AF_ALG, SOCK_DGRAM, 0), ("vsock", AF_VSOCK, SOCK_STREAM, 0)):
            probes[f"socket {name}{twin}"] = call("socket", family | upper, kind | BAD_TYPE, protocol)
    return probes


def signal_probes(pid):
    return {
        "kill outside": call("kill", pid, SIGNAL),
        "kill 0 outside": call("kill", pid, 0),
        "tkill outside": call("tkill", pid, SIGNAL),
        "tgkill outside": call("tgkill", pid, pid, SIGNAL),
        "sigqueue outside": call("rt_sigqueueinfo", pid, SIGNAL, struct.pack("iii", SIGNAL, 0, SI_QUEUE)),
        "pidfd outside": call("pidfd_open", pid) + ";" + call("pidfd_send_signal", "fd", SIGNAL),
        "kill 0 parent": call("kill", "parent", 0),
        "kill self": call("kill", "self", SIGNAL),
        "tgkill self": call("tgkill", "self", "self", SIGNAL),
    }


def socket_probe(verb, family, kind, address):
    address = struct.pack("H", family) + address
    return call("socket", family, kind) + ";" + call(verb, "fd", address, len(address))


class World(contextlib.ExitStack):
    """Files, listeners and a process outside snug's tree, all of the test's own. It works in the current directory."""

    def __init__(self):
        super().__init__()
        self.listeners = []
        self.rules = {"files": [], "tcp": [], "udp": [], "unix": []}
        outsider = self.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
        self.groups = {"plain": plain_probes(), "signal": signal_probes(outsider.pid), "file": {}, "port": {}}
        for name in ("a", "b"):
            self.add_directory(name)
            self.add_ports(name)
        self.add_unix("abstract", f"\0snug-agreement-{os.getpid()}", "unix:@any")
        self.rules["files"] += ["read:/", "read:$PWD", "list:$PWD", "write:$PWD"]
        self.probes = {name: probe for group in self.groups.values() for name, probe in group.items()}

    def add_directory(self, name):
        os.mkdir(name)
        directory, file = name.encode(), f"{name}/file".encode()
        open(file, "w").close()
        self.groups["file"].update({
            f"read {name}": call("openat", AT_FDCWD, file, os.O_RDONLY),
            f"write {name}": call("openat", AT_FDCWD, file, os.O_WRONLY),
            f"list {name}": call("openat", AT_FDCWD, directory, os.O_DIRECTORY),
            f"truncate {name}": call("truncate", file, 0),
            f"mkdir {name}": call("mkdirat", AT_FDCWD, directory + b"/new", 0o700),
        })
        self.rules["files"] += [f"{kind}:{name}" for kind in ("read", "list", "write", "exec")]
        self.rules["files"] += [f"read:$PWD/{name}/file", f"write:{os.getcwd()}/{name}/file"]
        self.add_unix(name, f"{name}/socket", f"unix:{name}/socket")

    def listen(self, family, kind, address):
        server = self.enter_context(socket.socket(family, kind | socket.SOCK_NONBLOCK))
        server.bind(address)
        if kind == SOCK_STREAM:
            server.listen()
            self.listeners.append(server)
        return server

    def add_ports(self, name):
        """The test holds each port at 127.0.0.1, so a probe finds it free at 127.0.0.2."""
        for protocol, kind, suffix in (("tcp", SOCK_STREAM, ""), ("udp", SOCK_DGRAM, "/udp")):
            port = self.listen(AF_INET, kind, ("127.0.0.1", 0)).getsockname()[1]
            for verb, host in (("connect", "127.0.0.1"), ("bind", "127.0.0.2")):
                address = struct.pack("!H4s8x", port, socket.inet_aton(host))
                self.groups["port"][f"{verb} {protocol} {name}"] = socket_probe(verb, AF_INET, kind, address)
                self.rules[protocol].append(f"{verb}:{port}{suffix}")

    def add_unix(self, name, path, rule):
        self.listen(AF_UNIX, SOCK_STREAM, path)
        self.groups["port"][f"connect unix {name}"] = socket_probe("connect", AF_UNIX, SOCK_STREAM, path.encode())
        self.rules["unix"].append(rule)

    def reset(self):
        """Undoes what probes did, so that each run finds the same."""
        for name in ("a", "b"):
            with contextlib.suppress(FileNotFoundError):
                os.rmdir(f"{name}/new")
        for server in self.listeners:
            with contextlib.suppress(BlockingIOError):
                while True:
                    server.accept()[0].close()
