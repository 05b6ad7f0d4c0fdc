"""Running a notebook's cells as IPython does: the history, `%%capture`, and the course's test cells."""

import builtins
import contextlib
import io
import linecache
import marshal
import math
import numbers
import sys
from typing import Any

# The built-in names, which no source can spell, that a notebook calls between cells and for a test cell.
NEXT_CELL, RUN_TEST = "<next cell>", "<run test cell>"
# A test cell's `__file__`, in the folder of tests.
TEST_FILE = "test_cells.py"
# IPython keeps these among the notebook's names. Here they are built-in, so that no replay draws them.
HISTORY = ("In", "Out", "_", "__", "___", "_i", "_ii", "_iii", "_ih", "_oh")


class Kernel:
    """What one run of a notebook remembers from cell to cell."""

    def __init__(self) -> None:
        self._inputs: list[str] = [""]
        self._values: dict[int, Any] = {}
        self._redirects = contextlib.ExitStack()
        self._captured: Any = None
        self._tested: set[str] = set()
        vars(builtins).update({NEXT_CELL: self._next_cell, RUN_TEST: self.run_test})

    @property
    def last_value(self) -> Any:
        """What the last line of the cell in hand has shown."""
        return self._values.get(len(self._inputs) - 1)

    def capture(self) -> Any:
        """`%%capture`, for the rest of the cell."""
        from IPython.utils.capture import CapturedIO

        output = self._redirects.enter_context(contextlib.redirect_stdout(io.StringIO()))
        errors = self._redirects.enter_context(contextlib.redirect_stderr(io.StringIO()))
        self._captured = CapturedIO(output, errors)
        return self._captured

    def display(self, value: Any) -> None:
        if self._captured:
            self._captured._outputs.append({"data": {"text/plain": repr(value)}, "metadata": {}})

    def run_test(self, name: str, packed: bytes) -> list[BaseException] | None:
        """Gives what its statements raised. The rest still run, since one may undo an earlier one's patch.

        A cell is run only once, so that a shorter form can follow in case the whole has to be set aside.
        """
        if name in self._tested:
            return None
        self._tested.add(name)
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

    def _next_cell(self, text: str | None) -> None:
        """Ends a cell, and begins the one with this text, if there is one."""
        self._redirects.close()
        self._captured = None
        sys.displayhook = self._show
        if text is not None:
            self._inputs.append(text)
            self._publish()

    def _show(self, value: Any) -> None:
        if value is None:
            return
        if self._captured:
            self.display(value)
        else:
            self._values[len(self._inputs) - 1] = value
            self._publish()

    def _publish(self) -> None:
        names = vars(builtins)
        names.update(In=self._inputs, _ih=self._inputs, Out=self._values, _oh=self._values)
        names.update(zip(("___", "__", "_"), ["", "", "", *self._values.values()][-3:], strict=True))
        names.update(zip(("_iii", "_ii", "_i"), ["", "", "", *self._inputs][-4:-1], strict=True))


def file_of(test: str) -> str:
    return f"<test cell {test}>"


def remember_source(file: str, text: str) -> None:
    """So that `inspect.getsource` and tracebacks find it."""
    linecache.cache[file] = len(text), None, [f"{line}\n" for line in text.split("\n")], file


def as_mark(value: Any) -> tuple[float, bool] | None:
    """If a test cell's last line is a number: that number, and whether it is one of NumPy's."""
    kind = type(value)
    if kind is not bool and issubclass(kind, numbers.Real) and math.isfinite(value):
        return float(value), kind.__module__ == "numpy"
    return None
