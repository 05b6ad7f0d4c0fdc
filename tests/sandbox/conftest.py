from textwrap import dedent

import pytest

from autograder.sandbox.limits import Limits
from autograder.sandbox.processes import Sandbox
from autograder.sandbox.program import compile_program
from autograder.sandbox.session import start_session
from autograder.source.file import Source


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as made:
        yield made


@pytest.fixture
def start(sandbox):
    """Loads a source in a child, and gives the session."""

    def load(text, within=None, seed=1, operators=(), **limits):
        source = Source(file="ex.py", text=dedent(text), code=dedent(text))
        program = compile_program("ex", source, {})
        session = start_session(within or sandbox, program, Limits(**limits))
        session.load(seed, operators=frozenset(operators))
        return session

    return load
