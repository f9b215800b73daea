"""Runs sleep for the given seconds, with a time limit."""
import subprocess
import sys

try:
    subprocess.run(["sleep", sys.argv[1]], timeout=2)
    print("done")
except subprocess.TimeoutExpired:
    print("timed out")
