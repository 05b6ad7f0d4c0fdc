"""A record as Gradescope's results.json. All of it is plain text, which Gradescope escapes."""

from fractions import Fraction

from autograder.gradebook.record import Mark, Record
from autograder.marking.results import Result, show_mark
from autograder.reports.terminal import Screen, all_pass, check_text, item_lines
from autograder.reports.text import printable


def gradescope_results(record: Record, final: Fraction, public: Result, visibility: str) -> dict[str, object]:
    """The public tests and any late penalty show at once; marks and their feedback follow `visibility`."""
    tests = [_remark("Public tests (no marks)", check_text(public, Screen()), all_pass(public))]
    if record.late.text:
        tests.append(_remark("Lateness", record.late.text, not record.late.percent))
    tests += [_item(mark, visibility) for mark in record.marks]
    if record.penalty:
        sums = f"Raw mark {show_mark(final + record.penalty)}, late penalty {show_mark(record.penalty)}"
        tests.append(_remark("Late penalty", f"{sums}, final mark {show_mark(final)}.", False, visibility))
    return {
        "score": _number(final),
        "output": f"Graded by Deckmark. Sandbox: {record.result.sandbox}.",
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
    }


def staff_text(record: Record) -> str:
    """For the run's standard output, which only staff see."""
    lines = [f"Sandbox: {record.result.sandbox}"]
    lines += [f"{need.target}: {need.text}" for need in record.needs]
    lines += [f"{mark.key}: {line}" for mark in record.marks for line in mark.result.for_staff]
    return printable("\n".join(lines))


def _item(mark: Mark, visibility: str) -> dict[str, object]:
    return {
        "name": f"{mark.key} (provisional)" if mark.provisional else mark.key,
        "score": _number(mark.score or Fraction()),
        "max_score": _number(mark.result.max),
        "output": "\n".join(item_lines(mark.result, Screen())),
        "visibility": visibility,
    }


def _remark(name: str, text: str, passed: bool, visibility: str = "visible") -> dict[str, object]:
    return {
        "name": name,
        "status": "passed" if passed else "failed",
        "output": text,
        "visibility": visibility,
    }


def _number(mark: Fraction) -> float:
    return float(show_mark(mark))
