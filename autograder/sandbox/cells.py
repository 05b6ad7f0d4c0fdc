"""The statements by which a child tells where a notebook's cells begin and end."""

import ast
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container

from autograder.python.source import Source
from autograder.sandbox.child import cells, figures
from autograder.sandbox.statements import call_of, show_value


def mark_cells(tree: ast.Module, source: Source, plots: bool, tests: Container[int] = ()) -> None:
    """`tests` are the lines of the test cells, which are blank in the source but count in the history.

    If it `plots`, a cell's figures are shown and closed when the cell ends, as in Jupyter.
    """
    written, run = source.text.split("\n"), source.code.split("\n")
    starts = [line for line, _ in source.cells] or [1]
    statements = defaultdict(list)
    for node in tree.body:
        statements[max(bisect_right(starts, node.lineno) - 1, 0)].append(node)
    tree.body = [call_of(figures.SHOWN, 0, 0)] if plots else []
    for cell, (start, end) in enumerate(zip(starts, [*starts[1:], len(written) + 1], strict=True)):
        text, body = "\n".join(written[start - 1 : end - 1]), statements[cell]
        if text.strip() or start in tests:
            # On the line above, so that a program which is cut off at this cell has still begun it.
            tree.body.append(call_of(cells.NEXT_CELL, start - 1, text))
        tree.body += body
        if body:
            show_value(body[-1], run)
        if body and plots:
            tree.body.append(call_of(figures.SHOWN, body[-1].lineno, body[-1].lineno))
    tree.body.append(call_of(cells.NEXT_CELL, len(written), None))
