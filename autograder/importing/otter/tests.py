"""Translating one of otter's test cells into code that raises if the answer is wrong."""

import ast
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from autograder.importing.otter.blocks import NAMES_TEST_CONFIG, NotUnderstood, is_nearly
from autograder.importing.otter.outputs import with_expected_output
from autograder.importing.otter.prompts import SEED_LINE, without_ignored
from autograder.importing.otter.settings import TestConfig, config_of_test
from autograder.source.bindings import assigned_in
from autograder.source.definitions import DEFINITIONS
from autograder.source.file import find_problem, parse
from autograder.source.notebook import Cell

_CONFIG = re.compile(
    r"""\A(?:#[^\n]*\s+)*+[^\n#]*["'] *# *BEGIN *TEST *CONFIG[^\n]*\n"""
    r"(.*?)^[^\n#]*# *END *TEST *CONFIG[^\n]*",
    re.IGNORECASE | re.DOTALL | re.MULTILINE,
)
_SAYS_HIDDEN = re.compile(r"#.*\bhidden\b.*", re.IGNORECASE)


class OtterTest(NamedTuple):
    statements: list[ast.stmt]
    hidden: bool
    config: TestConfig


def read_test(cell: Cell, ok_format: bool) -> OtterTest:
    if cell.kind != "code":
        raise NotUnderstood(cell, f"it is a {cell.kind} cell among tests. Move it out of # BEGIN TESTS.")
    lines = [line for line in without_ignored(cell) if not SEED_LINE.search(line)]
    text = "\n".join(lines).strip()
    # Wherever such a comment stands by itself, the author meant to hide the test.
    hidden = bool(_SAYS_HIDDEN.match(text)) or any(
        is_nearly(line, "HIDDEN") or is_nearly(line, "HIDDEN TEST") for line in lines if line.startswith("#")
    )
    config = TestConfig()
    if found := _CONFIG.match(text):
        config, text = config_of_test(found[1], cell), text[found.end() :]
    if NAMES_TEST_CONFIG.search(text):
        raise NotUnderstood(
            cell, "its TEST CONFIG is not closed, or is not a string at the top. Correct that."
        )
    if problem := find_problem(text):
        raise NotUnderstood(cell, f"this test is not plain Python: {problem.message}. Correct it.")
    if not (statements := parse(text).body):
        raise NotUnderstood(cell, "this test is empty, so everybody would pass it. Delete it.")
    statements = with_expected_output(statements, cell) if ok_format else _body_of_function(statements, cell)
    return OtterTest(statements, hidden if config.hidden is None else config.hidden, config)


def _body_of_function(statements: list[ast.stmt], cell: Cell) -> list[ast.stmt]:
    """otter passes such a function the student's variables by name, which its body can read for itself."""
    match statements:
        case [ast.FunctionDef() as function] | [ast.FunctionDef() as function, ast.Expr(ast.Call())]:
            wants_all = any(parameter.arg == "env" for parameter in function.args.args)
            # A last line that is a number would be taken for the mark.
            ending = [ast.Pass()] if isinstance(function.body[-1], ast.Expr) else []
            return [*parse("env = globals()" if wants_all else "").body, *function.body, *ending]
    raise NotUnderstood(cell, "with `ok_format: false`, a test is one function and a call of it. Correct it.")


def code_of(statements: list[ast.stmt], name: str) -> str:
    """Give a test's code. As under otter, a variable that it sets never replaces one of the student's."""
    code = "\n".join(ast.unparse(ast.fix_missing_locations(statement)) for statement in statements)
    own = _set_by(statements)
    returns = any(isinstance(node, ast.Return) for node in ast.walk(ast.Module(statements, [])))
    if not (own or returns) or "*" in own:
        return code
    call = f"{name}({', '.join(sorted(own & _read_before_set(list(_in_order(statements)))))})"
    return f"def {call}:\n{textwrap.indent(code, '    ')}\n\n\n{call}"


def _set_by(statements: list[ast.stmt]) -> set[str]:
    """A library's own name is left out, since it means the same to the student."""
    names = set()
    for statement in statements:
        if isinstance(statement, DEFINITIONS):
            names.add(statement.name)
        elif isinstance(statement, ast.ImportFrom):
            names |= {alias.asname or alias.name for alias in statement.names}
        elif isinstance(statement, ast.Import):
            names |= {alias.asname for alias in statement.names if alias.asname}
        else:
            loops = [node for node in ast.walk(statement) if isinstance(node, ast.comprehension)]
            # A comprehension's variable is its own.
            inner = Counter(name for loop in loops for name in assigned_in(loop.target))
            names |= set(Counter(assigned_in(statement)) - inner)
    return names


def _read_before_set(statements: list[ast.stmt]) -> set[str]:
    """Give the names that start with the student's value, as in `table = table.dropna()`."""
    found = set()
    for at, statement in enumerate(statements):
        names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
        read = {name.id for name in names if isinstance(name.ctx, ast.Load)}
        if isinstance(statement, ast.AugAssign):
            read |= {name.id for name in names}
        elif not isinstance(statement, ast.Assign | ast.AnnAssign):
            # A definition reads what it has set itself.
            read -= _set_by([statement])
        read -= set(assigned_in(statement)) - _set_by([statement])
        found |= read - _set_by(statements[:at])
    return found


def _in_order(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Take each block apart into simple statements that read and set the same names in the same order."""
    for statement in statements:
        match statement:
            case ast.For(target=target, iter=values):
                yield ast.Assign([target], values)
            case ast.With(items=items):
                for item in items:
                    yield ast.Assign(list(filter(None, [item.optional_vars])), item.context_expr)
            case ast.If(test=test) | ast.While(test=test):
                yield ast.Expr(test)
            case _:
                yield statement
                continue
        yield from _in_order([*statement.body, *getattr(statement, "orelse", [])])
