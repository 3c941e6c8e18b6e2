"""Running the `suite` command as a user would."""

import subprocess
import sys

SUITE = [sys.executable, "-m", "suite"]


def suite_command(*arguments, **keywords):
    done = subprocess.run(
        [*SUITE, *map(str, arguments)], capture_output=True, text=True, **keywords
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done
