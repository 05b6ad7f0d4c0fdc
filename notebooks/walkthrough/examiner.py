"""Asks the student's code to take steps, and records how each went. Nothing here knows of widgets."""

import reprlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, Generic

import autograder
from walkthrough.steps import Finding, Scene, Step

# A student waits for the whole run, and a mistake that shows at all nearly always shows early.
MOST_STEPS = 600
MOST_CHARACTERS = 3000

SHORT = reprlib.Repr()
SHORT.maxlist = SHORT.maxtuple = SHORT.maxdict = 150
SHORT.maxstring = SHORT.maxother = 300
SHORT.maxlevel = 4
show = SHORT.repr


class Halt(Exception):
    """The run cannot go past the latest finding."""


class Mismatch(Exception):
    """Its text says what the student's function did."""


def require(holds: bool, did: str) -> None:
    if not holds:
        raise Mismatch(did)


class Examiner(Generic[Scene]):
    """Follows a run beside the student's module. Each game says how, in `steps`."""

    # Whether the lesson can take the step of an unwritten function itself, and go on.
    stands_in = True

    def __init__(self, work: Any, scene: Scene) -> None:
        self.module, self.console = work.module, work.console
        # Each trip to the sandbox takes time, so nothing is fetched, sent or asked twice.
        self.function, self.inside = cache(partial(getattr, work.module)), cache(work.inside)
        self.answered: dict[str, Finding] = {}
        # What to draw if the run halts now.
        self.scene = scene
        self.findings: list[Finding] = []

    def steps(self) -> Iterator[Step[Scene]]:
        raise NotImplementedError

    def run(self) -> list[Step[Scene]]:
        run = []
        try:
            for step in islice(self.steps(), MOST_STEPS):
                run.append(replace(step, findings=tuple(self.findings)))
                self.findings.clear()
        except Halt as halt:
            run.append(Step("halt", str(halt), self.scene, tuple(self.findings)))
        return run

    @contextmanager
    def asking(self, function: str, call: str, allowed: str, needed: bool = False) -> Iterator[None]:
        """Judges the block, which uses `function`. If that is unwritten, the code after the block goes on."""
        try:
            self.console.read()
            yield
        except Mismatch as mismatch:
            did = str(mismatch)
        except autograder.Stopped as stopped:
            did = f"was stopped. {stopped}{where(stopped)}"
        except autograder.StudentError as error:
            if unwritten(error, function):
                self.findings.append(Finding("not yet", function))
                if self.stands_in and not needed:
                    return
                raise Halt(
                    f"Not yet: this step needs {function}, and all that it calls, to be written."
                ) from None
            did = f"raised {type(error).__name__}: {error}{where(error)}"
        else:
            self.findings.append(Finding("right", function))
            return
        self.findings.append(Finding("wrong", function, call, allowed, did[:MOST_CHARACTERS]))
        raise Halt(f"Here your {function} leaves the rules. The picture shows the game as the rules have it.")

    def expect(self, function: str, arguments: tuple[object, ...], right: object) -> None:
        """Judges a call that has one right answer."""
        call = f"{function}({', '.join(map(show, arguments))})"
        if call in self.answered:
            self.findings.append(self.answered[call])
            return
        with self.asking(function, call, f"returns {show(right)}"):
            got = self.function(function)(*arguments)
            require(same(got, right), f"returns {show(got)}")
        self.answered[call] = self.findings[-1]


def same(got: object, right: object) -> bool:
    """Like `==`, but an array, which answers cell by cell, is not equal to a list."""
    equal = got == right
    return getattr(equal, "shape", ()) == () and bool(equal)


def where(error: Any) -> str:
    return f"\non line {error.place.line}: {error.place.code}" if error.place.line else ""


def unwritten(error: Exception, function: str) -> bool:
    """It is still the stub's, or is not in the file at all."""
    missing = isinstance(error, AttributeError) and f"no attribute {function!r}" in str(error)
    return isinstance(error, NotImplementedError) or (missing and not where(error))


def examine(
    part: str, path: Path | None, seed: int, examiner: Callable[[Any], Examiner[Scene]]
) -> tuple[list[Step[Scene]], list[str]]:
    """Reads the student's file afresh. Gives the run, and any notes on how the file was read."""
    with autograder.open_work(part, path, seed=seed) as work:
        return examiner(work).run(), [note.text for note in work.notes]
