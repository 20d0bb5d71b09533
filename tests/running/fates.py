"""A check for worker processes, in a module that a spawned one can import."""

import os
import signal

from leaklint.running.results import FileResult


def check_by_name(target):
    if target.path.startswith("exits"):
        os._exit(3)
    if target.path.startswith("killed"):
        os.kill(os.getpid(), signal.SIGKILL)
    return FileResult(was_checked=True, diff=target.path, fixed=os.getpid())
