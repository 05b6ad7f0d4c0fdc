"""Translating the comments by which otter hides a solution into solution regions."""

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from autograder.importing.otter.blocks import NotUnderstood
from autograder.source.file import find_problem, parse
from autograder.source.lines import logical_lines
from autograder.source.notebook import Cell
from autograder.words import same_start

_EDGE = re.compile(r"#+ *(BEGIN|END) +(SOLUTION|PROMPT|IGNORE|PLUGIN)( NO PROMPT)?\s*$")
_SOLUTION_LINE = re.compile(r"(?P<code>.*?)\s*# ?SOLUTION(?P<rest>.*)")
_IGNORED_LINE = re.compile(r"# ?IGNORE\s*$")
SEED_LINE = re.compile(r"# ?SEED\s*$")
# otter would hand out the line that this ends, which nobody means.
_NEAR_MISS = re.compile(r"\S.*#\s*solution\W*$", re.IGNORECASE)


class MasterLine(NamedTuple):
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
    return any(map(SEED_LINE.search, cell.source.split("\n")))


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


def _rows(cell: Cell) -> Iterator[MasterLine]:
    block = ""
    lines = without_ignored(cell)
    whole_statements = _rows_of_long_solutions(lines)
    for at, line in enumerate(lines):
        if edge := _EDGE.search(line):
            if block != ("" if edge[1] == "BEGIN" else edge[2]):
                raise NotUnderstood(
                    cell, f"# {edge[1]} {edge[2]} is out of place. Pair each BEGIN with an END."
                )
            block = edge[2] if edge[1] == "BEGIN" else ""
            if block == "SOLUTION" and not edge[3]:
                yield MasterLine(None, f"{_shared_indent([line])}...")
        elif SEED_LINE.search(line):
            # The assignment's own seed takes its place, for the reference as for students.
            continue
        elif block == "SOLUTION":
            yield MasterLine(_row_of(line).solved, None)
        elif block == "PROMPT":
            yield MasterLine(None, _row_of(line).given)
        else:
            yield whole_statements.get(at) or _row_of(line)
    if block:
        raise NotUnderstood(cell, f"# BEGIN {block} is never closed. Add # END {block}.")


def _rows_of_long_solutions(lines: list[str]) -> dict[int, MasterLine]:
    """Hide all of a statement that has `# SOLUTION` on one of its lines, where otter hides only that line."""
    found = {}
    for statement in logical_lines("\n".join(lines)):
        rows = [_row_of(line) for line in lines[statement.start : statement.stop]]
        marked = [row for row in rows if row.solved != row.given]
        if marked and len(rows) > 1:
            prompt = _prompt_for(rows[0].solved or "") if any(row.given for row in marked) else None
            for at, row in enumerate(rows, statement.start):
                found[at] = MasterLine(row.solved, prompt if at == statement.start else None)
    return found


def _row_of(line: str) -> MasterLine:
    if found := _SOLUTION_LINE.fullmatch(line):
        code = found["code"]
        if found["rest"].strip() == "NO PROMPT":
            return MasterLine(code, None)
        return MasterLine(code, _prompt_for(code) if code.strip() else f"{_shared_indent([line])}...")
    if _NEAR_MISS.search(line) and not line.lstrip().startswith("#"):
        code = line.rpartition("#")[0].rstrip()
        return MasterLine(code, _prompt_for(code))
    return MasterLine(line, line)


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
