"""Translating the comments by which otter hides a solution into solution regions."""

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from autograder.importing.otter.blocks import NotUnderstood
from autograder.source.file import find_problem, parse
from autograder.source.notebook import Cell
from autograder.words import same_start

_EDGE = re.compile(r"#+ *(BEGIN|END) +(SOLUTION|PROMPT|IGNORE|PLUGIN)( NO PROMPT)?\s*$")
_SOLUTION_LINE = re.compile(r"(.*?)\s*# ?SOLUTION(.*)")
_SEED_LINE, _IGNORED_LINE = re.compile(r"# ?SEED\s*$"), re.compile(r"# ?IGNORE\s*$")
# otter would hand out the line that this ends, which nobody means.
_NEAR_MISS = re.compile(r"\S.*#\s*solution\W*$", re.IGNORECASE)


class Row(NamedTuple):
    """One line of a cell, as the reference and as students have it. Either may be without it."""

    solved: str | None
    given: str | None


def without_ignored(cell: Cell) -> list[str]:
    lines, is_ignoring = [], False
    for line in cell.source.split("\n"):
        edge = _EDGE.search(line)
        if edge and edge[2] == "PLUGIN":
            raise NotUnderstood(cell, "otter's plugins are not supported. Remove # BEGIN PLUGIN.")
        if edge and edge[2] == "IGNORE":
            if is_ignoring == (edge[1] == "BEGIN"):
                raise NotUnderstood(cell, f"# {edge[1]} IGNORE has no partner. Add it.")
            is_ignoring = not is_ignoring
        elif not (is_ignoring or _IGNORED_LINE.search(line)):
            lines.append(line)
    if is_ignoring:
        raise NotUnderstood(cell, "# BEGIN IGNORE is never closed. Add # END IGNORE.")
    return lines


def has_seed_line(cell: Cell) -> bool:
    return any(map(_SEED_LINE.search, cell.source.split("\n")))


def with_regions(cell: Cell) -> str:
    """Give a code cell with our markers in place of otter's."""
    lines: list[str] = []
    for is_shared, run in groupby(_rows(cell), key=lambda row: row.solved == row.given):
        rows = list(run)
        solved = [row.solved for row in rows if row.solved is not None]
        given = [row.given for row in rows if row.given is not None]
        lines += solved if is_shared else region(solved, given)
    return "\n".join(lines)


def region(solved: list[str], given: list[str]) -> list[str]:
    """Give the lines of a solution region, for which students get the `given` lines."""
    indent = _shared_indent([*solved, *given])
    prompt = [f"{indent}### STUDENTS GET: {line.removeprefix(indent)}".rstrip() for line in given or [""]]
    return [f"{indent}### BEGIN SOLUTION", *prompt, *solved, f"{indent}### END SOLUTION"]


def _rows(cell: Cell) -> Iterator[Row]:
    block = ""
    for line in without_ignored(cell):
        if edge := _EDGE.search(line):
            if block != ("" if edge[1] == "BEGIN" else edge[2]):
                raise NotUnderstood(
                    cell, f"# {edge[1]} {edge[2]} is out of place. Pair each BEGIN with an END."
                )
            block = edge[2] if edge[1] == "BEGIN" else ""
            if block == "SOLUTION" and not edge[3]:
                yield Row(None, f"{_shared_indent([line])}...")
        elif _SEED_LINE.search(line):
            # The assignment's own seed takes its place, for the reference as for students.
            continue
        elif block == "SOLUTION":
            yield Row(_row_of(line).solved, None)
        elif block == "PROMPT":
            yield Row(None, _row_of(line).given)
        else:
            yield _row_of(line)
    if block:
        raise NotUnderstood(cell, f"# BEGIN {block} is never closed. Add # END {block}.")


def _row_of(line: str) -> Row:
    if found := _SOLUTION_LINE.fullmatch(line):
        code = found[1]
        if found[2].strip() == "NO PROMPT":
            return Row(code, None)
        return Row(code, _prompt_for(code) if code.strip() else f"{_shared_indent([line])}...")
    if _NEAR_MISS.search(line) and not line.lstrip().startswith("#"):
        code = line.rpartition("#")[0].rstrip()
        return Row(code, _prompt_for(code))
    return Row(line, line)


def _prompt_for(code: str) -> str:
    """Keep the left side of an assignment, and nothing of any other line."""
    for sign in re.finditer(r"=(?!=)", code):
        start = f"{code[: sign.end()].lstrip()} 0"
        if not find_problem(start):
            match parse(start).body:
                case [ast.Assign() | ast.AnnAssign()]:
                    return f"{code[: sign.end()]} ..."
    return f"{_shared_indent([code])}..."


def _shared_indent(lines: Iterable[str]) -> str:
    indents = [line.removesuffix(line.lstrip()) for line in lines if line.strip()]
    return indents[0][: same_start(*indents)] if indents else ""
