"""What a module defines: its functions, classes and methods, their parameters, and its main guard."""

import ast
from typing import TypeGuard

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
# A main guard begins with this, in source that need not compile.
MAIN_GUARD = "if __name__"
Function = ast.FunctionDef | ast.AsyncFunctionDef


def definitions(tree: ast.Module) -> dict[str, ast.stmt]:
    """Give the top-level functions and classes, and each `Class.method`. A name's last definition wins."""
    found: dict[str, ast.stmt] = {}
    for node in tree.body:
        if isinstance(node, DEFINITIONS):
            found[node.name] = node
        if isinstance(node, ast.ClassDef):
            found |= {
                f"{node.name}.{statement.name}": statement
                for statement in node.body
                if isinstance(statement, FUNCTIONS)
            }
    return found


def named_statements(tree: ast.Module) -> dict[str, ast.stmt]:
    """Give all that an item can own: functions, classes, methods and top-level variables."""
    found: dict[str, ast.stmt] = {}
    for node in tree.body:
        match node:
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                found[name] = node
    return found | definitions(tree)


def functions_in(tree: ast.Module) -> dict[str, Function]:
    """Give the module's `definitions` without the classes themselves."""
    return {name: node for name, node in definitions(tree).items() if isinstance(node, FUNCTIONS)}


def listed_parameters(definition: ast.stmt) -> list[str]:
    """Give a definition's parameters and defaults, without annotations."""
    assert isinstance(definition, FUNCTIONS)
    args = definition.args
    positional = [*args.posonlyargs, *args.args]
    defaults = [None] * (len(positional) - len(args.defaults)) + args.defaults

    def spell(arg: ast.arg, default: ast.expr | None) -> str:
        return f"{arg.arg}={ast.unparse(default)}" if default else arg.arg

    return [
        *map(spell, positional, defaults),
        *([f"*{args.vararg.arg}"] if args.vararg else []),
        *map(spell, args.kwonlyargs, args.kw_defaults),
        *([f"**{args.kwarg.arg}"] if args.kwarg else []),
    ]


def is_main_guard(node: ast.AST) -> bool:
    """Say whether it is an `if` that depends on `__name__`, however that is spelt out."""
    return isinstance(node, ast.If) and any(
        getattr(inner, "id", "") == "__name__" for inner in ast.walk(node.test)
    )


def runs_only_as_program(node: ast.AST) -> TypeGuard[ast.If]:
    """Say whether it is a main guard in the usual form, which surely does nothing on import."""
    usual = ("__name__ == '__main__'", "'__main__' == __name__")
    return (
        isinstance(node, ast.If)
        and is_main_guard(node)
        and not node.orelse
        and ast.unparse(node.test) in usual
    )


def lines_of(node: ast.stmt | ast.expr) -> range:
    """Give the node's line numbers, leaving out a definition's decorators."""
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def first_line(statement: ast.stmt) -> int:
    """Give the statement's first line, counting a definition's decorators."""
    return min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))


def put_on_line(tree: ast.AST, line: int) -> None:
    """Put the grader's own code on one line.

    It gets no columns, so a replay can tell it from the student's.
    """
    for node in ast.walk(tree):
        vars(node).update(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)


def last_word(node: ast.AST | None) -> str:
    """Give a name, or the last part of an attribute such as `random.shuffle`."""
    return str(getattr(node, "id", getattr(node, "attr", "")))


def is_fixture(decorator: ast.expr) -> bool:
    return last_word(getattr(decorator, "func", decorator)) == "fixture"


def heading(statement: ast.stmt) -> str:
    """Give the statement as text, or only the first line if it is a block."""
    return ast.unparse(statement).partition("\n")[0]
