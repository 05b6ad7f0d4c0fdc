"""Asks the student's code to take steps, and records how each went. Nothing here knows of widgets."""

import reprlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

import autograder
from walkthrough.steps import Finding, Step

# Of one game. A student waits for the whole run, and a mistake that shows at all nearly always shows early.
MOST_STEPS = 600
MOST_CHARACTERS = 3000

SHORT = reprlib.Repr()
SHORT.maxlist = SHORT.maxtuple = SHORT.maxdict = 150
SHORT.maxstring = SHORT.maxother = 300
SHORT.maxlevel = 4
show = SHORT.repr


class Halt(Exception):
    """The examiner cannot go past the latest finding."""


class Recorded(Exception):
    """The call that was wanted has been recorded. Its argument is the replay, or None."""


class Mismatch(AssertionError):
    """Its text says what the student's function did. Their code cannot catch an AssertionError of ours."""

    # Whether that text is worded like what the rules allow, so that the difference can be marked.
    comparable = False


class Difference(Mismatch):
    comparable = True


def require(holds: bool, did: str) -> None:
    if not holds:
        raise Mismatch(did)


def compare(holds: bool, did: str) -> None:
    if not holds:
        raise Difference(did)


class Examiner:
    """Follows one chapter of a run beside the student's module. Each says how, in `examine`."""

    title = ""
    # Whether it can go on past an unwritten function.
    stands_in = True
    # Besides the function in hand: what a file may lack because it is not written yet.
    needs: tuple[str, ...] = ()

    def __init__(self, work: Any, scene: Any = None) -> None:
        self.module, self.console = work.module, work.console
        # Each trip to the sandbox takes time, so nothing is fetched, sent or asked twice.
        self.function, self.inside = cache(partial(getattr, work.module)), cache(work.inside)
        self.answered: dict[str, Finding] = {}
        # What to draw if the run halts now.
        self.scene = scene
        self.findings: list[Finding] = []
        self.taken: list[Step[Any]] = []
        # The blocks that have called their code so far, and the number of the one to record.
        self.blocks, self.to_record, self.recording = 0, 0, work.recording
        self.progress: Callable[[int], object] = lambda _: None

    def examine(self) -> None:
        raise NotImplementedError

    def run(self) -> list[Step[Any]]:
        try:
            self.examine()
        except Halt as halt:
            kind = "halt" if self.findings[-1].verdict == "wrong" else "wait"
            self.take(Step(kind, str(halt), self.scene))
        return self.taken

    def take(self, step: Step[Any]) -> None:
        self.taken.append(replace(step, findings=tuple(self.findings)))
        self.findings.clear()
        self.progress(len(self.taken))

    @contextmanager
    def calling(self) -> Iterator[None]:
        """A block that calls their code. A wrong step's replay is of the last one before it."""
        self.blocks += 1
        if self.blocks != self.to_record:
            yield
            return
        with suppress(Exception, autograder.Stopped), self.recording() as recorded:
            yield
        raise Recorded(recorded.replay)

    @contextmanager
    def asking(
        self, function: str, call: str, allowed: str, needed: bool = False, called: bool = False
    ) -> Iterator[None]:
        """Judges the block, which uses `function`, or looks at what it did if it has been `called` already.

        If it is unwritten and not `needed`, the code after the block goes on.
        """
        comparable = False
        try:
            self.console.read()
            with nullcontext() if called else self.calling():
                yield
        except Mismatch as mismatch:
            did, comparable = str(mismatch), mismatch.comparable
        except autograder.Stopped as stopped:
            did = f"was stopped. {stopped}{where(stopped)}"
        except autograder.StudentError as error:
            if unwritten(error, function, *self.needs):
                self.findings.append(Finding("not yet", function))
                if self.stands_in and not needed:
                    return
                raise Halt(
                    f"Not yet: this step needs {function}, and all that it calls, to be written."
                ) from None
            did = f"raised {type(error).__name__}: {error}{where(error)}"
        else:
            self.findings.append(Finding("right", function, call, allowed))
            return
        self.findings.append(Finding("wrong", function, call, allowed, did[:MOST_CHARACTERS], comparable))
        picture = " The picture shows the game as the rules have it." if self.scene is not None else ""
        raise Halt(f"Here your {function} leaves the rules.{picture}")

    def expect(self, function: str, arguments: tuple[object, ...], right: object) -> None:
        """Judges a call that has one right answer."""
        call = f"{function}({', '.join(map(show, arguments))})"
        if call in self.answered:
            self.findings.append(self.answered[call])
            return
        with self.asking(function, call, f"returns {show(right)}"):
            got = self.function(function)(*arguments)
            compare(same(got, right), f"returns {show(got)}")
        self.answered[call] = self.findings[-1]


def function_or_method(module: Any, name: str, owner: str) -> Any:
    """The handouts let some functions be methods instead."""
    if not hasattr(module, name) and hasattr(getattr(module, owner, None), name):
        return getattr(getattr(module, owner)(), name)
    return getattr(module, name)


def to_the_end(program: Callable[..., object], *arguments: object) -> None:
    """A whole program may end with exit()."""
    with suppress(SystemExit):
        program(*arguments)


def same(got: object, right: object) -> bool:
    """Like `==`, but an array, which answers cell by cell, is not equal to a list."""
    equal = got == right
    return getattr(equal, "shape", ()) == () and bool(equal)


def where(error: Any) -> str:
    return f"\non line {error.place.line}: {error.place.code}" if error.place.line else ""


def unwritten(error: Exception, *names: str) -> bool:
    """It is still the stub's, or is not in the file at all."""
    missing = isinstance(error, AttributeError) and any(f"no attribute {n!r}" in str(error) for n in names)
    return isinstance(error, NotImplementedError) or (missing and not where(error))


def last_lines(text: str, count: int = 14) -> str:
    lines = [line[:200] for line in text.strip("\n").split("\n")]
    if len(lines) > count:
        return "\n".join(["…", *lines[-count:]])
    return "\n".join(lines)
