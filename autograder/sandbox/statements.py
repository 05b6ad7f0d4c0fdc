"""Compiling a file one top-level statement at a time, so that one that fails costs no other."""

import __future__

import ast
import contextlib
import copy
import sys
import warnings
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from types import CodeType
from typing import Any, Literal

from autograder.bridge.constants import NEXT_CELL, SHOW_FIGURES
from autograder.bridge.messages import Statement
from autograder.source.bindings import assigned_in, changed_names, defined_by
from autograder.source.definitions import DEFINITIONS, FUNCTIONS, put_on_line, runs_only_as_program
from autograder.source.file import Source

# A statement has this attribute if its value goes to `sys.displayhook`.
_SHOWN = "is_shown"
_UNEVALUATED_ANNOTATIONS = __future__.annotations.compiler_flag


def compile_statements(
    numbered: list[tuple[int, ast.stmt]], file: str, quick_imports: Collection[str] = ()
) -> list[Statement]:
    """`quick_imports` are the modules, besides the standard library, that take no time to import."""
    statements: list[Statement] = []
    flags = 0
    with deep_recursion():
        for position, (number, node) in enumerate(numbered):
            match node:
                case ast.Expr(ast.Constant()) if position and not hasattr(node, _SHOWN):
                    continue  # Compiled alone, it would become the docstring.
                case ast.ImportFrom("__future__", names) if any(
                    alias.name == "annotations" for alias in names
                ):
                    flags = _UNEVALUATED_ANNOTATIONS
            code = compile_statement(node, file, flags)
            statements.append(Statement(number, _kind(node, quick_imports), code, _fallback(node, file)))
    return statements


def compile_statement(
    node: ast.stmt, file: str, flags: int = _UNEVALUATED_ANNOTATIONS, optimize: int = 0
) -> CodeType:
    tree, mode = (
        (ast.Interactive([node]), "single") if hasattr(node, _SHOWN) else (ast.Module([node], []), "exec")
    )
    code: CodeType = compile(tree, file, mode, flags, True, optimize)
    return code


def show_value(last: ast.stmt, rows: list[str]) -> None:
    """Mark a cell's last statement to show its value, as Jupyter does unless it ends in a semicolon."""
    if isinstance(last, ast.Expr) and not ends_in_semicolon(last, rows):
        setattr(last, _SHOWN, True)


def ends_in_semicolon(statement: ast.stmt, rows: list[str]) -> bool:
    row = "".join(rows[(statement.end_lineno or 1) - 1 :][:1])
    return row.encode()[statement.end_col_offset :].lstrip().startswith(b";")


def call_of(name: str, line: int, *constants: int | float | str | bytes | None) -> ast.stmt:
    """Make a statement that calls one of the child's own built-in names."""
    call = ast.Expr(ast.Call(ast.Name(name, ast.Load()), list(map(ast.Constant, constants)), []))
    put_on_line(call, line)
    return call


@contextlib.contextmanager
def deep_recursion() -> Iterator[None]:
    """Raise the recursion limit, since Python compiles text nested three times as deeply as a tree may be."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(4 * limit)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        sys.setrecursionlimit(limit)


def _fallback(node: ast.stmt, file: str) -> CodeType | None:
    """Compile the version of a statement that is run if the original raises, or give None.

    With it, a bad annotation does not lose the function, a bad line in a class does not lose the methods, and
    a name that cannot be imported does not lose the names beside it.
    """
    if isinstance(node, ast.ClassDef):
        node = copy.copy(node)
        node.body = list(map(_ignoring_errors, node.body))
        return compile_statement(node, file)
    if isinstance(node, ast.ImportFrom) and len(node.names) > 1 and node.module != "__future__":
        singly = [
            ast.copy_location(ast.ImportFrom(node.module, [alias], node.level), node) for alias in node.names
        ]
        return compile(ast.Module(list(map(_ignoring_errors, singly)), []), file, "exec", dont_inherit=True)
    if isinstance(node, FUNCTIONS) and (
        node.returns or any(getattr(child, "annotation", None) for child in ast.iter_child_nodes(node.args))
    ):
        return compile_statement(node, file)
    return None


def _ignoring_errors(node: ast.stmt) -> ast.stmt:
    ignore = ast.copy_location(ast.ExceptHandler(None, None, [ast.copy_location(ast.Pass(), node)]), node)
    return ast.copy_location(ast.Try([node], [ignore], [], []), node)


def _kind(node: ast.stmt, quick_imports: Collection[str]) -> Literal["def", "setup", "action"]:
    """Say how much the statement may do when it runs. See `Statement.kind`."""
    match node:
        case ast.Import(names) | ast.ImportFrom(names=names):
            modules = (
                [node.module or ""] if isinstance(node, ast.ImportFrom) else [alias.name for alias in names]
            )
            slow = {
                module
                for module in modules
                if module not in quick_imports and module.partition(".")[0] not in sys.stdlib_module_names
            }
            return "action" if slow else "setup"
        case ast.FunctionDef(args=args) | ast.AsyncFunctionDef(args=args):
            defaults = [default for default in (*args.defaults, *args.kw_defaults) if default]
            if any(map(_calls, defaults)):
                return "action"
            return "setup" if node.decorator_list else "def"
        case ast.ClassDef(bases=bases, body=body):
            busy = any(map(_calls, bases)) or any(
                _kind(statement, quick_imports) == "action" for statement in body
            )
            return "action" if busy else "setup"
        case ast.Assign(targets) if any(isinstance(target, ast.Attribute) for target in targets):
            return "action"
        case ast.Assign() | ast.AnnAssign() | ast.Pass() | ast.Expr(ast.Constant()):
            return "action" if _calls(node) else "setup"
    return "action"


def _calls(node: ast.AST) -> bool:
    return any(type(inner) is ast.Call for inner in ast.walk(node))


def open_cell_guards(tree: ast.Module, wanted: Iterable[str]) -> None:
    """Unwrap each `if __name__ == "__main__":` block that sets a wanted name, since a notebook runs it."""
    guards = [node for node in tree.body if runs_only_as_program(node)]
    _unwrap(tree, {guard: guard.body for guard in guards if changed_names(guard).intersection(wanted)})


def open_guards(tree: ast.Module, wanted: Iterable[str]) -> list[int]:
    """Drop each `if __name__ == "__main__":` block from `tree`, and give the lines of what was kept.

    A block's statements are kept if they define what the tests or the rest of the file need and would
    otherwise lack.
    """
    guards = {node: node.body for node in tree.body if runs_only_as_program(node)}
    lacking: set[str] = set()
    if any(defined_by(statement) for guard in guards for statement in guard.body):
        rest = ast.Module([node for node in tree.body if node not in guards], [])
        nodes = list(ast.walk(rest))
        lacking = {*wanted, *(node.id for node in nodes if isinstance(node, ast.Name))}
        lacking -= {name for node in nodes for name in defined_by(node)} | set(assigned_in(rest))
    lines = []
    for guard in guards:
        kept = [statement for statement in guard.body if defined_by(statement) & lacking]
        # A function or class may need the block's constants too.
        if any(isinstance(statement, DEFINITIONS) for statement in kept):
            kept = guard.body
        if kept:
            lines.append(guard.lineno if kept is guard.body else kept[0].lineno)
        guards[guard] = kept
    _unwrap(tree, guards)
    return lines


def _unwrap(tree: ast.Module, kept: Mapping[Any, list[ast.stmt]]) -> None:
    tree.body = [statement for node in tree.body for statement in kept.get(node, [node])]


def mark_cells(tree: ast.Module, source: Source, plots: bool, tests: Container[int] = ()) -> None:
    """Insert the calls that tell the child where each cell begins and ends.

    `tests` are the lines of the test cells, which are blank in the source but count in the history. With
    `plots`, a cell's figures are shown and closed when the cell ends, as in Jupyter.
    """
    written, run = source.text.split("\n"), source.code.split("\n")
    starts = [line for line, _ in source.cells] or [1]
    statements = defaultdict(list)
    for node in tree.body:
        statements[max(bisect_right(starts, node.lineno) - 1, 0)].append(node)
    tree.body = [call_of(SHOW_FIGURES, 0, 0)] if plots else []
    for cell, (start, end) in enumerate(zip(starts, [*starts[1:], len(written) + 1], strict=True)):
        text, body = "\n".join(written[start - 1 : end - 1]), statements[cell]
        if text.strip() or start in tests:
            # The call goes on the line above, so that a program which is cut off at this cell still begins
            # it.
            tree.body.append(call_of(NEXT_CELL, start - 1, text))
        tree.body += body
        if body:
            show_value(body[-1], run)
        if body and plots:
            tree.body.append(call_of(SHOW_FIGURES, body[-1].lineno, body[-1].lineno))
    tree.body.append(call_of(NEXT_CELL, len(written), None))
