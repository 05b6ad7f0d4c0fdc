"""The two panels that use the student's own file: "Run my code" and "Check my work"."""

from collections.abc import Callable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any, Generic

import ipywidgets as widgets

import autograder
from walkthrough.examiner import MOST_STEPS, Examiner, examine
from walkthrough.stepper import Panel, Stepper, button, note, reveal, row
from walkthrough.steps import Scene, Step, counted, listed

STATUSES = {
    "passed": ("right", "✓ passed"),
    "unwritten": ("not-yet", "○ not yet"),
    "missing": ("not-yet", "○ not found"),
    "provisional": ("not-yet", "≈ provisional"),
    "unchecked": ("not-yet", "– marked later"),
    "fault": ("not-yet", "? not checked"),
    "partial": ("wrong", "◐ partly"),
}


def file_box(part: str, path: str | Path | None) -> widgets.Text:
    box = widgets.Text(str(path or ""), description="File", placeholder=f"coursework/{part}/{part}.py")
    return box.add_class("dm-file")


def chosen(box: widgets.Text) -> Path | None:
    # Windows puts quotes round a path when it is copied.
    text = box.value.strip().strip("\"'")
    return Path(text).expanduser() if text else None


class RunMyCode(Panel, Generic[Scene]):
    """The lesson's stepper, with the student's functions taking the steps."""

    def __init__(
        self,
        part: str,
        path: str | Path | None,
        examiner: Callable[[Any, int], Examiner[Scene]],
        view: Callable[[Step[Scene]], str],
        options: Sequence[widgets.Widget] = (),
        jumps: Mapping[str, str] | None = None,
    ) -> None:
        self.part, self.examiner = part, examiner
        self.file = file_box(part, path)
        self.status = widgets.HTML().add_class("dm-status-line")
        self.stepper = Stepper(self.make, view, 1, options, jumps)
        self.player = widgets.VBox([self.stepper.controls, self.stepper.screen])
        reveal(self.player, False)
        start = button("Run my code", self.stepper.load, "play-circle", primary=True)
        parts = [row(start, self.file, self.stepper.settings), self.status, self.player]
        super().__init__("mine", f"to step through your own {part}.py", parts)

    def make(self, seed: int) -> list[Step[Scene]]:
        self.status.value = note("not-yet", "Running your code…")
        reveal(self.player, False)
        try:
            steps, notes = examine(self.part, chosen(self.file), seed, lambda work: self.examiner(work, seed))
        except (
            autograder.UserError,
            autograder.StudentError,
            autograder.Stopped,
            autograder.SandboxError,
        ) as error:
            self.status.value = note("wrong", "✗ Your file could not be run.", str(error))
            return []
        self.status.value = summary(steps) + "".join(note("not-yet", "Note:", text) for text in notes)
        reveal(self.player, True)
        return steps


def summary(steps: list[Step[Scene]]) -> str:
    findings = [finding for step in steps for finding in step.findings]
    if findings[-1].verdict == "wrong":
        heading = f"✗ Step {len(steps):,} leaves the rules, in {findings[-1].function}."
        return note("wrong", heading, "Step back to see what led to it. Then save a fix, and run it again.")
    if waiting := list(dict.fromkeys(each.function for each in findings if each.verdict == "not yet")):
        then = "The run waits there." if steps[-1].kind == "halt" else "The lesson takes those steps for you."
        return note(
            "not-yet",
            "○ Not yet.",
            f"Waiting for you to write {listed(waiting)}, or a function called from there. {then}",
        )
    extent = (
        f"the first {MOST_STEPS:,} steps"
        if len(steps) == MOST_STEPS
        else f"all {counted(len(steps), 'step')}"
    )
    return note(
        "right", f"✓ Your code kept to the rules in {extent}.", "Try another seed, then check your work."
    )


class CheckMyWork(Panel):
    """The public tests, by rubric item."""

    def __init__(self, part: str, path: str | Path | None = None) -> None:
        self.part, self.file, self.report = part, file_box(part, path), widgets.HTML()
        start = button("Check my work", self.check, "check", primary=True)
        about = f"to run the public tests, as `autograder check {part}` does"
        super().__init__("check", about, [row(start, self.file), self.report])

    def check(self) -> None:
        self.report.value = note("not-yet", "Running the public tests…")
        try:
            result = autograder.check(self.part, chosen(self.file))
        except autograder.UserError as error:
            self.report.value = note("wrong", "✗ Your work could not be checked.", str(error))
            return
        passed, tests = (sum(getattr(item, count) for item in result.items) for count in ("passed", "tests"))
        self.report.value = (
            note(
                "right" if tests and passed == tests else "not-yet",
                f"{passed} of {tests} public tests pass.",
                "Open a line to see more. Your mark comes from further tests of the same rules.",
            )
            + "".join(note("not-yet", "Note:", each.text) for each in result.notes)
            + "".join(map(item_line, result.items))
        )


def item_line(item: Any) -> str:
    tone, words = STATUSES.get(item.status, ("wrong", "✗ failed"))
    tests = f"{item.passed} of {counted(item.tests, 'test')}" if item.tests else ""
    lines = "".join(f"<p>{escape(line)}</p>" for line in (item.feedback, *item.details))
    failures = "" if tone == "not-yet" else "".join(map(failure_html, item.failures))
    return (
        f'<details class="dm-item"><summary><code>{escape(item.id)}</code>'
        f'<span class="dm-tag dm-{tone}">{words}</span><span>{tests}</span>'
        f"<span>worth {float(item.max):g}</span></summary>{lines}{failures}</details>"
    )


def failure_html(failure: Any) -> str:
    facts = {
        "call": failure.call,
        "typed": ", ".join(map(repr, failure.typed)),
        "looking at": failure.subject,
        "expected": failure.expected,
        "got": failure.got,
        f"line {failure.line}": failure.code,
        "hint": "\n".join(failure.hints),
    }
    rows = "".join(f"<span>{name}</span><pre>{escape(text)}</pre>" for name, text in facts.items() if text)
    heading = f"<b>{escape(failure.test)}</b> {escape(failure.message)}"
    return f'<div class="dm-note dm-wrong">{heading}<div class="dm-facts">{rows}</div></div>'
