#!/usr/bin/env python3
"""Fails if the default fit or --fit broad opens an entry point of `snug audit` that --fit exact leaves closed."""
import argparse
import json
import subprocess
import sys
import tempfile

WIDER_FITS = {"the default fit": [], "--fit broad": ["--fit", "broad"]}


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"snug {command[1]} ended with {done.returncode}: {done.stderr.strip()}")
    return done.stdout


def open_entry_points(snug, trace, options):
    with tempfile.TemporaryDirectory() as work:
        output_of(snug, "gen", *options, "-o", f"{work}/profile.json", trace)
        audit = json.loads(output_of(snug, "audit", "--format", "json", f"{work}/profile.json"))
    states = {(point["id"], where): point[where]
              for point in audit["entryPoints"] for where in ("snugRun", "container")}
    if not states or not set(states.values()) <= {"open", "closed"}:
        raise SystemExit(f"cannot judge these states of entry points: {set(states.values())}")
    return {point for point, state in states.items() if state == "open"}


def opened_by_margin(snug, trace, options=()):
    """Return a line for each entry point that a wider fit opens. The options go to the wider fits alone."""
    exact = open_entry_points(snug, trace, ["--fit", "exact"])
    return [f"{name} opens {point} ({where})" for name, fit in WIDER_FITS.items()
            for point, where in sorted(open_entry_points(snug, trace, [*fit, *options]) - exact)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace")
    parser.add_argument("--snug", default="build/snug")
    parser.add_argument("--allow", help="add this rule to the wider fits, to see the check fail")
    options = parser.parse_args()
    opened = opened_by_margin(options.snug, options.trace, ["--allow", options.allow] if options.allow else [])
    sys.exit("\n".join(opened) or 0)


if __name__ == "__main__":
    main()
