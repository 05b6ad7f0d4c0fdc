"""Running a whole test cell in the notebook's own namespace. The worker imports none of this."""

import marshal
import sys
import tempfile
import traceback
from pathlib import Path
from time import process_time
from typing import Any

from autograder.child import ipython
from autograder.child.ipython import remember_source
from autograder.child.work import ChildWork
from autograder.marking.plain.child import endings
from autograder.notebook.child.cells import run_test
from autograder.notebook.messages import CELLS_FILE, CellEnding, as_mark, file_of

_ended: dict[str, CellEnding] = {}


def run(work: ChildWork, name: str, packed: bytes, settings: bytes) -> None:
    folder, sources, forbidden, explains = marshal.loads(settings)
    _prepare(Path(tempfile.gettempdir(), folder), sources)
    kernel = ipython.kernel()
    start = process_time()
    endings.begin_test()
    work.top.banned = forbidden
    try:
        errors = run_test(name, packed) or []
    finally:
        work.top.banned = ()
    seconds = process_time() - start
    if error := endings.failure_of(work, errors[0] if errors else None):
        frames = traceback.walk_tb(error.__traceback__)
        line = next((line for frame, line in frames if frame.f_code.co_filename == file_of(name)), 0)
        _ended[name] = CellEnding(
            False, seconds, None, endings.account(work, error) if explains else None, line
        )
    else:
        _ended[name] = CellEnding(True, seconds, as_mark(kernel.last_value), None, 0)


def _prepare(tests: Path, sources: dict[str, str]) -> None:
    """Let a test cell find the files in the folder of tests, and the student's source."""
    if str(tests) not in sys.path:
        sys.path.append(str(tests))
    vars(sys.modules["__main__"])["__file__"] = str(tests / CELLS_FILE)
    for file, text in sources.items():
        remember_source(file, text)


def verdicts(work: ChildWork) -> dict[str, tuple[Any, ...]]:
    return {name: tuple(ending) for name, ending in _ended.items()}


endings.install()
