"""A student's test file: compiled for a child, and read for all that feedback may say about it."""

import ast
import contextlib
import re
import warnings
from collections.abc import Collection, Iterator
from functools import cached_property

from msgspec import structs

from autograder.bridge.constants import START_IPYTHON
from autograder.bridge.messages import CompiledModule, Statement
from autograder.course.given import module_name
from autograder.intake.records import Work
from autograder.marking.contract import Slip
from autograder.sandbox.statements import call_of, compile_statements
from autograder.source.calls import CallGraph
from autograder.source.definitions import FUNCTIONS, definitions, first_line, is_fixture
from autograder.source.file import Source, parse


class TestFile:
    def __init__(self, part: str, tests: Source, work: Work) -> None:
        helpers, main = work.helpers, work.main
        self.files, self.given = work.files, tuple(filter(None, map(module_name, work.files)))
        self.source, self.module, self.part = tests, f"test_{part}", part
        self.aliases = [name for name, each in helpers.items() if main and each.file == main.file]
        self._sources = {name: each for name, each in helpers.items() if name not in self.aliases}
        self._sources[self.module] = tests
        self._main = main
        self._tree = tests.tree
        self.defined = definitions(self._tree)

    def compile(self, own_code: bool) -> dict[str, CompiledModule]:
        """With `own_code` the module under test is the student's, and a failed `assert` tells its values."""
        sources = self._sources | ({self.part: self._main} if own_code and self._main else {})
        with warnings.catch_warnings(action="ignore"):
            return {
                name: CompiledModule(
                    each.file,
                    _statements(each, own_code and name != self.part, "." in name or "__init__" in each.file),
                )
                for name, each in sources.items()
            }

    def redirections(self, contract: set[str]) -> dict[str, list[Statement]]:
        """Where the student keeps a required class or function in a helper module, tests that import it
        from there must get the one under test. These statements, run at the end of that module, see to it."""
        if not self._main:
            return {}
        moved = contract - definitions(self._main.tree).keys()
        return {
            module: [
                Statement(0, "def", compile(f"from {self.part} import {name}", "", "exec"))
                for name in sorted(moved & definitions(source.tree).keys())
            ]
            for module, source in self._sources.items()
            if moved and module in self._main.code and source is not self.source
        }

    def written(self) -> list[str]:
        """The functions and methods that look like tests."""
        return [
            name
            for name, node in self.defined.items()
            if isinstance(node, FUNCTIONS)
            and node.name.startswith("test")
            and not any(map(is_fixture, node.decorator_list))
        ]

    def mentioning(self, names: frozenset[str]) -> set[str]:
        return {name for name, words in self._words.items() if words & names}

    @cached_property
    def _words(self) -> dict[str, set[str]]:
        rows = self.source.code.split("\n")
        return {
            name: set(re.findall(r"\w+", " ".join(rows[node.lineno : node.end_lineno])))
            for name, node in self.defined.items()
        }

    def name_of(self, function: str) -> str:
        """What the source calls the test that a child calls `function`; "" if it has no such name."""
        if function in self.defined:
            return function
        inherited = f".{function.rpartition('.')[2]}"
        return next((name for name in self.defined if name.endswith(inherited)), "")

    def description(self, name: str) -> str:
        node = self.defined.get(name)
        return " ".join((ast.get_docstring(node) or "").split()) if isinstance(node, FUNCTIONS) else ""

    def private_names(self, name: str, given: set[str]) -> list[str]:
        """What a test uses of the student's module, beyond the names that everyone is `given`."""
        theirs = set(definitions(self._main.tree)) if self._main else set()
        for node in ast.walk(self._tree):
            match node:
                case ast.ImportFrom(module, names) if module in (self.part, *self.aliases):
                    theirs |= {each.name for each in names}
                case ast.Attribute(ast.Name(module), attribute) if module in (self.part, *self.aliases):
                    theirs.add(attribute)
        node = self.defined[name]
        fixtures = [each.arg for each in node.args.args] if isinstance(node, FUNCTIONS) else []
        used = {each.lstrip(".") for each in CallGraph([self._tree]).reach([name, *fixtures])}
        here = {each.rpartition(".")[2] for each in self.defined}
        private = {each.rpartition(".")[2] for each in theirs} & used - given - here
        return sorted(each for each in private if not each.startswith("__"))


def _statements(source: Source, explain: bool, in_package: bool) -> list[Statement]:
    tree = parse(source.code)
    if explain:
        from _pytest.assertion.rewrite import rewrite_asserts

        with contextlib.suppress(RecursionError):
            rewrite_asserts(tree, source.code.encode())
    nodes = [call_of(START_IPYTHON, 1)] * source.ipython + list(_separately(tree.body, in_package))
    return compile_statements([(first_line(node), node) for node in nodes], source.file)


def _separately(body: list[ast.stmt], in_package: bool) -> Iterator[ast.stmt]:
    """Each name is imported by itself, so that a missing one costs no other. No second runner is started."""
    for node in body:
        match node:
            case ast.ImportFrom(None, names) if not in_package:  # The student's folder was the package.
                yield from (ast.copy_location(ast.Import([each]), node) for each in names if each.name != "*")
            case ast.ImportFrom(module, names, level):
                level *= in_package
                yield from (ast.copy_location(ast.ImportFrom(module, [name], level), node) for name in names)
            case ast.Import(names):
                yield from (ast.copy_location(ast.Import([name]), node) for name in names)
            case ast.Expr() | ast.Assign() | ast.Raise() if any(map(_starts_runner, ast.walk(node))):
                pass
            case _:
                yield node


def _starts_runner(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Attribute(ast.Name("pytest" | "unittest"), "main")):
            return True
    return False


def respelt_tests(tests: Source, slips: Collection[Slip], module: str) -> Source:
    """A student's own tests, which spell names as their program does."""
    code = tests.code
    for slip in slips:
        code = re.sub(_mentions(slip, code, module), slip.word, code)
    if tests.python != tests.code:
        return structs.replace(tests, code=code)
    return structs.replace(tests, code=code, text=code, translated=None)


def _mentions(slip: Slip, code: str, module: str) -> str:
    """A pattern for the student's spelling, where it means that name."""
    if "." in slip.name:
        # `card.value()` is theirs and `rank.value` is not, so what is ever called changes only there.
        end = r"""(?=\s*\(|["'])""" if f".{slip.spelt}(" in code else r"\b"
        return rf"""(?:(?<=[."'])|(?<=def )){slip.spelt}{end}"""
    if slip.spelt == module and not re.search(rf"from {module} import .*(\*|\b{module}\b)", code):
        return rf"(?<=\.){slip.spelt}\b"
    return rf"(?<!from )\b{slip.spelt}\b"
