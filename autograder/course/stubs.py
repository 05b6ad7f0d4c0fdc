"""Making a stub from the marked regions of a reference solution, so that the two cannot drift.

# BEGIN SOLUTION: what to do here     becomes a TODO and `raise NotImplementedError`
# END SOLUTION
# BEGIN HIDDEN                        leaves no trace: for helpers and imports
# END HIDDEN
# STUB: text                          a line that only the stub has
"""

import ast
import re
from pathlib import Path

from autograder.errors import UserError
from autograder.files import read_text

# This suffix ends the name of each earlier stub that is kept in solutions/.
BACKUP_SUFFIX = ".old-stub"
_MARKER = re.compile(r"(\s*)#\s*(BEGIN|END)\s+(SOLUTION|HIDDEN)\b:?\s*(.*)", re.IGNORECASE)
# After code, a marker would hide nothing, and the solution would go out.
_TRAILING = re.compile(r"#\s*(BEGIN|END) (SOLUTION|HIDDEN)\b")
_STUB_LINE = re.compile(r"(\s*)# STUB: ?(.*)")


def parse_source(path: Path) -> ast.Module:
    text = read_text(path)
    try:
        # Some mistakes, such as a stray `return`, show only when it is compiled.
        compile(text, path.name, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        line, cause = getattr(error, "lineno", None) or 1, error.args[0]
        raise UserError(f"{path}, line {line}: {cause}. Correct that syntax error.") from None
    return ast.parse(text)


def has_markers(solution: Path) -> bool:
    return solution.is_file() and without_markers(text := read_text(solution)) != text


def make_stub(reference: Path) -> str:
    lines: list[str] = []
    region, opened = "", 0
    for number, line in enumerate(read_text(reference).split("\n"), 1):
        marker = _MARKER.fullmatch(line)
        if not marker:
            if not region and _TRAILING.search(line):
                raise UserError(f"{reference}, line {number}: a marker needs a line of its own. Move it.")
            if not region:
                lines.append(_STUB_LINE.sub(r"\1\2", line).rstrip())
            continue
        indent, edge, kind, task = marker[1], marker[2].upper(), marker[3].upper(), marker[4]
        if edge == "END" and kind != region:
            raise UserError(f"{reference}, line {number}: END {kind} has no BEGIN {kind} above it. Add one.")
        if edge == "BEGIN" and region:
            break
        region, opened = (kind, number) if edge == "BEGIN" else ("", 0)
        if region == "SOLUTION":
            lines += [
                f"{indent}# TODO: {task or 'write your code here.'}",
                f"{indent}raise NotImplementedError",
            ]
    if region:
        raise UserError(f"{reference}, line {opened}: BEGIN {region} is never closed. Add # END {region}.")
    return re.sub(r"\n{4,}", "\n\n\n", "\n".join(lines)).rstrip() + "\n"


def without_markers(source: str) -> str:
    """Give the reference as a student might have handed it in."""
    lines = source.split("\n")
    return "\n".join(line for line in lines if not (_MARKER.fullmatch(line) or _STUB_LINE.fullmatch(line)))
