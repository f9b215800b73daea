#!/usr/bin/env python3
"""The tool-calling half of an agent: each call runs in the current directory, through `snug run`.

Reads one call a line, as a model would make it, and writes one result a line:

    {"tool": "shell", "arguments": ["wc -c"], "input": "snug"}
    {"is_error": false, "output": "4\\n"}

When snug stops a tool, its report is the error, so the model learns why. Any other option of the harness goes to
`snug run`, such as --deny read:.env or --allow connect:pypi.org:443.
"""
import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

# A tool's name is also that of its ready-made profile.
TOOLS = {
    "git": ["git", "--no-optional-locks", "-c", "diff.autoRefreshIndex=false"],
    "jq": ["jq"],
    "ripgrep": ["rg"],
    "shell": ["bash", "-c"],
}
PARSER = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
PARSER.add_argument("--profiles", type=Path, help="a directory of TOOL.json, in place of the built-in ones")
PARSER.add_argument("--timeout", default="60", help="seconds for each call")
PARSER.add_argument("--memory", default="1G", help="for each call")
OPTIONS, OTHERS = PARSER.parse_known_args()


def call_tool(tool: str, words: list[str], text: str) -> dict[str, object]:
    profile = f"{OPTIONS.profiles.resolve()}/{tool}.json" if OPTIONS.profiles else tool
    run = ["snug", "run", "-p", profile, "--chdir", os.getcwd(),
           "--clear-env", "--timeout", OPTIONS.timeout, "--memory", OPTIONS.memory, "--report", "report.json", *OTHERS]
    # snug starts outside the workspace, where no tool can leave a file that hides a profile's name.
    with tempfile.TemporaryDirectory() as scratch:
        done = subprocess.run([*run, "--", *TOOLS[tool], *words],
                              cwd=scratch, input=text, capture_output=True, encoding="utf-8", errors="replace")
        path = Path(scratch, "report.json")
        report = json.loads(path.read_text()) if path.exists() else sys.exit(done.stderr)
    # The status alone would not do: a tool can exit with 124 or 159 by itself.
    if report["result"] in ("violation", "limit", "failed"):
        return {"is_error": True, "error": report}
    if report["status"] != 0:
        return {"is_error": True, "error": {"status": report["status"], "output": done.stdout, "message": done.stderr}}
    return {"is_error": False, "output": done.stdout}


def handle(line: str) -> dict[str, object]:
    try:
        match json.loads(line):
            case {"tool": str(tool), "arguments": list(words), **rest} if tool in TOOLS:
                return call_tool(tool, [str(word) for word in words], str(rest.get("input", "")))
    except ValueError as error:
        return {"is_error": True, "error": str(error)}
    return {"is_error": True, "error": f"expected a list of arguments, and a tool from: {', '.join(TOOLS)}"}


if __name__ == "__main__":
    for request in sys.stdin:
        print(json.dumps(handle(request)), flush=True)
