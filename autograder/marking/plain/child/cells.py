"""Running a whole test cell in the notebook's own names. The worker imports none of this."""

import marshal
import sys
import tempfile
import traceback
from pathlib import Path
from time import process_time
from typing import Any

from autograder.marking.plain.child import endings
from autograder.sandbox.child import cells, ipython
from autograder.sandbox.child.work import ChildWork

# For each test cell: how it ended, its CPU time, the number on its last line, an account, and a failing line.
_ended: dict[str, tuple[Any, ...]] = {}


def run(work: ChildWork, name: str, packed: bytes, settings: bytes) -> None:
    folder, sources, forbidden, explains = marshal.loads(settings)
    _prepare(Path(tempfile.gettempdir(), folder), sources)
    kernel, start = ipython.kernel(), process_time()
    endings.begin_test()
    work.top.banned = forbidden
    try:
        errors = kernel.run_test(name, packed) or []
    finally:
        work.top.banned = ()
    seconds = process_time() - start
    if error := endings.failure_of(work, errors[0] if errors else None):
        frames = traceback.walk_tb(error.__traceback__)
        line = next((line for frame, line in frames if frame.f_code.co_filename == cells.file_of(name)), 0)
        _ended[name] = "failed", seconds, None, endings.account(work, error) if explains else None, line
    else:
        _ended[name] = "passed", seconds, cells.as_mark(kernel.last_value), None, 0


def _prepare(tests: Path, sources: dict[str, str]) -> None:
    """A test cell finds the files in the folder of tests, and the student's source."""
    if str(tests) not in sys.path:
        sys.path.append(str(tests))
    vars(sys.modules["__main__"])["__file__"] = str(tests / cells.TEST_FILE)
    for file, text in sources.items():
        cells.remember_source(file, text)


def verdicts(work: ChildWork) -> dict[str, tuple[Any, ...]]:
    return _ended


endings.install()
