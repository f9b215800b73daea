#!/usr/bin/env python3
"""Usage: scale.py BUILD [WORD...]

Gives each subcommand inputs of two sizes, ten times apart, and prints a Markdown table of the processor
time that the larger one takes. Growth near 10 is linear, and near 100 quadratic. WORD picks rows.
"""
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Callable, Dict, List, NamedTuple, Tuple

ROOT = Path(__file__).resolve().parent.parent
NAMES = re.findall(r"^CALL\((\w+), \d", (ROOT / "lib/syscall/table.def").read_text(), re.MULTILINE)
ROUNDS = 3
FIRST_UNKNOWN_NUMBER = 1000
VALUES_A_SYSCALL = 200

Document = Dict[str, Any]


class Shape(NamedTuple):
    title: str
    size: int
    make: Callable[[int], List[Document]]
    commands: List[str]  # A star stands for the files.


def workload(index: int, **more: Any) -> Document:
    return {"label": f"job {index}", "backend": "ptrace", "calls": 1, **more}


def call(number: int, users: List[int], **more: Any) -> Document:
    return {"abi": "x86_64", "number": number, "workloads": users, **more}


def trace(workloads: List[Document], calls: List[Document]) -> Document:
    return {"format": "snug-trace", "version": 1, "architecture": "x86_64", "workloads": workloads, "calls": calls}


def ioctl(value: int) -> Document:
    return call(16, [0], args=[{"index": 1, "mask": 2**32 - 1, "value": value}])


def using(index: int, uses: List[str]) -> Document:
    return workload(index, directories={"PWD": f"/srv/{index}", "HOME": f"/home/{index}"}, access=uses)


def profile(entries: List[Document], **extension: Any) -> Document:
    return {"defaultAction": "SCMP_ACT_KILL_PROCESS", "architectures": ["SCMP_ARCH_X86_64"],
            "syscalls": entries, "x-snug": {"version": 1, **extension}}


def grant(index: int, each: int = VALUES_A_SYSCALL, **more: Any) -> Document:
    return {"names": [NAMES[index // each]], "action": "SCMP_ACT_ALLOW",
            "args": [{"index": 0, "op": "SCMP_CMP_EQ", "value": index}], **more}


def numbered(count: int) -> Document:
    return {"numbers": list(range(FIRST_UNKNOWN_NUMBER, FIRST_UNKNOWN_NUMBER + count)), "abi": "x86_64",
            "action": "SCMP_ACT_ALLOW"}


REVIEW = ["show *", "audit *", "diff base.json *", "diff * *"]
SHAPES = [
    Shape("traces", 1000, lambda count: [
        trace([workload(i)], [call(number, [0]) for number in range(60)] + [ioctl(i % 500)])
        for i in range(count)], ["gen *"]),
    Shape("profiles", 1000, lambda count: [
        profile([{"names": NAMES[:60], "action": "SCMP_ACT_ALLOW"}, grant(20000 + i % 150)])
        for i in range(count)], ["gen *"]),
    Shape("workloads", 60000, lambda count: [trace(
        [workload(i, attached=True) for i in range(count)],
        [call(number, list(range(count))) for number in (0, 101, 272)])],
        ["gen --deny read *", "gen --arch arm64 *", "show *", "show * read"]),
    Shape("values of one argument", 60000, lambda count: [trace(
        [workload(0)], [ioctl(count - i) for i in range(count)])],
        ["gen --allow ioctl *", "gen --allow ioctl --arch arm64 *", "show *", "show * ioctl"]),
    Shape("unknown numbers in a trace", 60000, lambda count: [trace(
        [workload(0)], [call(FIRST_UNKNOWN_NUMBER + count - i, [0]) for i in range(count)])],
        ["gen *", "gen --arch arm64 *", "show *"]),
    Shape("paths", 200000, lambda count: [trace(
        [using(0, [f"read:/data/{i // 50}/{i}" for i in range(count)])], [call(0, [0])])], ["gen *", "show *"]),
    Shape("workloads with paths", 20000, lambda count: [trace(
        [using(i, [f"read:/srv/{i}/in", f"read:/data/{i}"]) for i in range(count)], [call(0, [0])])],
        ["gen *", "gen --deny read:~/.ssh *", "show *"]),
    Shape("rules with conditions", 60000, lambda count: [profile([grant(i) for i in range(count)])],
          ["gen *", "run -p * true", *REVIEW]),
    Shape("rules on each of 30 syscalls", 2000, lambda count: [
        profile([grant(i, count) for i in range(30 * count)])], REVIEW),
    Shape("rules for numbers", 60000, lambda count: [profile([], syscalls=[numbered(count)])],
          ["gen *", "gen --format c *", "gen --deny @network *", "run -p * true", *REVIEW]),
    Shape("rules that need a capability", 60000, lambda count: [profile(
        [grant(i, includes={"caps": ["CAP_BPF"]}) for i in range(count)])], REVIEW),
    Shape("file rules", 4000, lambda count: [profile(
        [{"names": ["read"], "action": "SCMP_ACT_ALLOW"}],
        access=[f"{('exec', 'write')[i % 2]}:/data/{i}/x" for i in range(count)])],
        ["gen *", "gen --format apparmor *", *REVIEW]),
]


def write(folder: Path, documents: List[Document]) -> List[str]:
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{index}.json" for index in range(len(documents))]
    for path, document in zip(paths, documents):
        path.write_text(json.dumps(document))
    return [str(path) for path in paths]


def measure(snug: Path, command: str, paths: List[str]) -> Tuple[float, int]:
    """The least processor time of a few runs, and the exit status."""
    words = [part for word in command.split() for part in (paths if word == "*" else [word])]
    times = []
    for _ in range(ROUNDS):
        child = subprocess.Popen([str(snug), *words], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        times.append(usage.ru_utime + usage.ru_stime)
    return min(times), os.waitstatus_to_exitcode(status)


def main() -> None:
    snug = Path(sys.argv[1]).resolve() / "snug"
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        Path("base.json").write_text(json.dumps(profile([])))
        print("| Input | Command | Seconds | Growth from a tenth | Statuses |\n|---|---|---|---|---|")
        for shape in SHAPES:
            if not all(word in shape.title for word in sys.argv[2:]):
                continue
            sizes = [write(Path(str(count)), shape.make(count)) for count in (shape.size // 10, shape.size)]
            for command in shape.commands:
                (small, first), (large, second) = (measure(snug, command, paths) for paths in sizes)
                print(f"| {shape.size:,} {shape.title} | `{command}` | {large:.2f} | {large / small:.1f} "
                      f"| {first}, {second} |", flush=True)


if __name__ == "__main__":
    main()
