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
from autograder.source.imports import imported_modules
from autograder.source.rescue import rescued_tree
from autograder.source.written import is_only_outline, without_placeholders


class TestFile:
    def __init__(self, part: str, tests: Source, work: Work) -> None:
        helpers, main = work.helpers, work.main
        self.files = work.files
        self.given = tuple(filter(None, map(module_name, work.files)))
        self.source = tests
        self.module = f"test_{part}"
        self.part = part
        self.aliases = [name for name, helper in helpers.items() if main and helper.file == main.file]
        self._sources = {name: helper for name, helper in helpers.items() if name not in self.aliases}
        self._sources[self.module] = tests
        self._main = main
        self._tree = tests.tree
        self.defined = definitions(self._tree)

    def compile(self, own_code: bool) -> dict[str, CompiledModule]:
        """Compile the modules for a child.

        With `own_code` the module under test is the student's, and a failed `assert` shows its values.
        """
        sources = self._sources | ({self.part: self._main} if own_code and self._main else {})
        with warnings.catch_warnings(action="ignore"):
            return {
                name: CompiledModule(
                    source.file,
                    _statements(
                        source, own_code and name != self.part, "." in name or "__init__" in source.file
                    ),
                )
                for name, source in sources.items()
            }

    def redirections(self, contract: set[str]) -> dict[str, list[Statement]]:
        """Give statements to run at the end of helper modules, so that tests get the code under test.

        A student may keep a required class or function in a helper module. Tests that import it from there
        must still get the one under test.
        """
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
        """Give the names of the functions and methods that look like tests."""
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
        """Give the source's name for the test that a child calls `function`, or "" if there is none."""
        if function in self.defined:
            return function
        inherited = f".{function.rpartition('.')[2]}"
        return next((name for name in self.defined if name.endswith(inherited)), "")

    def description(self, name: str) -> str:
        node = self.defined.get(name)
        return " ".join((ast.get_docstring(node) or "").split()) if isinstance(node, FUNCTIONS) else ""

    def private_names(self, name: str, given: set[str]) -> list[str]:
        """Give the names that a test uses from the student's module, beyond those `given` to everyone."""
        student_names = set(definitions(self._main.tree)) if self._main else set()
        for node in ast.walk(self._tree):
            match node:
                case ast.ImportFrom(module, names) if module in (self.part, *self.aliases):
                    student_names |= {alias.name for alias in names}
                case ast.Attribute(ast.Name(module), attribute) if module in (self.part, *self.aliases):
                    student_names.add(attribute)
        node = self.defined[name]
        fixtures = [parameter.arg for parameter in node.args.args] if isinstance(node, FUNCTIONS) else []
        used = {reached.lstrip(".") for reached in CallGraph([self._tree]).reach([name, *fixtures])}
        here = {defined.rpartition(".")[2] for defined in self.defined}
        private = {dotted.rpartition(".")[2] for dotted in student_names} & used - given - here
        return sorted(word for word in private if not word.startswith("__"))


def has_own_code(tests: Source, stub: str, helpers: Collection[str]) -> bool:
    """Say whether the file has more than the stub's examples, imports and empty functions.

    Code with a syntax error counts, and so does importing a helper module, which may hold the tests.
    """
    if tests.code != tests.python:
        return True
    given = rescued_tree(stub)
    imported = set(imported_modules(tests.code)) - set(imported_modules(stub))
    if imported & set(helpers):
        return True
    examples = set(map(_without_prose, given.body))
    return any(not is_only_outline(node) and _without_prose(node) not in examples for node in tests.tree.body)


def _without_prose(statement: ast.stmt) -> str:
    """Give a form of the statement that stays the same when a test is renamed or its docstring reworded."""
    if not isinstance(statement, FUNCTIONS):
        return ast.dump(statement)
    return " ".join(map(ast.dump, [*statement.decorator_list, *without_placeholders(statement.body)]))


def _statements(source: Source, explain: bool, in_package: bool) -> list[Statement]:
    tree = parse(source.code)
    if explain:
        from _pytest.assertion.rewrite import rewrite_asserts

        with contextlib.suppress(RecursionError):
            rewrite_asserts(tree, source.code.encode())
    nodes = list(_separately(tree.body, in_package))
    if source.ipython:
        nodes.insert(0, call_of(START_IPYTHON, 1))
    return compile_statements([(first_line(node), node) for node in nodes], source.file)


def _separately(body: list[ast.stmt], in_package: bool) -> Iterator[ast.stmt]:
    """Split imports into one for each name, so that a missing name costs no other.

    Statements that would start a second test runner are left out.
    """
    for node in body:
        match node:
            case ast.ImportFrom(None, names) if not in_package:  # The student's folder was the package.
                yield from (
                    ast.copy_location(ast.Import([alias]), node) for alias in names if alias.name != "*"
                )
            case ast.ImportFrom(module, names, level):
                if not in_package:
                    level = 0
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
    """Correct the student's tests where they misspell names as the student's program does."""
    code = tests.code
    for slip in slips:
        code = re.sub(_mentions(slip, code, module), slip.word, code)
    if tests.python != tests.code:
        return structs.replace(tests, code=code)
    return structs.replace(tests, code=code, text=code, translated=None)


def _mentions(slip: Slip, code: str, module: str) -> str:
    """Make a pattern that matches the student's spelling wherever it means the misspelt name."""
    if "." in slip.name:
        # `card.value()` is the student's method and `rank.value` is not. So if the name is ever called, it
        # changes only where it is called or quoted.
        end = r"""(?=\s*\(|["'])""" if f".{slip.spelt}(" in code else r"\b"
        return rf"""(?:(?<=[."'])|(?<=def )){slip.spelt}{end}"""
    if slip.spelt == module and not re.search(rf"from {module} import .*(\*|\b{module}\b)", code):
        return rf"(?<=\.){slip.spelt}\b"
    return rf"(?<!from )\b{slip.spelt}\b"
