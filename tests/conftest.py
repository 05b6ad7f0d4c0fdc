import contextlib
import signal
from pathlib import Path
from textwrap import dedent

import pytest

from autograder.course.layout import load_course
from autograder.intake.records import Submission
from autograder.marking.marker import Marker
from autograder.sandbox.limits import Limits
from autograder.sandbox.processes import Sandbox
from autograder.sandbox.program import compile_program
from autograder.sandbox.session import start_session
from autograder.source.file import Source

ROOT = Path(__file__).parents[1]
COURSE = 'title = "C"\n[[assignment]]\nname = "ex"\nparts = ["ex"]\n'


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would every command that a test interrupts.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def marker_for(tmp_path):
    """Makes a course with one part, `ex`, of 10-mark items, and gives a function that marks a source."""
    with contextlib.ExitStack() as stack:

        def make(items, reference, tests, settings="", public=False, files=(), near_miss=0, replays=False):
            rubric = f'title = "Ex"\ntotal = {10 * len(items)}\nnear_miss = {near_miss}\n'
            rubric += "".join(f'[[item]]\nid = "{id}"\nmarks = 10\n{keys}\n' for id, keys in items.items())
            tests = "import pytest\nfrom autograder import item\n" + dedent(tests)
            contents = {
                "coursework/course.toml": COURSE + settings,
                "coursework/ex/rubric.toml": rubric,
                "coursework/ex/ex.py": reference,
                "coursework/ex/public/test_ex.py": tests,
                "solutions/ex/ex.py": reference,
                "solutions/ex/hidden/test_ex.py": tests,
                **dict(files),
            }
            for name, text in contents.items():
                (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / name).write_text(dedent(text), encoding="utf-8")
            marker = stack.enter_context(Marker(load_course(tmp_path), "ex", public=public, replays=replays))

            def mark(source, **others):
                sources = {
                    f"{name}.py": dedent(text).encode() for name, text in {"ex": source, **others}.items()
                }
                return marker.mark(Submission(files=sources))

            return mark

        yield make


@pytest.fixture(scope="session")
def trash_marker():
    with Marker(load_course(ROOT), "trash") as marker:
        yield lambda source: marker.mark(Submission(files={"trash.py": source.encode()}))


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
