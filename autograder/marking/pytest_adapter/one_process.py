"""Letting a test and the student's code share what they would in one process: folder, streams and patches."""

import contextlib
import io
import os
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextvars import Context
from typing import Any

from autograder.sandbox.session import Session
from autograder.sandbox.surroundings import Surroundings
from autograder.source.state import STATELESS, Libraries

# Code that imports only these, and uses none of these names, cannot change or see its surroundings.
_INWARD_LIBRARIES = {*STATELESS - {"random", "statistics"}, "autograder", "decimal", "pytest"}
_OUTWARD_NAMES = """
    open print warns deprecated_call chdir redirect_stdout redirect_stderr MonkeyPatch importorskip
    __import__ __builtins__ eval exec
"""


def looks_outward(libraries: Libraries, names: set[str]) -> bool:
    """Say whether the tests could see or change their surroundings.

    If not, their plain functions need no `as_one_process`, which would take a third of their time.
    """
    return bool(
        libraries.packages - _INWARD_LIBRARIES or libraries.patches or names & {*_OUTWARD_NAMES.split()}
    )


def in_a_copy_of(context: Context, run: Callable[[], None]) -> None:
    """Run in a copy of the context, so that the settings of `decimal` and NumPy end with the test."""

    def with_own_settings() -> None:
        if decimal := sys.modules.get("decimal"):  # Its settings are changed in place.
            decimal.setcontext(decimal.getcontext().copy())
        run()

    context.copy().run(with_own_settings)


@contextlib.contextmanager
def as_one_process(session: Session, file: str, seed: int, patched: list[tuple[Any, str]]) -> Iterator[None]:
    """The test works in the child's folder, gets its output, and shares its surroundings with it."""
    conversation, folder = session.conversation, os.getcwd()  # noqa: PTH109
    before = sys.stdout, sys.stderr, sys.argv, tempfile.tempdir
    os.chdir(conversation.child.folder.work)
    sys.stdout, sys.stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace") for _ in range(2))
    sys.argv, tempfile.tempdir = [file], str(conversation.child.folder.temp)
    conversation.surroundings = surroundings = Surroundings(seed, patched)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        conversation.surroundings = None
        surroundings.restore()
        sys.stdout, sys.stderr, sys.argv, tempfile.tempdir = before
        os.chdir(folder)
