"""Running a visible test cell once more in the student's kernel, in such a way that nothing stays changed."""

import ast
import contextlib
import reprlib
import sys
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType, FunctionType
from typing import Any

from IPython.utils.capture import capture_output

from autograder.marking.feedback.values import clip
from autograder.marking.pytest_adapter import asserts
from autograder.notebook.live.kernel import LiveKernel
from autograder.notebook.live.snapshot import Snapshot
from autograder.notebook.live.watchdog import LiveWatchdog, Printed
from autograder.sandbox.limits import Limits
from autograder.sandbox.shipping import ASSERT
from autograder.sandbox.statements import ends_in_semicolon
from autograder.source.ipython.kit_calls import kit_names, without_kit

_FILE = "<test cell>"
# The test's calls go through this name, which no source can spell.
_WATCH = "<watch>"
_LONGEST_ARGUMENT = 120
_short = reprlib.Repr()
_short.maxstring = _short.maxother = 200
_short.maxlist = _short.maxtuple = _short.maxdict = _short.maxset = 30


@dataclass
class WatchedCall:
    """A call of one of the student's functions, with its arguments as they were before it."""

    text: str
    # The call is on this line of the test.
    line: int
    result: Any = None
    printed: str = ""


@dataclass
class LiveEnding:
    """How a run of a test cell ended."""

    error: BaseException | None = None
    # This is the value of the cell's last line, which may be its mark.
    value: Any = None
    # These are the lines and the text of the test's statement that failed, if they are known.
    lines: range = range(0)
    statement: str = ""
    call: WatchedCall | None = None
    printed: str = ""


class Rerun:
    def __init__(self, kernel: LiveKernel, source: str) -> None:
        """Raise SyntaxError for a cell that only IPython itself can run, such as one with `await`."""
        self._kernel = kernel
        text = kernel.shell.transform_cell(without_kit(source, kit_names(source)))
        self._rows = text.split("\n")
        tree = ast.parse(text)
        # A statement that holds no other may run over several lines, and is shown whole.
        self._spans = [
            range(node.lineno, (node.end_lineno or node.lineno) + 1)
            for node in ast.walk(tree)
            if isinstance(node, ast.stmt) and not hasattr(node, "body")
        ]
        last = tree.body[-1] if tree.body else None
        shown: ast.expr = ast.Constant(None)
        if isinstance(last, ast.Expr) and not ends_in_semicolon(last, self._rows):
            shown = last.value
            tree.body.pop()
        asserts.rewrite_asserts(tree)
        self._statements = _compiled(tree, "exec")
        self._last_line = _compiled(ast.Expression(shown), "eval")

    @contextlib.contextmanager
    def run(self, limits: Limits) -> Iterator[LiveEnding]:
        """Run the cell. The variables are put back after the block, which can still look at them."""
        names = self._kernel.names
        snapshot = Snapshot(names, [self._statements, self._last_line])
        self._ending, self._printed, watchdog = LiveEnding(), Printed(), LiveWatchdog(limits)
        try:
            names.update({ASSERT: asserts.check, _WATCH: self._watch})
            with capture_output(), contextlib.redirect_stdout(self._printed):
                try:
                    self._ending.value = watchdog.run(self._run_cell)
                except KeyboardInterrupt:
                    raise
                except BaseException as error:
                    self._ending.error = error
            if failure := watchdog.stopped or self._ending.error:
                self._note_failure(failure)
            self._ending.printed = self._printed.getvalue()
            yield self._ending
        finally:
            snapshot.restore()

    def _note_failure(self, error: BaseException) -> None:
        self._ending.error = error
        for frame, line in traceback.walk_tb(error.__traceback__):
            if frame.f_code.co_filename == _FILE:
                self._ending.lines = next(
                    (span for span in self._spans if line in span), range(line, line + 1)
                )
                self._ending.statement = " ".join(self._rows[at - 1].strip() for at in self._ending.lines)
                return

    def _run_cell(self) -> Any:
        exec(self._statements, self._kernel.names)
        return eval(self._last_line, self._kernel.names)

    def _watch(self, function: Any) -> Any:
        """Give the function, made to note its call if it is one of the notebook's and not the test's own."""
        is_the_notebooks = isinstance(function, FunctionType) and function.__globals__ is self._kernel.names
        if not is_the_notebooks or function.__code__.co_filename == _FILE:
            return function

        def noting(*arguments: Any, **keywords: Any) -> Any:
            shown = [self._argument(value) for value in arguments]
            shown += [f"{name}={self._argument(value)}" for name, value in keywords.items()]
            text = f"{function.__name__}({', '.join(shown)})"
            call = self._ending.call = WatchedCall(text, sys._getframe(1).f_lineno)
            start = self._printed.tell()
            call.result = function(*arguments, **keywords)
            call.printed = self._printed.getvalue()[start:]
            return call.result

        return noting

    def _argument(self, value: Any) -> str:
        """Write a small value out. A large one, such as a table, is easier to know by its variable."""
        if not (hasattr(type(value), "shape") or callable(value)):
            text = _short.repr(value)
            if len(text) <= _LONGEST_ARGUMENT and "\n" not in text:
                return text
        names = (name for name, held in self._kernel.names.items() if held is value and name[0] != "_")
        return next(names, "") or clip(" ".join(_short.repr(value).split()), _LONGEST_ARGUMENT)


def _compiled(tree: ast.Module | ast.Expression, mode: str) -> CodeType:
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id != ASSERT:
            node.func = ast.Call(ast.Name(_WATCH, ast.Load()), [node.func], [])
    code: CodeType = compile(ast.fix_missing_locations(tree), _FILE, mode, dont_inherit=True, optimize=0)
    return code
