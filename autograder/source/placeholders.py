"""What has become of each `raise NotImplementedError` that a stub came with."""

import ast
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from autograder.source.definitions import DEFINITIONS, heading, is_placeholder
from autograder.source.effects import can_end

_EXITS = ("exit", "quit", "_exit")
_MOST_IN_A_BLOCK = 100


class Placeholder(NamedTuple):
    line: int
    # "area" or "Stack.push". Empty at the top level.
    scope: str
    # Where it stands in relation to the student's code. "untouched" if there is none beside it.
    state: Literal["untouched", "above", "below"]


class _Body(NamedTuple):
    scope: str
    # How many `if`s, `except`s and `case`s it is under.
    conditions: int
    body: list[ast.stmt]


class Stub:
    """A raise in other words or in another place than the stub's is deliberate."""

    def __init__(self, tree: ast.Module) -> None:
        blocks = list(_blocks(tree))
        self._given = {(block.scope, _heading(node)) for block in blocks for node in block.body}
        self._raises = {
            (block.scope, conditions, _heading(node))
            for block in blocks
            for node in filter(_is_raise, block.body)
            for conditions in range(block.conditions + 1)
        }

    def placeholders(self, tree: ast.Module, cells: Sequence[int] = ()) -> Iterator[Placeholder]:
        """Not those that the student's code may always get past. `cells` are a notebook's first lines."""
        for scope, conditions, body in _blocks(tree):
            for node in list(filter(_is_raise, body))[:_MOST_IN_A_BLOCK]:
                if (scope, conditions, _heading(node)) not in self._raises:
                    continue
                cell = bisect_right(cells, node.lineno)
                code = [
                    each
                    for each in body
                    if (each is node or not is_placeholder(each)) and bisect_right(cells, each.lineno) == cell
                ]
                before, after = code[: code.index(node)], code[code.index(node) + 1 :]
                if not all(can_end([each]) and not _is_exit(each) for each in before):
                    continue
                if after and self._is_theirs(after[0], scope, bool(cells)):
                    yield Placeholder(node.lineno, scope, "above")
                elif not (before and self._is_theirs(before[-1], scope, bool(cells))):
                    yield Placeholder(node.lineno, scope, "untouched")
                elif not _may_leave(before[-1]):
                    yield Placeholder(node.lineno, scope, "below")

    def _is_theirs(self, node: ast.stmt, scope: str, in_a_cell: bool) -> bool:
        # In a file, a helper or an import may stand anywhere without being the answer to what is beside it.
        aside = not (scope or in_a_cell) and isinstance(node, (*DEFINITIONS, ast.Import, ast.ImportFrom))
        return not aside and (scope, _heading(node)) not in self._given


def _blocks(node: ast.AST, scope: str = "", conditions: int = 0) -> Iterator[_Body]:
    if isinstance(node, DEFINITIONS):
        scope, conditions = f"{scope}.{node.name}".lstrip("."), 0
    conditions += isinstance(node, ast.If | ast.ExceptHandler | ast.match_case)
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        inner = getattr(node, field, [])
        # A loop's `else` is reached only if the loop finds nothing.
        depth = conditions + (field == "orelse" and not isinstance(node, ast.If))
        if inner and isinstance(inner[0], ast.stmt):
            yield _Body(scope, depth, inner)
        for each in inner:
            yield from _blocks(each, scope, depth)


def _heading(node: ast.stmt) -> str:
    """What stays of a given statement when a gap inside it is filled."""
    return f"def {node.name}" if isinstance(node, DEFINITIONS) else heading(node)


def _is_raise(node: ast.AST) -> bool:
    return isinstance(node, ast.Raise) and is_placeholder(node)


def _is_exit(node: ast.AST) -> bool:
    match node:
        case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(_, name))):
            return name in _EXITS
    return isinstance(node, ast.Continue | ast.Break)


def _may_leave(node: ast.AST) -> bool:
    if isinstance(node, ast.Return) or (isinstance(node, ast.Expr) and _is_exit(node)):
        return True
    return not isinstance(node, DEFINITIONS) and any(map(_may_leave, ast.iter_child_nodes(node)))
