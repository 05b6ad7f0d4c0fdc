"""The one answer to "is this written?".

All of it rests on `is_placeholder`. Code is blank if it has nothing else, and has a gap if any part of it is
blank. A function is written if it differs from the stub's and does something. `Stub` tells what has become of
each `raise NotImplementedError` that a stub came with.
"""

import ast
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple, TypeGuard

from autograder.source.definitions import DEFINITIONS, FUNCTIONS, Function, heading, last_word
from autograder.source.file import find_problem, parse
from autograder.source.returns import can_end

_EXITS = ("exit", "quit", "_exit")
_MOST_IN_A_BLOCK = 100
_BLANK = (None, 0, 1, "")


def is_placeholder(statement: ast.AST) -> bool:
    """Say whether it stands in place of work: a docstring, `pass`, `...` or `raise NotImplementedError`."""
    match statement:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.Raise(ast.Name("NotImplementedError") | ast.Call(ast.Name("NotImplementedError"))):
            return True
    return False


@lru_cache(maxsize=256)
def is_placeholder_line(code: str) -> bool:
    """Say whether one logical line, of a file that need not compile, is a placeholder."""
    short = code.startswith(('"', 'r"', 'R"', "pass", "...", "raise")) and not find_problem(code)
    return short and is_blank(parse(code).body)


def without_placeholders(body: Iterable[ast.stmt]) -> list[ast.stmt]:
    return [statement for statement in body if not is_placeholder(statement)]


def is_blank(body: Iterable[ast.stmt]) -> bool:
    return all(map(is_placeholder, body))


def has_a_gap(statement: ast.stmt) -> bool:
    """Say whether a statement of a stub leaves anything for the student to fill in."""
    if isinstance(statement, ast.AnnAssign):
        return not statement.value
    return any(
        is_blank(node.body) if isinstance(node, FUNCTIONS) else _is_raise(node)
        for node in ast.walk(statement)
    )


def is_unfinished(node: ast.AST) -> TypeGuard[Function]:
    """Say whether it is a function that still ends as the stub's does, or that had a syntax error."""
    last = node.body[-1] if isinstance(node, FUNCTIONS) else None
    return isinstance(last, ast.Raise) and (
        _is_raise(last) or ast.unparse(last).startswith("raise SyntaxError('line ")
    )


def is_idle(statement: ast.AST) -> bool:
    """Say whether it is a placeholder, or a `return` that gives nothing."""
    match statement:
        case ast.Return(None | ast.Constant(None)):
            return True
    return is_placeholder(statement)


def differs_from(statement: ast.stmt, given: ast.stmt | None) -> bool:
    """Say whether a statement has other code than the stub's. A class's methods do not count."""

    def code_of(node: ast.stmt) -> list[str]:
        methods = FUNCTIONS if isinstance(node, ast.ClassDef) else ()
        body = without_placeholders(getattr(node, "body", [node]))
        return [ast.dump(inner) for inner in body if not isinstance(inner, methods)]

    return given is None or code_of(statement) != code_of(given)


def is_written(function: Function, given: ast.stmt | None, values_count: bool = True) -> bool:
    """Say whether it holds work of the student's. `given` is the stub's definition of that name.

    Unless `values_count`, it is no work to have changed only a number or a text in the stub's code.
    """
    if not values_count and isinstance(given, FUNCTIONS) and _shape(function) == _shape(given):
        return False
    return differs_from(function, given) and not does_nothing(function)


def _shape(function: Function) -> list[str]:
    return [
        type(node).__name__ + last_word(node)
        for statement in function.body
        if not is_idle(statement)
        for node in ast.walk(statement)
    ]


def does_nothing(function: Function) -> bool:
    """Say whether the function at most prints fixed text, and returns a constant or an unchanged argument.

    For a function without parameters, returning a number or text of its own may be all that is asked.
    """
    parameters = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    nodes = [node for statement in _reached(function.body) for node in ast.walk(statement)]
    names = [node for node in nodes if isinstance(node, ast.Name)]
    assigned = {name.id for name in names if not isinstance(name.ctx, ast.Load)}
    uses_input = any(name.id in parameters or name.id not in {*assigned, "print", "set"} for name in names)
    has_answer = not parameters and any(
        isinstance(node, ast.Constant) and node.value not in _BLANK for node in nodes
    )
    for node in nodes:
        match node:
            case ast.Call(ast.Name("print" | "set"), arguments) if all(map(_is_literal, arguments)):
                pass
            case ast.Return(ast.Name(name)) if name in parameters - assigned:
                pass
            case ast.Return(value) if value:
                if has_answer or (uses_input and not _is_literal(value)):
                    return False
            case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
                return False
            case ast.Call() | ast.Global() | ast.Yield() | ast.YieldFrom() | ast.Assert() | ast.Raise():
                return False
            case ast.AugAssign(ast.Name(name)) if name in parameters:
                return False
    chooses = any(isinstance(node, ast.If | ast.For | ast.While | ast.Match | ast.Try) for node in nodes)
    return not (chooses and uses_input and any(isinstance(node, ast.Return | ast.Call) for node in nodes))


class Placeholder(NamedTuple):
    line: int
    # The scope is a name such as "area" or "Stack.push", or is empty at the top level.
    scope: str
    # The state says where the placeholder stands in relation to the student's code. It is "untouched" if
    # there is no such code beside it.
    state: Literal["untouched", "above", "below"]


class _Body(NamedTuple):
    scope: str
    # This counts the `if`s, `except`s and `case`s that the body is under.
    conditions: int
    body: list[ast.stmt]


class Stub:
    """The placeholders of a stub. A `raise` with other wording or in another place is deliberate."""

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
        """Find the stub's placeholders that remain, except those that the student's code may always get past.

        `cells` are the first lines of a notebook's cells.
        """
        for scope, conditions, body in _blocks(tree):
            for node in list(filter(_is_raise, body))[:_MOST_IN_A_BLOCK]:
                if (scope, conditions, _heading(node)) not in self._raises:
                    continue
                cell = bisect_right(cells, node.lineno)
                code = [
                    statement
                    for statement in body
                    if (statement is node or not is_placeholder(statement))
                    and bisect_right(cells, statement.lineno) == cell
                ]
                before, after = code[: code.index(node)], code[code.index(node) + 1 :]
                if not all(can_end([earlier]) and not _is_exit(earlier) for earlier in before):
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
    if isinstance(node, ast.If | ast.ExceptHandler | ast.match_case):
        conditions += 1
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        inner = getattr(node, field, [])
        # A loop's `else` is reached only if the loop finds nothing.
        depth = conditions + 1 if field == "orelse" and not isinstance(node, ast.If) else conditions
        if inner and isinstance(inner[0], ast.stmt):
            yield _Body(scope, depth, inner)
        for child in inner:
            yield from _blocks(child, scope, depth)


def _heading(node: ast.stmt) -> str:
    """Give the part of a given statement that stays the same when a gap inside it is filled."""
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


def _reached(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        if not is_placeholder(statement):
            yield statement
        if isinstance(statement, ast.Return | ast.Raise):
            return


def _is_literal(node: ast.expr) -> bool:
    return ast.unparse(node) == "set()" or not any(isinstance(inner, ast.Name) for inner in ast.walk(node))


def is_only_outline(statement: ast.stmt) -> bool:
    """Say whether it has nothing but signatures, imports and placeholders."""
    if isinstance(statement, DEFINITIONS):
        return all(map(is_only_outline, statement.body))
    return is_placeholder(statement) or isinstance(statement, ast.Import | ast.ImportFrom)
