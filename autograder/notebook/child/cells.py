"""Running the course's test cells, and setting its seed, among the student's own cells."""

import builtins
import marshal
import random
import sys

from autograder.child.ipython import remember_source
from autograder.child.on_import import on_import
from autograder.child.server import Extension, Server
from autograder.notebook.messages import RUN_TEST, SET_SEED

# These are the test cells that have been run since the notebook was last loaded.
_tested: set[str] = set()


class TestCellRunner(Extension):
    def attach(self, server: Server) -> None:
        vars(builtins)[RUN_TEST] = run_test
        vars(builtins)[SET_SEED] = set_seed
        server.work.before_load.append(_tested.clear)


def run_test(name: str, packed: bytes) -> list[BaseException] | None:
    """Run a test cell, and give the exceptions that its statements raised.

    The statements after an exception still run, since one may undo an earlier one's patch. A cell is run only
    once, so that a shorter form can follow in case the whole has to be set aside.
    """
    if name in _tested:
        return None
    _tested.add(name)
    file, text, statements = marshal.loads(packed)
    remember_source(file, text)
    errors = []
    for code in statements:
        try:
            exec(code, vars(sys.modules["__main__"]))
        except MemoryError:
            raise
        except BaseException as error:
            errors.append(error)
    return errors


def set_seed(seed: int, variable: str) -> None:
    if variable:
        vars(sys.modules["__main__"])[variable] = seed
        return
    random.seed(seed)
    on_import("numpy.random", lambda module: module.seed(seed))
