"""Letting a test and the student's code share what they would in one process: folder, streams and patches."""

import contextlib
import io
import os
import sys
import tempfile
import warnings
from collections.abc import Iterator

from autograder.python.imports import imported_modules
from autograder.python.tokens import TOKEN
from autograder.sandbox.session import Session
from autograder.sandbox.surroundings import Surroundings

# Code that imports no other library, and uses none of these words, cannot change or see its surroundings.
_INWARD_LIBRARIES = """
    __future__ autograder bisect collections contextlib copy dataclasses decimal enum fractions functools
    heapq itertools json math operator pytest re string textwrap types typing
"""
_OUTWARD_WORDS = """
    open print warns deprecated_call chdir redirect_stdout redirect_stderr MonkeyPatch importorskip
    __import__ __builtins__ eval exec
"""


def looks_outward(source: str, own_modules: set[str]) -> bool:
    """If not, its plain test functions need none of this module, which would be a third of their time."""
    packages = {name.partition(".")[0] for name in imported_modules(source)}
    words = {token[0] for token in TOKEN.finditer(source)}
    return bool(
        packages - own_modules - set(_INWARD_LIBRARIES.split()) or words & set(_OUTWARD_WORDS.split())
    )


@contextlib.contextmanager
def as_one_process(session: Session, file: str, seed: int) -> Iterator[None]:
    """The test works in the child's folder, gets its output, and shares its surroundings with it."""
    talk, folder = session.talk, os.getcwd()  # noqa: PTH109
    before = sys.stdout, sys.stderr, sys.argv, tempfile.tempdir
    os.chdir(talk.child.folder.work)
    sys.stdout, sys.stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace") for _ in range(2))
    sys.argv, tempfile.tempdir = [file], str(talk.child.folder.temp)
    talk.surroundings = surroundings = Surroundings(seed)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        talk.surroundings = None
        surroundings.restore()
        sys.stdout, sys.stderr, sys.argv, tempfile.tempdir = before
        os.chdir(folder)
