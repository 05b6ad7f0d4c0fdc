"""Results as plain text with a little colour. It imports nothing heavy, since `check` must start fast."""

import os
import shutil
import sys
import textwrap
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from autograder.marking.results import Failure, ItemResult, Result, first_to_fix
from autograder.reports.difference import DiffLine, compare
from autograder.reports.text import count, one_line, printable, visible
from autograder.reports.wording import (
    STATUSES,
    code,
    compared,
    examples,
    fix_first,
    lead,
    note_text,
    place,
    typed,
)

_CODES = {"good": "32", "warn": "33", "bad": "31", "quiet": "2", "bold": "1"}
_LABEL_WIDTH = 12
_MOST_OWN_FAILURES = 5


@dataclass(frozen=True)
class Screen:
    """What the reader's terminal can show. All text goes through `paint` or `wrap`, which make it safe."""

    colour: bool = False
    encoding: str = "utf-8"
    width: int = 100

    def safe(self, text: str) -> str:
        return printable(text).encode(self.encoding, "backslashreplace").decode(self.encoding)

    def paint(self, text: str, tone: str = "") -> str:
        text = self.safe(one_line(text))
        return f"\x1b[{_CODES[tone]}m{text}\x1b[0m" if self.colour and tone and text else text

    def wrap(self, text: str, indent: int = 0, tone: str = "") -> list[str]:
        lines = []
        for paragraph in self.safe(text).split("\n"):
            lines += textwrap.wrap(
                paragraph, max(self.width - indent, 30), break_long_words=False, break_on_hyphens=False
            )
        return [" " * indent + self.paint(line, tone) for line in lines]


def this_screen() -> Screen:
    # The old Windows console prints colour codes as they are; Windows Terminal sets WT_SESSION.
    able = os.environ.get("TERM") != "dumb" and (os.name != "nt" or "WT_SESSION" in os.environ)
    colour = able and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return Screen(
        colour, sys.stdout.encoding or "utf-8", min(shutil.get_terminal_size((100, 24)).columns, 110) - 1
    )


def all_pass(result: Result) -> bool:
    return all(item.status in ("passed", "provisional", "unchecked") for item in result.items)


def print_check(result: Result) -> int:
    """Returns the exit code."""
    print(check_text(result, this_screen()))
    return 0 if all_pass(result) else 1


def check_text(result: Result, screen: Screen) -> str:
    """A table of the public tests, then the first thing to fix."""
    blocks = [_part_table(result, part, screen) for part in dict.fromkeys(item.part for item in result.items)]
    first = first_to_fix(result.items)
    notes = [note_text(note) for note in result.notes if not (first and note.text in first.feedback)]
    blocks.append([line for note in notes for line in _labelled("Note", note, screen, 8)])
    blocks.append(_own_tests(result, screen))
    for item in result.items:
        if item.status == "fault":
            blocks.append(screen.wrap(f"{item.id}: {item.feedback}", tone="warn"))
    if first:
        blocks.append(
            [
                screen.paint(f"Fix this first: {lead(result, first)}", "bold"),
                *item_lines(first, screen, brief=True),
            ]
        )
    blocks.append([*screen.wrap(verdict(result)), screen.paint(f"Sandbox: {result.sandbox}", "quiet")])
    return "\n\n".join("\n".join(block) for block in blocks if block)


def pack_text(result: Result, path: str, files: Iterable[str], missing: Iterable[str], screen: Screen) -> str:
    warnings = [f"{file} was not found, so it is not in the zip." for file in missing]
    warnings += [note_text(note) for note in result.notes]
    if not all_pass(result):
        warnings.append(f"{verdict(result)} Run `autograder check {result.assignment}` to see what to fix.")
    if failed := sum(not test.passed for test in result.own_tests):
        warnings.append(f"Your own tests that fail: {failed} of {len(result.own_tests)}.")
    blocks = [
        [screen.paint(f"Packed {path}", "bold"), *(f"  {screen.paint(file)}" for file in files)],
        [line for warning in warnings for line in screen.wrap(warning, tone="warn")]
        or ["All public tests pass."],
        ["Hand in the zip as it is. If you change your work, pack again."],
    ]
    return "\n\n".join("\n".join(block) for block in blocks)


def verdict(result: Result) -> str:
    tested = [item for item in result.items if item.status not in ("provisional", "unchecked")]
    if all_pass(result):
        return "All public tests pass. Marks come from further, hidden tests, so try the edge cases too."
    passed = sum(item.status == "passed" for item in tested)
    return f"Items that pass their public tests: {passed} of {len(tested)}."


def item_lines(item: ItemResult, screen: Screen, brief: bool = False) -> list[str]:
    shown, named = (list(item.failures[:1]), []) if brief else examples(item)
    lines = screen.wrap(item.feedback, 2)
    for failure in shown:
        lines += ["", *_failure(failure, item, screen)]
    for detail in (*(f"Also failed: {test}" for test in named), *item.details):
        lines += _labelled("-", detail, screen, 4)
    return lines


def _part_table(result: Result, part: str, screen: Screen) -> list[str]:
    files = [each.file for each in result.listings if each.part == part and each.role == "main"]
    items = [item for item in result.items if item.part == part]
    ids = max(len(item.id) for item in items)
    words = max(len(STATUSES[item.status][0]) for item in items)
    lines = [f"{screen.paint(part, 'bold')}  {screen.paint(', '.join(files), 'quiet')}".rstrip()]
    for item in items:
        word, tone = STATUSES[item.status]
        tests = f"{item.passed}/{item.tests}" if item.tests else ""
        cells = [screen.paint(item.id.ljust(ids)), tests.rjust(5), screen.paint(word.ljust(words), tone)]
        lines.append("  ".join(["", *cells, screen.paint(fix_first(item), "quiet")]).rstrip())
    return lines


def _own_tests(result: Result, screen: Screen) -> list[str]:
    if not result.own_tests:
        return []
    failed = [test for test in result.own_tests if not test.passed]
    total, several = len(result.own_tests), len({test.part for test in result.own_tests}) > 1
    lines = [f"{screen.paint('Your own tests', 'bold')}  {total - len(failed)} of {total} pass"]
    for test in failed[:_MOST_OWN_FAILURES]:
        lines += [
            f"  {screen.paint('failed', 'bad')}  {screen.paint(test.name)}{f' ({test.part})' * several}",
            *screen.wrap(test.message.partition("\n")[0], 10),
        ]
    if more := failed[_MOST_OWN_FAILURES:]:
        lines.append(f"  and {count(len(more), 'more failed test')}")
    return lines


def _failure(failure: Failure, item: ItemResult, screen: Screen) -> list[str]:
    lines = _labelled("Test", failure.test, screen)
    lines += _beside("Call", [screen.paint(line) for line in failure.call.split("\n") if line], screen)
    lines += _labelled("Typed", typed(failure), screen)
    if failure.message not in item.feedback:
        lines += _labelled("Problem", failure.message, screen)
    if failure.expected or failure.got:
        dot = "·" if screen.safe("·") == "·" else "_"
        wanted, came = (screen.safe(visible(each)) for each in (failure.expected, failure.got))
        expected, got = compare(wanted or came, came, dot)
        lines += _labelled("Compared", compared(failure), screen)
        lines += _beside("Expected", _marked(expected, "good", screen) if failure.expected else [], screen)
        lines += _beside("Got", _marked(got, "bad", screen) if failure.got else ["nothing"], screen)
    if failure.line:
        row = [screen.paint(code(failure), "bold")] if failure.code else []
        lines += _beside("Where", [screen.paint(place(failure)), *row], screen)
    return lines + [line for hint in failure.hints for line in _labelled("Hint", hint, screen)]


def _marked(side: list[DiffLine], tone: str, screen: Screen) -> list[str]:
    """Each line, and carets under what differs, so that the difference does not rest on colour."""
    lines = []
    for line in side:
        lines.append("".join(screen.paint(text, tone if changed else "") for text, changed in line))
        carets = "".join(("^" if changed else " ") * _columns(text) for text, changed in line)
        # Under a line that is all different, or that the terminal folds, carets would point at nothing.
        if set(carets) == {"^", " "} and len(carets) <= screen.width - _LABEL_WIDTH:
            lines.append(screen.paint(carets.rstrip(), tone))
    return lines


def _columns(text: str) -> int:
    letters = [letter for letter in text if not unicodedata.combining(letter)]
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in letters)


def _labelled(label: str, text: str, screen: Screen, width: int = _LABEL_WIDTH) -> list[str]:
    return _beside(label, [line[width:] for line in screen.wrap(text, width)], screen, width)


def _beside(label: str, lines: list[str], screen: Screen, width: int = _LABEL_WIDTH) -> list[str]:
    margin = screen.paint(f"  {label}".ljust(width), "quiet")
    return [(" " * width if index else margin) + line for index, line in enumerate(lines)]
