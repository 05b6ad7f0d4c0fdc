"""What `import` says when it has finished."""

from collections.abc import Sequence
from pathlib import Path

from autograder.importing.command import ImportOutcome
from autograder.marking.results import show_mark
from autograder.reports.terminal import Screen, paragraphs
from autograder.reports.text import command_line, one_line
from autograder.words import all_of, count

_WHAT_PLAIN_MEANS = (
    'To set judge = "plain" where it is needed, import again with --allow-plain. Those tests then run in one '
    "process with the student's code, as under nbgrader and otter, so a student who sets out to cheat can "
    "read them and forge a pass. Until then, they mark nobody."
)


def summary_text(results: Sequence[ImportOutcome], root: Path, screen: Screen) -> str:
    """The table comes last, so that it is on the screen however much stands above it."""
    blocks = [_details(result, screen) for result in results]
    if any(map(_waits_for_plain, results)):
        blocks.append(screen.wrap(_WHAT_PLAIN_MEANS))
    written = [result for result in results if not result.refused]
    first = next((result for result in written if not _to_decide(result)), written[0])
    release = command_line("release", first.name, "--out", "handout", "--course", root)
    blocks.append([screen.paint(f"Imported {count(len(written), 'assignment')} to {root}", "bold")])
    return paragraphs([*blocks, _table(results, screen), [screen.paint(f"To hand one out: {release}")]])


def _waits_for_plain(result: ImportOutcome) -> bool:
    return bool(result.need_plain) and result.judge != "plain"


def _to_decide(result: ImportOutcome) -> int:
    return len(result.decisions) + 1 if _waits_for_plain(result) else len(result.decisions)


def _details(result: ImportOutcome, screen: Screen) -> list[str]:
    texts = [result.refused] if result.refused else list(result.decisions)
    if result.need_plain:
        tests = all_of([test.removeprefix(f"{result.name}.") for test in result.need_plain])
        state = "need" if _waits_for_plain(result) else "are marked under"
        texts.insert(0, f'These tests {state} judge = "plain": {tests}.')
    lines = []
    for text in texts:
        first, *rest = screen.wrap(text, indent=4)
        lines += [f"  - {first.lstrip()}", *rest]
    return [screen.paint(one_line(result.name), "bold"), *lines] if lines else []


def _table(results: Sequence[ImportOutcome], screen: Screen) -> list[str]:
    rows = [("assignment", "marks", "by hand", "")]
    for result in results:
        marks = ("", "") if result.refused else (show_mark(result.marks), show_mark(result.by_hand))
        rows.append((one_line(result.name), *marks, _state(result)))
    width = max(len(row[0]) for row in rows)
    return [
        screen.paint(f"{name:<{width}}  {marks:>6}  {by_hand:>7}  {state}".rstrip())
        for name, marks, by_hand, state in rows
    ]


def _state(result: ImportOutcome) -> str:
    if result.refused:
        return "not imported"
    plain = ["needs --allow-plain"] if _waits_for_plain(result) else []
    others = [f"{count(len(result.decisions), 'thing')} to decide"] if result.decisions else []
    return ", ".join([*plain, *others]) or "ready"
