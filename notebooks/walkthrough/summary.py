"""The words above a run's steps. They lead with the same item as `check` does."""

import re
from typing import Any

from walkthrough.run import Run
from walkthrough.stepper import note
from walkthrough.steps import counted, listed
from walkthrough.verdict import Verdict

# The engine writes code between backticks.
CODE = re.compile(r"`([^`]+)`")


def summary(run: Run) -> str:
    verdict = run.verdict
    notes = [lead(run)]
    if run.blamed and not verdict.is_first(run.blamed):
        why = "Its public tests pass, but they do not try everything. Look at it, and at what it calls."
        notes.append(("wrong", f"✗ Step {len(run.steps):,} leaves the rules, in {run.blamed}.", why))
    told = verdict.first.feedback if needs_example(run) else ""
    notes += [
        ("wrong", "✗ Fix:", with_line(mistake)) for mistake in verdict.mistakes if mistake.text not in told
    ]
    faults = [item for item in verdict.result.items if item.status == "fault"]
    notes += [("not-yet", f"○ {item.id}:", item.feedback) for item in faults]
    (tone, heading, text), *others = list(filter(None, notes)) or [all_is_well(run)]
    drawn = [
        note(tone, heading, f"{text} {files_checked(verdict)}".strip()),
        *(note(*each) for each in others),
    ]
    return CODE.sub(r"<code>\1</code>", "".join(drawn))


def needs_example(run: Run) -> bool:
    """Whether there is something to fix first that no step shows."""
    verdict = run.verdict
    shown = run.blamed and verdict.is_first(run.blamed)
    return bool(verdict.first and not verdict.to_write and not shown)


def lead(run: Run) -> tuple[str, str, str] | None:
    """A tone, a heading and some more words, about the first thing to fix if there is one."""
    verdict = run.verdict
    if not verdict.first:
        return None
    heading = f"✗ Fix this first: {verdict.first.id}."
    if needs_example(run):
        return "wrong", heading, "Here is what the public tests found."
    if run.blamed and verdict.is_first(run.blamed):
        return "wrong", heading, f"Step {len(run.steps):,} leaves the rules, in {run.blamed}."
    passed = [item.id for item in verdict.result.items if item.status == "passed" and item.owns]
    so_far = f"Public tests pass for {listed(passed)}." if passed else ""
    return "not-yet", f"○ Write {verdict.to_write} next.", so_far


def all_is_well(run: Run) -> tuple[str, str, str]:
    unsure = [function for function, item in run.verdict.owners.items() if item.status != "passed"]
    caveat = f"Neither can judge {listed(unsure)}. " if unsure else ""
    steps = counted(len(run.steps), "step")
    heading = f"✓ All public tests pass, and your code kept to the rules in {steps}."
    return "right", heading, f"{caveat}Marks come from further, hidden tests, so try another seed too."


def files_checked(verdict: Verdict) -> str:
    checked = [f"Checked {listing.file}." for listing in verdict.result.listings if listing.role == "main"]
    return " ".join([*checked, *(with_line(remark) for remark in verdict.result.notes if not remark.mistake)])


def with_line(remark: Any) -> str:
    if remark.line and f"line {remark.line}" not in remark.text:
        return f"Line {remark.line}: {remark.text}"
    return str(remark.text)
