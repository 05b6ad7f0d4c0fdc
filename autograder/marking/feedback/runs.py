"""Feedback on a test that ran the student's file as a program."""

from msgspec.structs import replace

from autograder.marking.feedback import errors, hints
from autograder.marking.feedback.values import clip, clip_pair
from autograder.marking.pytest_adapter.asserts import Mismatch, unittest_mismatch
from autograder.marking.results import Failure
from autograder.sandbox.console import as_seen
from autograder.sandbox.limits import without_addresses
from autograder.sandbox.program import Program
from autograder.sandbox.steps import ScriptRun

_FIRST_LINES, _LAST_LINES = 25, 15


def with_run(failure: Failure, error: BaseException, run: ScriptRun, program: Program) -> Failure:
    failure = replace(failure, transcript=without_addresses(_transcript(run)))
    if not run.done:
        return replace(failure, typed=tuple(clip(line, 80) for line in run.typed.splitlines()[:20]))
    if run.raised_at:  # The exception matters, and not what the test failed to find afterwards.
        raised = clip(without_addresses(run.done.stderr.strip().rpartition("\n")[2]), 300)
        advice = errors.hint_for(raised, run.raised_at, program)
        if raised.startswith("EOFError"):
            advice = "It asked for more input than the test gives."
        blank = Failure(test=failure.test, transcript=failure.transcript, hints=(advice,) if advice else ())
        return replace(blank, message=f"It raised {raised}", **vars(run.raised_at))
    mismatch = unittest_mismatch(error) or error
    return _compared(failure, mismatch, run) if isinstance(mismatch, Mismatch) else failure


def _compared(failure: Failure, mismatch: Mismatch, run: ScriptRun) -> Failure:
    assert run.done
    for got, expected in ((mismatch.left, mismatch.right), (mismatch.right, mismatch.left)):
        if (
            mismatch.relation == "Eq"
            and type(got) is type(expected) is str
            and got.strip() == run.done.stdout.strip()
        ):
            if got.strip() == expected.strip():  # Only their quoted forms show the difference.
                return replace(failure, subject="printed")
            wanted, printed = clip_pair(
                expected.removesuffix("\n"), without_addresses(got.removesuffix("\n"))
            )
            advice = tuple(filter(None, [hints.in_lines(expected.strip("\n"), got.strip("\n"))]))
            return replace(failure, subject="printed", expected=wanted, got=printed, hints=advice)
        if type(got) is str and got is run.done.stdout:
            return replace(failure, subject="printed")
        form = mismatch.forms[1] if got is mismatch.right else mismatch.forms[0]
        if type(got) is str and got is run.done.stderr and form == "plain":
            return replace(failure, subject="standard error")
    if "returncode" in mismatch.forms:
        return replace(failure, subject="exit code", hints=())
    return failure


def _transcript(run: ScriptRun) -> str:
    lines = [clip(line, 200) for line in as_seen(run.screen).splitlines()]
    if (hidden := len(lines) - _FIRST_LINES - _LAST_LINES) > 1:
        lines[_FIRST_LINES:-_LAST_LINES] = [f"… {hidden:,} more lines …"]
    ending = [f"[exit code {run.done.returncode}]"] if run.done and run.done.returncode else []
    return "\n".join([f"$ {clip(run.command, 200)}", *lines, *ending])
