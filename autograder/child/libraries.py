"""Fitting numerical libraries to one confined process.

Environment variables in `sandbox/processes.py` do the rest.
"""

import sys
from typing import Any

from autograder.child.on_import import on_import


def install() -> None:
    """Set up the adjustments. Call this before any library is loaded."""
    if sys.platform != "linux":
        return
    on_import("threadpoolctl", _do_without_proc)
    # NumPy and SciPy each have their own OpenBLAS, which reserves 32 MB or more when it is first used. Using
    # it during the import keeps that memory off the student's account.
    on_import("numpy", lambda numpy: numpy.linalg.inv([[1.0]]))
    on_import("scipy.linalg", lambda linalg: linalg.lu_factor([[1.0]]))


def _do_without_proc(threadpoolctl: Any) -> None:
    """Have threadpoolctl, which scikit-learn uses, ask libc for the loaded libraries.

    A child may not read /proc.
    """
    threadpoolctl._HAS_PROCFS = False
