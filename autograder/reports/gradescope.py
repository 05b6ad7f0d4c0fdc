"""A record as Gradescope's results.json. All of it is plain text, which Gradescope escapes."""

from fractions import Fraction

from autograder.gradebook.record import Mark, Record
from autograder.marking.results import Result, show_mark
from autograder.reports.cells import record_by_cell
from autograder.reports.checkup import all_pass
from autograder.reports.terminal import Screen, check_text, item_lines
from autograder.reports.text import one_line, printable
from autograder.reports.wording import key_and_title, out_of


def gradescope_results(
    record: Record, final: Fraction, public: Result, visibility: str, submission_id: int | None = None
) -> dict[str, object]:
    """The public tests and any late penalty show at once; marks and their feedback follow `visibility`."""
    tests = [_remark("Public tests (no marks)", check_text(public, Screen()), all_pass(public))]
    if record.late.text:
        tests.append(_remark("Lateness", record.late.text, not record.late.percent))
    several = len({item.part for item in record.result.items}) > 1
    tests += [_item(mark, _name(mark, several), visibility) for mark in record_by_cell(record).marks]
    if record.penalty:
        sums = f"Raw mark {show_mark(final + record.penalty)}, late penalty {show_mark(record.penalty)}"
        tests.append(_remark("Late penalty", f"{sums}, final mark {show_mark(final)}.", False, visibility))
    if rest := _rest_of_penalty(record):
        tests.append(_remark("Late penalty on the other marks", rest, False, visibility))
    awaited = ""
    if any(mark.awaited for mark in record.marks):
        awaited = " The score leaves out what a person marks."
    return {
        "score": _number(final),
        "output": f"Graded by Deckmark.{awaited} Sandbox: {record.result.sandbox}.",
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
    } | _for_staff_to_find(record, submission_id)


def _for_staff_to_find(record: Record, submission_id: int | None) -> dict[str, object]:
    """Make the leaderboard columns by which staff find the work that they must check.

    Besides the score, only a leaderboard's columns reach any of Gradescope's lists of submissions. Students
    can see a leaderboard, so it says nothing of marks or items, and staff turn it on when they need it. What
    waits in everyone's work, such as an item that a person marks, is left out, since it would bury the rest.
    """
    held = any(need.kind not in ("manual", "provisional") for need in record.needs)
    columns = [{"name": "Staff to check", "value": 1 if held else 0}]
    if held and submission_id is not None:
        # A leaderboard shows pseudonyms, and this number leads to the submission.
        columns.append({"name": "Submission", "value": submission_id})
    return {"leaderboard": columns, "extra_data": {"staff_to_check": held}}


def staff_text(record: Record) -> str:
    """Give the text for the run's standard output, which only staff see."""
    record = record_by_cell(record)
    lines = [f"Sandbox: {record.result.sandbox}", *filter(None, [_rest_of_penalty(record)])]
    lines += [f"{key_and_title(need.target, need.title)}: {need.text}" for need in record.needs]
    for mark in record.marks:
        lines += [f"{key_and_title(mark.key, mark.result.title)}: {line}" for line in mark.result.for_staff]
    return printable("\n".join(lines))


def _rest_of_penalty(record: Record) -> str:
    """Say how much of the late penalty is still to be taken off.

    Gradescope adds a person's marks afterwards, so they escape whatever penalty the score was too low to
    bear.
    """
    if not record.late.percent or not any(mark.awaited for mark in record.marks):
        return ""
    if record.late.percent == 100:
        return "For lateness, the items that a person marks earn nothing either."
    rest = record.max * record.late.percent / 100 - record.penalty
    if not rest:
        return ""
    return f"For lateness, up to {show_mark(rest)} more comes off the marks that a person gives."


def _name(mark: Mark, several_parts: bool) -> str:
    if not (title := one_line(mark.result.title)):
        return mark.key
    return f"{mark.result.part}: {title}" if several_parts else title


def _item(mark: Mark, name: str, visibility: str) -> dict[str, object]:
    item = mark.result
    entry: dict[str, object] = {"output": "\n".join(item_lines(item, Screen())), "visibility": visibility}
    if mark.awaited:
        return {"name": f"{name} (a person marks this, out of {out_of(item)})"} | entry
    if item.bonus:
        name += " (bonus)"
    if mark.provisional:
        name += " (provisional)"
    if not item.max:  # Gradescope would take 0 out of 0 for a pass.
        entry["status"] = "passed" if mark.full else "failed"
    return {"name": name, "score": _number(mark.score or Fraction()), "max_score": _number(item.max)} | entry


def _remark(name: str, text: str, passed: bool, visibility: str = "visible") -> dict[str, object]:
    return {
        "name": name,
        "status": "passed" if passed else "failed",
        "output": text,
        "visibility": visibility,
    }


def _number(mark: Fraction) -> float:
    return float(show_mark(mark))
