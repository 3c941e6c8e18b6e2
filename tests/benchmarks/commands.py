"""Running the `suite` command, or a peer's script, in a process of its own."""

import subprocess
import sys

# A child inherits its parent's peak, so the measuring parent must be a small process.
_MEASURING = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def python(*arguments):
    arguments = [sys.executable, *map(str, arguments)]
    return subprocess.run(arguments, check=True, stdout=subprocess.PIPE).stdout


def command(*arguments):
    python("-m", "suite", *arguments)


def peak_mb_of_command(*arguments):
    peak = int(python("-c", _MEASURING, sys.executable, "-m", "suite", *arguments))
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6
