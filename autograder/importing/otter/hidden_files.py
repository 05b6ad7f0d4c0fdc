"""Pointing a test at its `autograder_files`.

otter puts them in the current folder. Here they are in `hidden/`, which the student's code cannot read.
"""

import ast
import copy
import re
from collections.abc import Sequence

from autograder.source.file import parse


def with_hidden_paths(statements: list[ast.stmt], files: Sequence[str]) -> list[ast.stmt]:
    changed = _InHiddenFolder(files).visit(ast.Module(copy.deepcopy(statements), []))
    if ast.dump(changed) == ast.dump(ast.Module(statements, [])):
        return statements
    return [*parse("import pathlib").body, *changed.body]


class _InHiddenFolder(ast.NodeTransformer):
    def __init__(self, files: Sequence[str]) -> None:
        self._files = [file.removeprefix("./").rstrip("/") for file in files]

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        path = node.value.removeprefix("./") if isinstance(node.value, str) else ""
        is_hidden = any(path == file or path.startswith(f"{file}/") for file in self._files)
        # A folder's bare name may as well be a word that the test compares.
        if not (is_hidden and re.search(r"[./]", path)):
            return node
        return ast.parse(f"str(pathlib.Path(__file__).parent / {path!r})", mode="eval").body
