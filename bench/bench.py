#!/usr/bin/env python3
"""Usage: bench.py BUILD [WORD...]

Measures snug beside its rivals, and prints a Markdown table. Each round runs every contender of a row
once, in turn; a ratio is taken within a round. WORD picks the rows whose titles hold it. eBPF needs root.
"""
import json
import os
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable, Dict, Iterator, List, NamedTuple, Tuple

ROOT = Path(__file__).resolve().parent.parent
EBPF = "snug trace --backend ebpf -o t.json --"
PTRACE = "snug trace --backend ptrace -o t.json --"
EXACT = "snug trace --backend ptrace --seal-after never -o t.json --"
STRACE = "strace -f -c -o /dev/null"
# strace loads no filter if it is to trace every call.
STRACE_FILTERED = "strace -f --seccomp-bpf -e trace=!vhangup -c -o /dev/null"
SANDBOX = ("bwrap --unshare-all --die-with-parent --ro-bind / / --dev /dev --proc /proc --tmpfs /run --tmpfs /tmp "
           "--overlay-src . --tmp-overlay /tmp/work --chdir /tmp/work")
BPFTRACE = "unshare -m sh bpftrace.sh"
BPFTRACE_SCRIPT = """mount -t tracefs none /sys/kernel/tracing 2>/dev/null
exec bpftrace -q -o /dev/null -c "$(command -v "$1") $2 $3" \\
    -e 'tracepoint:raw_syscalls:sys_enter /pid == cpid/ { @[args->id] = count(); }'
"""
TIMED_SCRIPT = """start=$(date +%s%N); sh "$1" >/dev/null || exit; echo "$(($(date +%s%N) - start))e-9" """
INSERTS = "pragma synchronous=off; create table t(a);" + "".join(f"insert into t values({n});" for n in range(10000))
# The first four take a second or two each.
WORKS = {
    "tar": "tar -cf - -C /usr include lib/gcc share | cat",
    "find": "find /usr /usr -size +99G",
    "sqlite": "rm -f t.db; sqlite3 t.db <inserts.sql",
    "redis": """redis-server --port 0 --unixsocket r.sock --save '' &
        until redis-cli -s r.sock ping 2>/dev/null; do sleep 0.01; done
        redis-benchmark -s r.sock -q -n 40000 -t set,get; redis-cli -s r.sock shutdown; wait""",
    "CPython's tests": "/usr/bin/python3 -m test -q test_json test_shutil test_tempfile",
    "a script of short commands": "for n in $(seq 100); do basename $n; cat inserts.sql; ls; wc -c $0; sed 1q $0; done",
    "a C build": f"cc -O2 -c -D_GNU_SOURCE -I{ROOT} {ROOT}/lib/util/*.c",
}

Measure = Callable[[str], float]


class Row(NamedTuple):
    title: str
    measure: Measure
    contenders: Dict[str, str]  # The first is the base of each ratio.
    rounds: int = 21
    slow: Tuple[str, ...] = ()  # These run in the last round only.


def execute(command: str) -> str:
    words, _, source = command.partition(" < ")
    with open(source or os.devnull) as stream:
        done = subprocess.run(shlex.split(words), stdin=stream, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{command}: exit {done.returncode}\n{done.stderr}")
    return done.stdout


def inside(command: str) -> float:
    """The time that the workload itself reports."""
    return float(execute(command).split()[0])


def outside(command: str) -> float:
    start = time.perf_counter()
    execute(command)
    return time.perf_counter() - start


def processor(command: str) -> float:
    """The processor time of the command and all that it waits for."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    execute(command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def peak_mib(command: str) -> float:
    """snug's peak resident size, plus the kernel's memory for its eBPF maps, as the workload ends."""
    sizes = execute(command).split()
    return (sum(map(int, sizes[1:-1])) / 1024 + int(sizes[-1])) / 1024


def write_inputs() -> None:
    Path("bpftrace.sh").write_text(BPFTRACE_SCRIPT)
    Path("open.json").write_text('{"defaultAction": "SCMP_ACT_ALLOW"}')
    Path("timed.sh").write_text(TIMED_SCRIPT)
    Path("sized.sh").write_text('loop "$@"; cat /proc/$PPID/fdinfo/* 2>/dev/null |'
                                "awk '/^map_type/ {m = 1} m && /^memlock/ {print $2; m = 0}'\n"
                                "awk '/^VmHWM/ {print $2}' /proc/$PPID/status")
    Path("tar.sh").write_text("tar -cf - -C /usr include lib/gcc | cat >/dev/null")
    for index, script in enumerate(WORKS.values()):
        Path(f"work{index}.sh").write_text(f"exec >/dev/null\n{script}")
    Path("inserts.sql").write_text(INSERTS.replace(";", ";\n"))
    for workload in ("loop getppid 1", "loop futex 1", "loop ioctl 1", "true"):
        execute(f"snug trace --backend ptrace --append -o all.trace.json -- {workload}")
    execute("snug gen --runtime none -o p.json all.trace.json")
    for command in ("loop open 1", "loop getppid 1", "sh timed.sh tar.sh"):
        execute(f"snug trace --backend ptrace --access --append -o files.trace.json -- {command}")
    execute("snug gen --allow list:/usr -o files.json files.trace.json")
    with open("rules", "w") as rules:
        for entry in json.loads(Path("p.json").read_text())["syscalls"]:
            tests = [(test["index"], test["value"], test["valueTwo"]) if "valueTwo" in test
                     else (test["index"], 2**64 - 1, test["value"]) for test in entry.get("args", [])]
            for name in entry["names"] if entry["action"] == "SCMP_ACT_ALLOW" else []:
                print(name, len(tests), *(number for test in tests for number in test), file=rules)


def beside(work: str, wrappers: Dict[str, str]) -> Dict[str, str]:
    return {name: f"{wrapper} {work}" for name, wrapper in wrappers.items()}


def ebpf_rows() -> Iterator[Row]:
    rivals = {"native": "", "snug": EBPF, "one empty hook": "empty_probe 1", "two": "empty_probe 2",
              "bpftrace": BPFTRACE}
    for kind in ("futex", "ioctl"):
        yield Row(f"eBPF, `{kind}` loop", inside, beside(f"loop {kind} 300000", rivals))
    yield Row("eBPF, start-up and finish", outside, {"ptrace": f"{PTRACE} true", "eBPF": f"{EBPF} true"})
    yield Row("eBPF, memory", peak_mib, {
        "10 million calls": f"{EBPF} sh sized.sh futex 10000000",
        "100 million": f"{EBPF} sh sized.sh futex 100000000",
        "1,000 processes": f"{EBPF} sh sized.sh fork 1000", "10,000": f"{EBPF} sh sized.sh fork 10000"}, 1)


def ptrace_rows() -> Iterator[Row]:
    slow = {"exact": EXACT, "strace": STRACE, "`--seccomp-bpf`": STRACE_FILTERED}
    quick = {"native": "", "any filter": "snug run --no-supervise -p open.json --", "snug": PTRACE,
             **({"eBPF": EBPF} if os.geteuid() == 0 else {})}
    yield Row("tracing, `getppid` loop", outside, beside("loop getppid 4000000", quick), 9)
    # At its full length, this would take strace ten minutes a round.
    yield Row("tracing, a short `getppid` loop", inside, beside("loop getppid 10000", {"native": "", **slow}), 9)
    for access in ("", " --access"):
        wrappers = {name: tool.replace("snug trace", f"snug trace{access}") for name, tool in {**quick, **slow}.items()}
        for index, title in enumerate(WORKS):
            if not access or title == "tar":
                yield Row(f"tracing, {title}{access}", outside, beside(f"sh work{index}.sh", wrappers), 9, tuple(slow))
    rivals = {"snug": EXACT, "strace": STRACE}
    pinned = {name: f"taskset -c {min(os.sched_getaffinity(0))} {tool}" for name, tool in rivals.items()}
    yield Row("exact count, on one CPU", inside, beside("loop getppid 10000", pinned))
    yield Row("exact count, 64 busy threads", inside, beside("loop getppid 12800 64", rivals))
    yield Row("ptrace, memory", peak_mib, {
        "100,000 calls": f"{PTRACE} sh sized.sh futex 100000",
        "1 million": f"{PTRACE} sh sized.sh futex 1000000",
        "1,000 processes": f"{PTRACE} sh sized.sh fork 1000", "10,000": f"{PTRACE} sh sized.sh fork 10000"}, 1)


def supervisor_rows() -> Iterator[Row]:
    modes = {"unsupervised": "snug run --no-supervise -p open.json --", "snug": "snug run -p open.json --"}
    yield Row("supervisor, 2,000 threads in turn", inside, beside("loop thread 2000", modes), 11)
    yield Row("supervisor, 20,000 signals", inside, beside("loop signal 20000", modes), 11)
    for name, mode in modes.items():
        yield Row(f"supervisor, a crowd's processor time, {name}", processor,
                  {f"{size:,} threads": f"{mode} loop crowd {size}" for size in (1000, 10000)}, 7)
    yield Row("supervisor, signals in a crowd", inside, {
        f"{size:,} idle threads": f"env IDLE={size} {modes['snug']} loop signal 20000" for size in (0, 4000)}, 11)


def other_rows() -> Iterator[Row]:
    for kind in ("getppid", "futex", "ioctl"):
        yield Row(f"run, `{kind}` loop", inside, {"libseccomp": f"loop {kind} 200000 1 filtered < rules",
                                                  "snug": f"snug run -p p.json -- loop {kind} 200000"}, 41)
    yield Row("run, `true`", outside, {"bwrap": "bwrap --dev-bind / / true",
                                       "snug": "snug run -p p.json -- true"}, 201)
    yield Row("run, `--ephemeral`", outside, {"bwrap": f"{SANDBOX} true",
                                              "snug": "snug run --ephemeral -p p.json -- true"}, 201)
    for title, work in (("1 GiB over one connection", "stream 1024"), ("1,000 connections in turn", "connect 1000")):
        yield Row(f"relay, {title}", inside, beside(f"traffic {work}", {
            "direct": "traffic serve snug run -p open.json --",
            "snug": "traffic serve snug run -p open.json --allow connect:127.0.0.1:PORT --"}))
    yield Row("relay, start-up", outside, beside("true", {
        "run": "snug run -p p.json --", "a host rule": "snug run -p p.json --allow connect:example.com:443 --",
        "`-p shell`": "snug run -p shell --"}), 101)
    modes = {"run": "snug run", "errno": "snug run --on-violation errno", "events": "snug run --events /dev/null"}
    for title, work in (("`getppid` loop", "loop getppid 200000"), ("`open` loop", "loop open 10000"),
                        ("tar of a large tree", "sh timed.sh tar.sh")):
        yield Row(f"events, {title}", inside, beside(f"-p files.json -- {work}", modes), 11)
    yield Row("check, a `futex` loop that fits", outside, beside(
        "-p p.json -- loop futex 200000", {"run": "snug run", "check": "snug check"}), 41)


def spread(values: List[float]) -> str:
    low, middle, high = statistics.quantiles(values, n=4, method="inclusive") if len(values) > 1 else values * 3
    return f"{middle:.2f}" + (f" ({low:.2f} to {high:.2f})" if len(values) > 1 else "")


def report(row: Row) -> str:
    results: Dict[str, Dict[int, float]] = {name: {} for name in row.contenders}
    for turn in range(row.rounds):
        for name in list(row.contenders)[::-1 if turn % 2 else 1]:
            if name not in row.slow or turn == row.rounds - 1:
                results[name][turn] = row.measure(row.contenders[name])
    if row.measure is peak_mib:
        return f"| {row.title} | | {'; '.join(f'{name} {sizes[0]:.1f} MiB' for name, sizes in results.items())} |"
    (base_name, base), *others = results.items()
    ratios = [f"{name} {spread([times[turn] / base[turn] for turn in times])}" for name, times in others]
    return f"| {row.title} | {base_name}, {statistics.median(base.values()) * 1000:.1f} ms | {'; '.join(ratios)} |"


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    os.environ["PATH"] = f"{build}:{build / 'bench'}:{os.environ['PATH']}"
    rows = [*(ebpf_rows() if os.geteuid() == 0 else []), *ptrace_rows(), *supervisor_rows(), *other_rows()]
    if os.geteuid() != 0:
        print("The eBPF rows need root, and are left out.\n")
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        write_inputs()
        print("| Work | Base | Time against the base: median (quartiles) |\n|---|---|---|")
        for row in rows:
            if all(word in row.title for word in sys.argv[2:]):
                print(report(row), flush=True)


if __name__ == "__main__":
    main()
