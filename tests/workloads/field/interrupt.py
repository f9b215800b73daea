"""Runs a command, and sends it SIGINT soon after its first line. It fails if the command then hangs."""
import signal
import subprocess
import sys
import time

child = subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE, text=True,
                         preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
child.stdout.readline()
time.sleep(0.3)
child.send_signal(signal.SIGINT)
try:
    print(child.communicate(timeout=30)[0], end="")
except subprocess.TimeoutExpired:
    child.kill()
    sys.exit("the signal did not wake it")
sys.exit(child.returncode)
