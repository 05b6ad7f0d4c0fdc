"""The variables that some source sets at its top level. It need not compile."""

import ast
import re

from autograder.source.file import find_problem, parse
from autograder.source.outline import outline
from autograder.source.tokens import TOKEN

_FIRST_NAME = re.compile(r"(\w+)\s*=(?!=)")


def assignments(code: str) -> dict[str, list[str]]:
    """By name, the statements that set it, without comments and with one space between tokens."""
    found: dict[str, list[str]] = {}
    rows = code.split("\n")
    for block in outline(code):
        if block.head.kind or block.scope.prefix or block.head.code.startswith("if __name__"):
            continue
        for line in block.lines:
            if line.kind:
                break
            if "=" in line.code:
                written = "\n".join(rows[line.start : line.stop]).strip()
                spelt = " ".join(each[0] for each in TOKEN.finditer(written) if each["comment"] is None)
                for name in _names_set(written):
                    found.setdefault(name, []).append(spelt)
    return found


def _names_set(line: str) -> list[str]:
    if find_problem(line):
        return [first[1]] if (first := _FIRST_NAME.match(line)) else []
    targets: list[ast.expr] = []
    for node in ast.walk(parse(line)):
        if isinstance(node, ast.Assign):
            targets += node.targets
        elif isinstance(node, ast.AnnAssign | ast.AugAssign):
            targets.append(node.target)
    names = (each for target in targets for each in ast.walk(target) if isinstance(each, ast.Name))
    return list(dict.fromkeys(each.id for each in names if isinstance(each.ctx, ast.Store)))
