"""A student's files, compiled one top-level statement at a time."""

import __future__

import ast
import contextlib
import copy
import marshal
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from types import CodeType
from typing import Any

from autograder.python.source import Source
from autograder.sandbox.child.loader import Statement
from autograder.sandbox.limits import Place

# A top-level statement: its module, and its number there. A line may hold several.
Where = tuple[str, int]

_SETUP = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)
_IMPORTS = (ast.Import, ast.ImportFrom)
_ASSIGNMENTS = (ast.Assign, ast.AnnAssign)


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
    nodes: dict[Where, ast.stmt] = field(default_factory=dict)
    # The file and line of what had to be taken from under `if __name__ == "__main__":`.
    guarded: tuple[tuple[str, int], ...] = ()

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

    def changed(self, changes: Mapping[Where, CodeType | bytes | None]) -> "Program":
        """With other code for some statements, or their result as a child packed it, or nothing."""
        statements = {
            name: [
                (number, "result" if isinstance(code, bytes) else kind, code)
                for number, kind, old in each
                if (code := changes.get((name, number), old))
            ]
            for name, each in self.statements.items()
        }
        return replace(self, statements=statements) if changes else self

    def with_forgiving_class(self, where: Where, node: ast.ClassDef) -> "Program":
        """A statement in the body of this class that raises stops only itself."""
        node = copy.copy(node)
        node.body = [ast.copy_location(ast.Try([each], [_ignore(each)], [], []), each) for each in node.body]
        with _compiling():
            return self.changed({where: compile_statement(node, self.sources[where[0]].file)})

    def restored(self, original: "Program", places: set[Where]) -> "Program":
        """With the statements at these places as they are in `original`."""
        now = {(name, each[0]): each for name, listed in self.statements.items() for each in listed}
        statements = {
            name: [
                each if (name, each[0]) in places else now[name, each[0]]
                for each in listed
                if (name, each[0]) in places or (name, each[0]) in now
            ]
            for name, listed in original.statements.items()
        }
        return replace(self, statements=statements)


def compile_program(
    name: str, main: Source, helpers: dict[str, Source], wanted: Iterable[str] = (), **settings: Any
) -> Program:
    """`wanted` are the names that tests will look for."""
    aliases = tuple(alias for alias, helper in helpers.items() if helper.file == main.file)
    sources = {module: helper for module, helper in helpers.items() if module not in aliases} | {name: main}
    statements: dict[str, list[Statement]] = {module: [] for module in sources}
    trees, nodes, guarded = {}, {}, []
    with _compiling():
        for module, source in sources.items():
            trees[module] = tree = ast.parse(source.code)
            guarded += [(source.file, line) for line in open_guards(tree, wanted if module == name else ())]
            for number, node in enumerate(tree.body):
                if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
                    nodes[module, number] = node
                    statements[module].append((number, _kind(node), compile_statement(node, source.file)))
    return Program(
        name, sources, statements, aliases=aliases, trees=trees, nodes=nodes, guarded=(*guarded,), **settings
    )


def compile_statement(node: ast.stmt, file: str, optimize: int = 0) -> CodeType:
    # Annotations are not evaluated, so a broken type alias costs no function.
    flags = __future__.annotations.compiler_flag
    code: CodeType = compile(ast.Module([node], []), file, "exec", flags, True, optimize)
    return code


@contextlib.contextmanager
def _compiling() -> Iterator[None]:
    """Python compiles text that is nested three times as deeply as a tree may be."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(4 * limit)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        sys.setrecursionlimit(limit)


def _ignore(near: ast.stmt) -> ast.ExceptHandler:
    return ast.copy_location(ast.ExceptHandler(None, None, [ast.copy_location(ast.Pass(), near)]), near)


def _kind(node: ast.stmt) -> str:
    if isinstance(node, ast.FunctionDef) and not node.decorator_list:
        defaults = [each for each in (*node.args.defaults, *node.args.kw_defaults) if each]
        if all(isinstance(each, ast.Constant | ast.Name) for each in defaults):
            return "def"
    literal = isinstance(node, _ASSIGNMENTS) and not any(type(each) is ast.Call for each in ast.walk(node))
    return "setup" if literal or isinstance(node, _SETUP) else "action"


def open_guards(tree: ast.Module, wanted: Iterable[str]) -> list[int]:
    """Drop each such block from `tree`, but for what the rest of the file or the tests need and lack.

    Gives the lines of what was kept.
    """
    guards = [node for node in tree.body if isinstance(node, ast.If) and _is_guard(node)]
    lacking: set[str] = set()
    if any(_bound(each) for guard in guards for each in guard.body):
        rest = [each for node in tree.body if node not in guards for each in ast.walk(node)]
        lacking = {*wanted, *(each.id for each in rest if isinstance(each, ast.Name))}
        lacking -= {name for each in rest for name in _bound(each)}
        lacking -= {each.id for each in rest if isinstance(each, ast.Name) and type(each.ctx) is ast.Store}
    lines = []
    for guard in guards:
        kept = [each for each in guard.body if _bound(each) & lacking]
        if any(isinstance(each, _DEFINITIONS) for each in kept):  # They may need the constants there too.
            kept = guard.body
        lines += [guard.lineno if kept is guard.body else each.lineno for each in kept[:1]]
        at = tree.body.index(guard)
        tree.body[at : at + 1] = kept
    return lines


def _is_guard(node: ast.If) -> bool:
    match node.test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]) | ast.Compare(
            ast.Constant("__main__"), [ast.Eq()], [ast.Name("__name__")]
        ):
            return not node.orelse
    return False


def _bound(node: ast.AST) -> set[str]:
    if isinstance(node, _IMPORTS):
        return {(alias.asname or alias.name).partition(".")[0] for alias in node.names}
    return {node.name} if isinstance(node, _DEFINITIONS) else set()
