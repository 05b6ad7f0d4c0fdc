"""Fitting numerical libraries to one confined process. Some are set by variables, in `processes.py`."""

import sys
from typing import Any

from autograder.child.on_import import on_import


def install() -> None:
    """Before any library is loaded."""
    if sys.platform != "linux":
        return
    on_import("threadpoolctl", _do_without_proc)
    # Each has its own OpenBLAS, which reserves 32 MB or more when it is first used. If that happens during
    # the import, it is not the student's memory.
    on_import("numpy", lambda numpy: numpy.linalg.inv([[1.0]]))
    on_import("scipy.linalg", lambda linalg: linalg.lu_factor([[1.0]]))


def _do_without_proc(threadpoolctl: Any) -> None:
    """scikit-learn lists the loaded libraries with it. A child may not read /proc, so it asks libc."""
    threadpoolctl._HAS_PROCFS = False
