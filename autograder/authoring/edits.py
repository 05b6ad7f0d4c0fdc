"""Made-up submissions: a correct solution with one item's functions replaced."""

import ast
from collections.abc import Iterator

from autograder.course.rubric import Item
from autograder.source.definitions import FUNCTIONS, named_statements

FIRST_ARGUMENT = "its first argument"
CONSTANTS = ("None", "True", "False", "0", "1", "''", "[]", "{}", "set()", FIRST_ARGUMENT)


def answering(source: str, item: Item, constant: str) -> str:
    """Make each of the item's functions do nothing but return `constant`."""
    tree = ast.parse(source)
    for name, node in _owned(tree, item):
        if isinstance(node, FUNCTIONS):
            arguments = [argument.arg for argument in (*node.args.posonlyargs, *node.args.args)]
            first = next((argument for argument in arguments if argument not in ("self", "cls")), "None")
            value = first if constant == FIRST_ARGUMENT else constant
            node.body = ast.parse("pass" if name.endswith(".__init__") else f"return {value}").body
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            node.value = ast.parse("None" if constant == FIRST_ARGUMENT else constant, mode="eval").body
    return ast.unparse(tree)


def unwritten(source: str, item: Item, stub: str) -> str:
    """Put the item back as the stub has it."""
    tree, given = ast.parse(source), named_statements(ast.parse(stub))
    own = {
        node: given.get(name, ast.Pass())
        for name, node in named_statements(tree).items()
        if name in item.owns
    }
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
    scopes: list[ast.Module | ast.ClassDef] = [tree, *classes]
    for scope in scopes:
        scope.body = [own.get(node, node) for node in scope.body]
    return ast.unparse(tree)


def broken(source: str, item: Item) -> str:
    """Make the item's functions raise an exception.

    An `__init__` first sets its attributes, since no stand-in knows them.
    """
    tree = ast.parse(source)
    for name, node in _owned(tree, item):
        if isinstance(node, FUNCTIONS):
            kept = node.body if name.endswith(".__init__") else []
            node.body = [*kept, *ast.parse("raise RuntimeError").body]
    return ast.unparse(tree)


def _owned(tree: ast.Module, item: Item) -> Iterator[tuple[str, ast.stmt]]:
    for name, node in named_statements(tree).items():
        if item.covers(name):
            yield name, node
