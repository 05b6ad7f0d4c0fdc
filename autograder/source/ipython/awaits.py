"""`await` outside any function, which IPython allows and a module does not."""

import ast
import re
from collections import defaultdict

from autograder.source.definitions import FUNCTIONS
from autograder.source.file import find_problem, parse
from autograder.source.outline import outline

_AWAITS = re.compile(r"\b(?:await|async\s+(?:for|with))\b")
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp)


def without_top_level_await(code: str) -> tuple[str, list[int]]:
    """Rewrite each top-level `await`, and give the code with the first line of each statement left out.

    A statement is left out if it uses `async for` or `async with`.
    """
    if not _AWAITS.search(code):
        return code, []
    rows, left_out = code.split("\n"), []
    for block in outline(code):
        span = slice(block.lines[0].start, block.lines[-1].stop)
        statement = "\n".join(rows[span])
        problem = not block.head.kind and not block.head.indent and find_problem(statement)
        if problem and re.search(r"outside (?:of an )?(?:async\w* )?function", problem.message):
            nodes = _outermost_awaits(parse(statement))
            if any(isinstance(node, ast.stmt) for node in nodes):
                left_out.append(span.start + 1)
                rows[span] = [""] * len(rows[span])
            else:
                rows[span] = _waited_for(rows[span], nodes)
    return "\n".join(rows), left_out


def _outermost_awaits(tree: ast.AST) -> list[ast.expr | ast.stmt]:
    found: list[ast.expr | ast.stmt] = []
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Await | ast.AsyncFor | ast.AsyncWith) or (
            isinstance(node, _COMPREHENSIONS) and any(clause.is_async for clause in node.generators)
        ):
            found.append(node)
        elif not isinstance(node, (*FUNCTIONS, ast.Lambda, ast.GeneratorExp)):
            pending += ast.iter_child_nodes(node)
    return found


def _waited_for(rows: list[str], nodes: list[ast.expr | ast.stmt]) -> list[str]:
    """Wrap each node in a generator expression, which may await anywhere, and pass that to an event loop."""
    edits = [(node.lineno, node.col_offset, b"__notebook__.wait(") for node in nodes]
    edits += [(node.end_lineno or 0, node.end_col_offset or 0, b" for __once in [0])") for node in nodes]
    by_line = defaultdict(list)
    for line, column, text in sorted(edits):
        by_line[line].append((column, text))
    return [_inserted(row, by_line[line]) for line, row in enumerate(rows, 1)]


def _inserted(row: str, edits: list[tuple[int, bytes]]) -> str:
    """Insert each text at its column. Columns count bytes."""
    data, pieces, done = row.encode(), [], 0
    for column, text in edits:
        pieces += [data[done:column], text]
        done = column
    return b"".join([*pieces, data[done:]]).decode()
