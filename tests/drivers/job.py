"""Usage: job.py SCENARIO [WRAPPER...]

Plays a shell on a terminal of its own, and puts one job through a scenario.
The wrapper, such as `snug run -p PROFILE --`, goes before the job's command.
"""
import contextlib
import ctypes
import fcntl
import functools
import itertools
import os
import random
import signal
import struct
import sys
import termios
import time
from pathlib import Path
from signal import (SIGALRM, SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGPIPE, SIGQUIT, SIGRTMAX, SIGRTMIN,
                    SIGSEGV, SIGSTOP, SIGTERM, SIGTRAP, SIGTSTP, SIGTTIN, SIGTTOU, SIGUSR1, SIGUSR2, SIGWINCH)

PR_SET_CHILD_SUBREAPER = 36
TIME_LIMIT = 30
LISTENER = ["signal_listener"]
CAT = ["sh", "-c", "echo $$; exec cat"]
# Like a pager or an editor, it takes a moment to tidy up before it stops.
PAGER = """
import os, signal, time
signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTSTP})
print(os.getpid(), flush=True)
signal.sigwait({signal.SIGTSTP})
time.sleep(0.1)
print("tidied", flush=True)
os.kill(os.getpid(), signal.SIGSTOP)
"""
# Only the real-time signal queues, so it alone is sure to show a duplicate.
CAUGHT = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGPIPE, SIGSEGV, SIGTRAP, SIGCONT,
          SIGWINCH, SIGRTMIN]

libc = ctypes.CDLL(None)
wrapper = sys.argv[2:]
keyboard, terminal = os.openpty()
scenarios = {}


def scenario(function):
    scenarios[function.__name__] = function
    return function


def expect(actual, wanted):
    assert actual == wanted, f"expected {wanted!r}, got {actual!r}"


def wait_until(condition):
    while not condition():
        time.sleep(0.005)


def status_field(pid, name):
    return Path(f"/proc/{pid}/status").read_text().split(f"\n{name}:")[1].split()[0]


def children():
    return [int(word) for word in Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()]


class Job:
    def __init__(self, command, foreground=True, on_terminal=False, prepare=None, wrapped=True):
        its_input, self.input = os.pipe()
        output, its_output = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            try:
                os.setpgid(0, 0)
                if foreground:
                    os.tcsetpgrp(terminal, os.getpid())
                for number in signal.valid_signals() - {SIGKILL, SIGSTOP}:
                    signal.signal(number, signal.SIG_DFL)
                os.dup2(terminal if on_terminal else its_input, 0)
                os.dup2(its_output, 1)
                if prepare:
                    prepare()
                argv = wrapper + command if wrapped else command
                os.execvp(argv[0], argv)
            finally:
                os._exit(99)
        os.close(its_input)
        os.close(its_output)
        self.output = open(output)

    def line(self):
        return self.output.readline().rstrip("\n")

    def echoes(self):
        os.write(self.input, b"ping\n")
        expect(self.line(), "ping")

    def caught(self, *numbers, value=0):
        """A marker follows through the wrapper, behind any duplicate."""
        for number in numbers:
            expect(self.line(), f"{number:d} {value}")
        os.kill(self.pid, SIGRTMAX)
        expect(self.line(), f"{SIGRTMAX:d} 0")

    def all_caught(self):
        os.kill(self.pid, SIGRTMAX)
        return list(iter(self.line, f"{SIGRTMAX:d} 0"))

    def event(self):
        status = os.waitpid(self.pid, os.WUNTRACED)[1]
        if os.WIFSTOPPED(status):
            return "stopped", os.WSTOPSIG(status)
        if os.WIFSIGNALED(status):
            return "killed", os.WTERMSIG(status)
        return "exited", os.WEXITSTATUS(status)

    def to_foreground(self):
        os.tcsetpgrp(terminal, self.pid)
        os.killpg(self.pid, SIGCONT)

    def finish(self, status):
        os.close(self.input)
        expect(self.output.read(), "")
        expect(self.event(), ("exited", status))


def start(command, **options):
    job = Job(command, **options)
    return job, int(job.line())


def send_each(send, command=LISTENER):
    job, _ = start(command)
    for number in CAUGHT:
        send(job.pid, number)
        job.caught(number)
    job.finish(7)


@scenario
def to_snug():
    send_each(os.kill)


@scenario
def to_group():
    send_each(os.killpg)


@scenario
def to_group_that_tool_left():
    send_each(os.killpg, ["setsid"] + LISTENER)


@scenario
def to_each_in_turn():
    job, tool = start(LISTENER)
    for target in [-job.pid, job.pid, tool, job.pid, -job.pid, -job.pid, job.pid]:
        os.kill(target, SIGRTMIN)
        job.caught(SIGRTMIN)
    job.finish(7)


@scenario
def queued():
    job, _ = start(LISTENER)
    for target in [job.pid, -job.pid] * 5:
        os.kill(target, SIGRTMIN)
    job.caught(*[SIGRTMIN] * 10)
    expect(libc.sigqueue(job.pid, SIGRTMIN, ctypes.c_void_p(42)), 0)
    job.caught(SIGRTMIN, value=42)
    job.finish(7)


def gaps(count):
    """Each is a function that spins for about as long as the wrapper needs for a signal."""
    def spin(seconds):
        end = time.perf_counter() + seconds
        while time.perf_counter() < end:
            pass

    seeded = random.Random(1)
    return [functools.partial(spin, seeded.random() * 2e-4) for _ in range(count)]


@scenario
def twice_to_group():
    job, _ = start(LISTENER)
    for gap in gaps(400):
        os.killpg(job.pid, SIGUSR1)
        gap()
        os.killpg(job.pid, SIGUSR1)
        assert len(job.all_caught()) in (1, 2)
    job.finish(7)


@scenario
def to_snug_in_answer():
    job, _ = start(LISTENER)
    for _ in range(400):
        os.killpg(job.pid, SIGUSR1)
        expect(job.line(), f"{SIGUSR1:d} 0")
        os.kill(job.pid, SIGUSR1)
        job.caught(SIGUSR1)
    job.finish(7)


@scenario
def queued_ahead_of_group():
    job, _ = start(LISTENER)
    for _ in range(50):
        expect(libc.sigqueue(job.pid, SIGRTMIN, ctypes.c_void_p(42)), 0)
        os.killpg(job.pid, SIGRTMIN)
        expect(sorted(job.all_caught()), [f"{SIGRTMIN:d} 0", f"{SIGRTMIN:d} 42"])
    job.finish(7)


@scenario
def stop_and_continue_at_once():
    """A tool that is left stopped never reports the marker."""
    job, _ = start(LISTENER)
    for stop, resume in itertools.product([os.killpg, os.kill], repeat=2):
        for gap in gaps(100):
            stop(job.pid, SIGTSTP)
            gap()
            resume(job.pid, SIGCONT)
            expect(set(job.all_caught()), {f"{SIGCONT:d} 0"})
    job.finish(7)


@scenario
def continue_and_stop_at_once():
    job, _ = start(LISTENER)
    for gap in gaps(12):
        os.killpg(job.pid, SIGCONT)
        gap()
        os.killpg(job.pid, SIGTSTP)
        expect(job.event(), ("stopped", SIGTSTP))
        os.killpg(job.pid, SIGCONT)
        job.all_caught()
    job.finish(7)


@scenario
def from_terminal():
    job, _ = start(LISTENER)
    for key, number in [(b"\x03", SIGINT), (b"\x1c", SIGQUIT)]:
        os.write(keyboard, key)
        job.caught(number)
    fcntl.ioctl(keyboard, termios.TIOCSWINSZ, struct.pack("4H", 30, 100, 0, 0))
    job.caught(SIGWINCH)
    job.finish(7)


@scenario
def fatal():
    for number in [SIGTERM, SIGHUP, SIGUSR1, SIGPIPE, SIGRTMIN]:
        job, _ = start(CAT)
        os.kill(job.pid, number)
        expect(job.event(), ("killed", number))


@scenario
def ctrl_c():
    job, _ = start(["sh", "-c", "trace_work call getsid; echo $$; exec cat"])
    job.echoes()
    os.write(keyboard, b"\x03")
    expect(job.event(), ("killed", SIGINT))


@scenario
def ctrl_c_after_command():
    job = Job(["sh", "-c", "echo $$; exec trace_work daemon"])
    tool, daemon = int(job.line()), int(job.line())
    wait_until(lambda: not os.path.exists(f"/proc/{tool}") and os.getsid(daemon) == daemon)
    os.write(keyboard, b"\x03")
    expect(job.event(), ("exited", 3))
    expect(os.waitpid(daemon, 0)[1], SIGINT)


@scenario
def ctrl_z():
    job, tool = start(LISTENER)
    for _ in range(2):
        os.write(keyboard, b"\x1a")
        expect(job.event(), ("stopped", SIGTSTP))
        assert status_field(tool, "State") in "tT"
        job.to_foreground()
        job.caught(SIGCONT)
        job.echoes()
    job.finish(7)


@scenario
def ctrl_z_pipeline():
    job, _ = start(["sh", "-c", "echo $$; cat | cat"])
    job.echoes()
    os.write(keyboard, b"\x1a")
    expect(job.event(), ("stopped", SIGTSTP))
    job.to_foreground()
    job.echoes()
    job.finish(0)


@scenario
def ctrl_z_with_tidying():
    job, pager = start(["sh", "-c", '"$0" -Sc "$1"; :', sys.executable, PAGER])
    os.write(keyboard, b"\x1a")
    expect(job.event(), ("stopped", SIGTSTP))
    expect(job.line(), "tidied")
    wait_until(lambda: status_field(pager, "State") in "tT")
    job.to_foreground()
    job.finish(0)


@scenario
def ctrl_z_then_kill():
    job, _ = start(CAT)
    os.write(keyboard, b"\x1a")
    expect(job.event(), ("stopped", SIGTSTP))
    os.killpg(job.pid, SIGTERM)
    os.killpg(job.pid, SIGCONT)
    expect(job.event(), ("killed", SIGTERM))


@scenario
def background_read():
    job, _ = start(CAT, foreground=False, on_terminal=True)
    expect(job.event(), ("stopped", SIGTTIN))
    job.to_foreground()
    os.write(keyboard, b"typed\n\x04")
    expect(job.line(), "typed")
    job.finish(0)


@scenario
def stop_tool():
    job, tool = start(LISTENER)
    for target in [tool, job.pid]:
        os.kill(tool, SIGSTOP)
        expect(job.event(), ("stopped", SIGSTOP))
        os.kill(target, SIGCONT)
        job.caught(SIGCONT)
        job.echoes()
    job.finish(7)


@scenario
def stop_self():
    """As an editor does, which reads Ctrl-Z as a key."""
    job, _ = start(["sh", "-c", "echo $$; kill -TSTP $$; exec cat"])
    expect(job.event(), ("stopped", SIGTSTP))
    job.to_foreground()
    job.echoes()
    job.finish(0)


def stop_group_and_continue(send):
    job, _ = start(LISTENER)
    os.killpg(job.pid, SIGSTOP)
    expect(job.event(), ("stopped", SIGSTOP))
    send(job.pid, SIGCONT)
    job.caught(SIGCONT)
    os.killpg(job.pid, SIGRTMIN)
    job.caught(SIGRTMIN)
    job.finish(7)


@scenario
def stop_group():
    stop_group_and_continue(os.killpg)


@scenario
def stop_group_continue_snug():
    stop_group_and_continue(os.kill)


@scenario
def stop_and_kill_tool():
    job, tool = start(LISTENER)
    os.kill(tool, SIGSTOP)
    expect(job.event(), ("stopped", SIGSTOP))
    os.kill(tool, SIGKILL)
    expect(job.event(), ("killed", SIGKILL))


def stop_parent_of_cat(job, tool):
    job.echoes()
    os.kill(tool, SIGSTOP)
    # Long enough for a wrapper to stop too, if it is going to.
    time.sleep(0.15)
    job.echoes()
    assert job.pid == tool or status_field(job.pid, "State") != "T", "the wrapper stopped"
    os.kill(tool, SIGCONT)
    job.finish(0)


@scenario
def stop_parent_only():
    stop_parent_of_cat(*start(["sh", "-c", "echo $$; cat; :"]))


@scenario
def stop_parent_after_ignored_ctrl_z():
    job, tool = start(["sh", "-c", "trap '' TSTP; echo $$; cat; :"])
    os.killpg(job.pid, SIGTSTP)
    stop_parent_of_cat(job, tool)


@scenario
def kill_snug():
    job, tool = start(["sh", "-c", "echo $$; trace_work daemon; exec cat"])
    daemon = int(job.line())
    job.echoes()
    os.kill(job.pid, SIGKILL)
    expect(job.event(), ("killed", SIGKILL))
    for pid in tool, daemon:
        expect(os.waitpid(pid, 0)[1], SIGKILL)
    while children():
        os.wait()


def same_as_unwrapped(command, prepare):
    outputs = []
    for wrapped in False, True:
        job = Job(command, prepare=prepare, wrapped=wrapped)
        outputs.append(job.output.read().split())
        job.finish(0)
    expect(outputs[1], outputs[0])
    return outputs[0]


@scenario
def dispositions():
    def prepare():
        for number in SIGHUP, SIGINT, SIGPIPE, SIGCHLD:
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_SETMASK, {SIGUSR1, SIGTERM, SIGRTMAX})

    command = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    assert same_as_unwrapped(command, None) != same_as_unwrapped(command, prepare)


@scenario
def descriptors():
    def prepare():
        os.closerange(3, 1024)
        os.dup2(1, 9)

    # The listing itself takes 3.
    expect(same_as_unwrapped(["ls", "/proc/self/fd"], prepare), ["0", "1", "2", "3", "9"])


def time_out(*_):
    raise TimeoutError("the scenario hung")


def main():
    os.setsid()
    fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)
    # Whatever the job leaves behind becomes a child, to be noticed and ended.
    libc.prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    signal.signal(SIGTTOU, signal.SIG_IGN)
    signal.signal(SIGALRM, time_out)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    signal.alarm(TIME_LIMIT)
    try:
        scenarios[sys.argv[1]]()
        expect(children(), [])
    finally:
        while children():
            for pid in children():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, SIGKILL)
            os.wait()


main()
