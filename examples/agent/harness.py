#!/usr/bin/env python3
"""The tool-calling half of an agent: each tool runs under its profile, through `snug run`.

Reads one call a line, as a model would make it, and writes one result a line:

    {"tool": "jq", "arguments": [".name"], "input": "{\\"name\\": \\"snug\\"}"}
    {"is_error": false, "output": "\\"snug\\"\\n"}

When snug stops a tool, its report is the error, so the model learns which call was refused.
"""
import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# A tool's name is also its profile's.
TOOLS = {
    "git": ["git", "--no-optional-locks", "-c", "diff.autoRefreshIndex=false"],
    "jq": ["jq"],
    "ripgrep": ["rg"],
}
Result = dict[str, object]


def failure(error: object) -> Result:
    return {"is_error": True, "error": error}


def call_tool(profile: Path, command: list[str], text: str, seconds: float) -> Result:
    # A filter does not hide the environment, where an agent's keys usually are.
    environment = {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C.UTF-8"}
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "report.json")
        try:
            done = subprocess.run(["snug", "run", "-p", str(profile), "--report", str(path), "--", *command],
                                  input=text, capture_output=True, encoding="utf-8", errors="replace",
                                  env=environment, timeout=seconds, check=False)
        except subprocess.TimeoutExpired:
            return failure(f"no result after {seconds:g} seconds")
        report = json.loads(path.read_text())
    # The status alone would not do: a tool can exit with 159 by itself.
    if report["result"] in ("violation", "failed"):
        return failure(report)
    if report["status"] != 0:
        return failure({"status": report["status"], "output": done.stdout, "message": done.stderr})
    return {"is_error": False, "output": done.stdout}


def handle(line: str, profiles: Path, seconds: float) -> Result:
    try:
        call = json.loads(line)
        match {"input": "", **call} if isinstance(call, dict) else call:
            case {"tool": str(tool), "arguments": list(words), "input": str(text)} if tool in TOOLS:
                command = TOOLS[tool] + [str(word) for word in words]
                return call_tool(profiles / f"{tool}.json", command, text, seconds)
    except ValueError as error:
        return failure(str(error))
    return failure(f"expected a list of arguments, and a tool from: {', '.join(TOOLS)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--profiles", type=Path, default=Path(__file__).resolve().parents[2] / "profiles")
    parser.add_argument("--timeout", type=float, default=60, help="seconds for each call")
    options = parser.parse_args()
    if not shutil.which("snug"):
        parser.error("snug is not on PATH; run make install")
    for line in sys.stdin:
        print(json.dumps(handle(line, options.profiles, options.timeout)), flush=True)


if __name__ == "__main__":
    main()
