"""A student's files, compiled one top-level statement at a time."""

import __future__

import ast
import marshal
import warnings
from dataclasses import dataclass, field, replace
from types import CodeType
from typing import Any

from autograder.intake.records import Source
from autograder.sandbox.inside.loader import Statement
from autograder.sandbox.stops import Place

_MAIN_GUARD = ("__name__ == '__main__'", "'__main__' == __name__")
_ACTIONS = (ast.For, ast.While, ast.If, ast.Try, ast.With, ast.Assert, ast.Raise, ast.Match)


@dataclass(frozen=True)
class Program:
    main: str
    # Both by module name.
    sources: dict[str, Source]
    statements: dict[str, list[Statement]]
    # CPU time for one top-level statement, which no item pays for.
    load_seconds: float = 2
    # The special methods that the stub defines, which tests may use on the student's objects.
    operators: frozenset[str] = frozenset()
    # Compiled statements, the names that they replace, and whether the student's __init__ runs first.
    stand_ins: tuple[list[CodeType], list[str], bool] | None = None
    # Other names under which the student's files import the main module.
    aliases: tuple[str, ...] = ()
    trees: dict[str, ast.Module] = field(default_factory=dict)

    def place(self, where: Any) -> Place:
        """The line that a child names, if it is really one of the student's."""
        for source in self.sources.values():
            lines = source.text.split("\n")
            match where:
                case (source.file, int(line)) if 0 < line <= len(lines):
                    return Place(source.file, line, lines[line - 1].strip()[:200])
        return Place()

    def packed(self) -> bytes:
        """What a child needs in order to load it."""
        modules = {name: (self.sources[name].file, each) for name, each in self.statements.items()}
        return marshal.dumps(([self.main, *self.aliases], modules, self.stand_ins, self.load_seconds))

    def without(self, skipped: set[tuple[str, int]]) -> "Program":
        """With no statement that starts at one of these (module, line) places."""
        kept = {
            name: [each for each in statements if (name, each[0]) not in skipped]
            for name, statements in self.statements.items()
        }
        return replace(self, statements=kept) if skipped else self


def compile_program(name: str, main: Source, helpers: dict[str, Source], **settings: Any) -> Program:
    aliases = tuple(alias for alias, helper in helpers.items() if helper.file == main.file)
    sources = {module: helper for module, helper in helpers.items() if module not in aliases} | {name: main}
    with warnings.catch_warnings(action="ignore"):
        trees = {module: ast.parse(source.code) for module, source in sources.items()}
        statements = {
            module: [
                (node.lineno, _kind(node), compile_statement(node, sources[module].file))
                for node in tree.body
                if not _does_nothing(node)
            ]
            for module, tree in trees.items()
        }
    return Program(name, sources, statements, aliases=aliases, trees=trees, **settings)


def compile_statement(node: ast.stmt, file: str, optimize: int = 0) -> CodeType:
    # Annotations are not evaluated, so a broken type alias costs no function.
    flags = __future__.annotations.compiler_flag
    code: CodeType = compile(ast.Module([node], []), file, "exec", flags, True, optimize)
    return code


def _kind(node: ast.stmt) -> str:
    if isinstance(node, ast.FunctionDef) and not node.decorator_list:
        defaults = [each for each in (*node.args.defaults, *node.args.kw_defaults) if each]
        if all(isinstance(each, ast.Constant | ast.Name) for each in defaults):
            return "def"
    return "call" if isinstance(node, ast.Expr) else "action" if isinstance(node, _ACTIONS) else "setup"


def _does_nothing(node: ast.stmt) -> bool:
    if isinstance(node, ast.If):
        simple = isinstance(node.test, ast.Compare) and isinstance(node.test.left, ast.Name | ast.Constant)
        return simple and not node.orelse and ast.unparse(node.test) in _MAIN_GUARD
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
