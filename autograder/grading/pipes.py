"""Worker processes that are spoken to over their standard streams.

They are plain subprocesses. `multiprocessing` would run an unguarded script again in each worker, or fork a
notebook's threads, and its pools break as a whole when one worker dies. Both ends are trusted, so they
speak pickle; student code is two processes further on.
"""

import gc
import os
import pickle
import subprocess
import sys
from pathlib import Path
from typing import IO

from autograder.course.layout import ENGINE


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start(module: str) -> "subprocess.Popen[bytes]":
    """A process that runs the module's `serve`."""
    code = f"import sys; sys.path.append(sys.argv[1]); from {module} import serve; serve()"
    return subprocess.Popen(
        [sys.executable, "-P", "-c", code, str(ENGINE.parent)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # The order of a set in a hidden test must not depend on which worker runs it.
        env=os.environ | {"PYTHONHASHSEED": "0"},
        # Ctrl-C goes to the command alone, which then ends its workers.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def become_worker() -> tuple[IO[bytes], IO[bytes]]:
    """The requests and the replies, moved to where a test's `print` cannot reach them."""
    gc.set_threshold(50_000)  # Imports and syntax trees make many objects and little garbage.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with Path(os.devnull).open("r+b") as nothing:
        os.dup2(nothing.fileno(), 0)
        os.dup2(nothing.fileno(), 1)
    return requests, replies


def send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()
