"""Asks the student's code to take steps, and records how each went. Nothing here knows of widgets."""

import reprlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

import autograder
from walkthrough.steps import Finding, Step
from walkthrough.verdict import Verdict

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
    # The functions whose mistakes it can show, as the rubric names them.
    functions: tuple[str, ...] = ()

    def __init__(self, scene: Any = None) -> None:
        # What to draw if the run halts now.
        self.scene = scene
        self.answered: dict[str, Finding] = {}
        self.findings: list[Finding] = []
        self.taken: list[Step[Any]] = []
        # The blocks that have called their code so far, and the number of the one to record.
        self.blocks = self.to_record = 0
        self.progress: Callable[[int], object] = lambda _: None

    def examine(self) -> None:
        raise NotImplementedError

    def is_wanted(self, verdict: Verdict) -> bool:
        """Whether it has any of the student's code to show: while there is a mistake, the code with that."""
        return any(map(verdict.is_first if verdict.is_fixing else verdict.is_ready, self.functions))

    def run(self, work: Any, verdict: Verdict) -> list[Step[Any]]:
        self.module, self.console, self.recording = work.module, work.console, work.recording
        # Each trip to the sandbox takes time, so nothing is fetched, sent or asked twice.
        self.function, self.inside = cache(partial(getattr, work.module)), cache(work.inside)
        self.verdict = verdict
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

    def ready(self, *functions: str) -> bool:
        """Whether these may be called. If not, the step is tagged with the reason."""
        held_back = [function for function in functions if not self.verdict.is_ready(function)]
        self.findings += map(self.verdict.standing, held_back)
        return not held_back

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
    def asking(self, function: str, call: str, allowed: str, called: bool = False) -> Iterator[None]:
        """Judges the block, which uses `function`, or looks at what it did if it has been `called` already.

        The chapter ends here unless the function is ready and keeps to the rules.
        """
        if not (called or self.ready(function)):
            raise Halt(f"The game cannot go on until {function} is ready.")
        comparable = unwritten = False
        try:
            self.console.read()
            with nullcontext() if called else self.calling():
                yield
        except Mismatch as mismatch:
            did, comparable = str(mismatch), mismatch.comparable
        except autograder.Stopped as stopped:
            did = f"was stopped. {stopped}{where(stopped)}"
        except autograder.StudentError as error:
            did = f"raised {type(error).__name__}: {error}{where(error)}"
            unwritten = isinstance(error, NotImplementedError)
        else:
            self.findings.append(self.verdict.standing(function))
            return
        if not self.verdict.is_to_blame(function, unwritten):
            self.findings = [finding for finding in self.findings if finding.function != function]
            self.findings.append(Finding("waiting", function))
            raise Halt(f"The game cannot go on until {function}, and all that it calls, is ready.")
        self.findings.append(Finding("wrong", function, call, allowed, did[:MOST_CHARACTERS], comparable))
        raise Halt(f"Here your {function} leaves the rules. The picture shows where the game stopped.")

    def expect(self, function: str, arguments: tuple[object, ...], right: object) -> None:
        """Judges a call that has one right answer, if the function is ready."""
        call = f"{function}({', '.join(map(show, arguments))})"
        if call in self.answered:
            self.findings.append(self.answered[call])
        elif self.ready(function):
            with self.asking(function, call, f"returns {show(right)}"):
                got = self.function(function)(*arguments)
                compare(same(got, right), f"returns {show(got)}")
            self.answered[call] = self.findings[-1]


def same(got: object, right: object) -> bool:
    """Like `==`, but an array, which answers cell by cell, is not equal to a list."""
    equal = got == right
    return getattr(equal, "shape", ()) == () and bool(equal)


def where(error: Any) -> str:
    return f"\non line {error.place.line}: {error.place.code}" if error.place.line else ""
