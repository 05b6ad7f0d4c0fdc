"""What `grade` says when it has finished."""

from collections import defaultdict
from pathlib import Path

from autograder.gradebook.record import Row
from autograder.gradebook.run import Move, Run, spread
from autograder.intake.submissions import RECEIPT
from autograder.marking.feedback.values import clip
from autograder.reports.terminal import Screen, paragraphs, this_screen
from autograder.reports.wording import NEEDS, mark
from autograder.words import count, some_of

_MOST_LISTED = 10
_MOST_SKIPPED_ALIKE = 20
_LONGEST_PATH = 300


def print_summary(run: Run) -> None:
    print(summary_text(run, this_screen()))


def summary_text(run: Run, screen: Screen) -> str:
    folder = Path(run.folder)
    moved = [f"{_who(move)}: {mark(move.before)} -> {mark(move.after)}" for move in run.moved]
    missing = [_who(row) for row in run.rows if not row.handed_in]
    blocks = [
        [*screen.wrap(_headline(run), tone="bold"), *screen.wrap(_spread(run))],
        _listed("Marks that moved", moved, screen),
        _listed("Waiting for a person (`autograder review` lists them)", _waiting(run.rows), screen),
        _listed("On the roster, with nothing handed in", missing, screen, _MOST_LISTED),
        _listed("Skipped", _skipped(run), screen),
        _listed(
            "Not in this input, so their earlier results are kept", list(run.absent), screen, _MOST_LISTED
        ),
        _listed("Warnings", list(run.warnings), screen),
        [
            f"Class report  {screen.paint(str(folder / 'report.html'))}",
            f"Marks         {screen.paint(str(folder / 'grades.csv'))}",
            f"Feedback      {screen.paint(str(folder / 'feedback'))}",
            screen.paint(f"Course: {run.course}", "quiet"),
            screen.paint(
                f"Layout: {run.layout}. Sandbox: {', '.join(run.sandboxes) or 'not used'}.", "quiet"
            ),
        ],
    ]
    return paragraphs(blocks)


def _headline(run: Run) -> str:
    unchanged = f"; {run.unchanged:,} unchanged" if run.unchanged else ""
    return f"{run.assignment}: graded {count(run.marked, 'submission')} in {run.seconds:.1f} s{unchanged}."


def _spread(run: Run) -> str:
    finals = [row.final for row in run.rows if row.final is not None]
    if not finals:
        return "Nobody has a mark yet."
    listed = ", ".join(f"{name} {mark(figure)}" for name, figure in spread(finals).items())
    label = " (provisional)" if any(row.provisional for row in run.rows) else ""
    if any(need.kind == "manual" for row in run.rows for need in row.needs):
        label = " (without the answers still to mark)"
    late = sum(bool(row.penalty) for row in run.rows)
    penalties = f" {count(late, 'student')} lost marks for lateness." if late else ""
    return f"Out of {mark(run.rows[0].max)}{label}: {listed}.{penalties}"


def _skipped(run: Run) -> list[str]:
    """List the skipped files briefly.

    A receipt for each student, or hundreds of files of one kind, would bury the files that matter.
    """
    by_reason = defaultdict(list)
    for path, reason in run.skipped:
        by_reason[reason].append(path)
    receipts = len(by_reason.pop(RECEIPT, []))
    lines = []
    for reason, paths in by_reason.items():
        lines += [f"{clip(path, _LONGEST_PATH)}: {reason}" for path in paths[:_MOST_SKIPPED_ALIKE]]
        if more := paths[_MOST_SKIPPED_ALIKE:]:
            lines.append(f"and {len(more):,} more: {reason}")
    return [*lines, f"{count(receipts, 'receipt')} from the LMS"] if receipts else lines


def _waiting(rows: tuple[Row, ...]) -> list[str]:
    return [
        f"{title}: {some_of(students)}"
        for kind, title in NEEDS.items()
        if (students := [row.student for row in rows if any(need.kind == kind for need in row.needs)])
    ]


def _who(move: Move | Row) -> str:
    return f"{move.student} ({move.name})" if move.name else move.student


def _listed(title: str, entries: list[str], screen: Screen, most: int | None = None) -> list[str]:
    lines = [f"  {screen.paint(entry)}" for entry in entries[:most]]
    if len(entries) > len(lines):
        lines.append(f"  and {len(entries) - len(lines):,} more")
    return [screen.paint(title, "bold"), *lines] if lines else []
