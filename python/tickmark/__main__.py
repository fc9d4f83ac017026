"""`python -m tickmark` is the `tickmark` command."""

import signal
import subprocess
import sys

from ._command import executable

# Ctrl-C reaches the command too, which stops in good order.
signal.signal(signal.SIGINT, lambda *_: None)
sys.exit(subprocess.call([executable(), *sys.argv[1:]]))
