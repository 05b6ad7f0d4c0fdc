"""Noticing which hidden tests use a data file from `solutions/`, so that feedback can keep its contents back.

Searching feedback for the file's text would miss all that is worked out from it. So Python's audit hook
reports each file that is opened while the tests are imported or run. What an import or a cache keeps is
then followed by its name to the tests that use it.
"""

import ast
import contextlib
import functools
import os
import sys
import traceback
from collections.abc import Callable, Collection, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from autograder.course.given import digest
from autograder.course.part import Part
from autograder.files import read_text, readable_files_under
from autograder.source.bindings import bound_by, changed_names, local_names
from autograder.source.calls import CallGraph
from autograder.source.definitions import DEFINITIONS, FUNCTIONS, Function, last_word
from autograder.source.rescue import rescued_tree

_OPENING = ("open", "sqlite3.connect")
# Through these, pytest gives values to tests that do not name them.
_IMPLICIT = ("pytestmark", "pytest_generate_tests", "setUpModule", "setup_module", "setup_function")
_SETTING_UP = ("setUp", "setUpClass", "setup_method", "setup_class")
# An audit hook cannot be removed, so there is only one. It tells the last of these of each path.
_listeners: list[Callable[[str], None] | None] = [None]


@functools.cache
def _install_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _OPENING and (listener := _listeners[-1]) and not isinstance(arguments[0], int):
            with _heard_by(None):  # The files that the listener opens are not the test's.
                listener(os.fsdecode(arguments[0]))

    sys.addaudithook(hook)


@contextlib.contextmanager
def _heard_by(listener: Callable[[str], None] | None) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.pop()


class SecretData:
    """The secret data of one part's hidden tests, whose code is in `trees`."""

    def __init__(self, part: Part, trees: Iterable[ast.Module]) -> None:
        self._part, self._trees = part, list(trees)
        self._solutions = part.secret.parent
        self.files = [path for path in readable_files_under(self._solutions) if self._is_data(path)]
        self._holds_a_secret = functools.cache(self._is_not_given)
        self._tree_of = functools.cache(self._add_tree)
        self._opened_names: set[str] = set()
        # These names in the tests' code may hold secret data from before the current test.
        self._keepers: set[str] = set()
        self._test: Collection[str] = ()
        self._test_opened_one = False

    @contextlib.contextmanager
    def watching(self, test: Collection[str] = ()) -> Iterator[None]:
        """Watch while the tests are imported or one is run. `test` names its function, class and fixtures."""
        self._test, self._test_opened_one = test, False
        _install_hook()
        with _heard_by(self._hear):
            yield

    def is_used(self) -> bool:
        """Say whether the current test has used secret data so far."""
        if self._test_opened_one or not self.files:
            return self._test_opened_one
        # A compiled library, such as HDF5's, opens its files without telling Python. For those, a mention of
        # the file's name counts as use.
        unseen = [names for file, names in self._mentions.items() if file not in self._opened_names]
        keepers = self._keepers.union(*unseen)
        return bool(keepers) and not keepers.isdisjoint(self._reached())

    @functools.cached_property
    def literals(self) -> set[str]:
        """The strings that are written out in the tests' code, and so were not made from any data."""
        constants = (
            node for tree in self._trees for node in ast.walk(tree) if isinstance(node, ast.Constant)
        )
        return {node.value.strip() for node in constants if isinstance(node.value, str)}

    def _is_data(self, path: Path) -> bool:
        is_reference = path.suffix == ".ipynb" and path.stem == path.parent.name
        is_settings = path.name in (self._part.faults.name, self._part.survivors.name)
        return not (is_reference or is_settings or path.suffix == ".py" or "__pycache__" in path.parts)

    def _is_not_given(self, path: Path) -> bool:
        given = self._part.given_digests.values()
        return path.is_file() and not (given and digest(path.read_bytes()) in given)

    def _is_in_solutions(self, path: Path) -> bool:
        """Say whether the path is in `solutions/`, which may be reached by a link, and may hold links."""
        return path.is_relative_to(self._solutions) or path.resolve().is_relative_to(
            self._solutions.resolve()
        )

    def _hear(self, name: str) -> None:
        try:
            path = Path(os.path.abspath(name))  # noqa: PTH100
            if self._is_data(path) and self._is_in_solutions(path):
                self._opened_names.add(path.name)
                if self._holds_a_secret(path):
                    self._test_opened_one = True
                    self._keepers |= self._keepers_on_the_stack()
        except Exception:  # The test may have patched what is used here, and must not fail for that.
            self._test_opened_one = True

    def _keepers_on_the_stack(self) -> set[str]:
        """Give the names in which the tests' running code may keep what it reads."""
        keepers: set[str] = set()
        called: list[Function] = []
        for frame, line in traceback.walk_stack(sys._getframe()):
            file = Path(frame.f_code.co_filename)
            if file.suffix != ".py" or not self._is_in_solutions(file):
                continue
            for code, names in _pieces(self._tree_of(file).body):
                if code.lineno <= line <= (code.end_lineno or line):
                    if isinstance(code, FUNCTIONS) and frame.f_code.co_name != "<module>":
                        called.append(code)
                    else:
                        keepers |= names
        if not (keepers or self._test):  # pytest itself has called them, for the parameters of tests.
            keepers = {function.name for function in called}
        return keepers.union(*map(_kept_by, called)) - self._modules()

    def _add_tree(self, file: Path) -> ast.Module:
        """Read one more file's tree, since a helper module may lie outside the folder of tests."""
        self._trees.append(rescued_tree(read_text(file)))
        vars(self).pop("_calls", None)
        return self._trees[-1]

    def _modules(self) -> set[str]:
        """Give the imported modules. They keep no data, though `shutil.copy(...)` looks like a change."""
        imports = (node for tree in self._trees for node in tree.body if isinstance(node, ast.Import))
        return {name for node in imports for name in bound_by(node)}

    @functools.cached_property
    def _mentions(self) -> dict[str, set[str]]:
        """The names in the tests whose code mentions each of the part's secret files, by the file's name."""
        part = self._part
        files = [path for path in self.files if part.secret in path.parents]
        found: dict[str, set[str]] = {}
        for code, names in (piece for tree in self._trees for piece in _pieces(tree.body)):
            strings = (node.value for node in ast.walk(code) if isinstance(node, ast.Constant))
            for pattern in (text.rpartition("/")[2] for text in strings if type(text) is str and "." in text):
                for path in files:
                    if fnmatchcase(path.name, pattern) and path.name not in part.file_names:
                        found.setdefault(path.name, set()).update(names - self._modules())
        with _heard_by(None):
            secret = {path.name for path in files if path.name in found and self._holds_a_secret(path)}
        return {name: found[name] for name in secret}

    @functools.cached_property
    def _calls(self) -> CallGraph:
        return CallGraph(self._trees)

    def _reached(self) -> set[str]:
        roots = {*self._test, *_IMPLICIT}
        # The graph takes the last `rows` in `@parametrize("rows", rows)` for the function's own parameter.
        for code, names in (piece for tree in self._trees for piece in _pieces(tree.body)):
            if isinstance(code, ast.expr) and not names.isdisjoint(self._test):
                roots |= {node.id for node in ast.walk(code) if isinstance(node, ast.Name)}
        reached = self._calls.reach([*roots, *(f".{name}" for name in (*self._test, *_SETTING_UP))])
        return {name.rpartition(".")[2] for name in reached}


def _pieces(statements: Iterable[ast.stmt]) -> Iterator[tuple[ast.stmt | ast.expr, set[str]]]:
    """Give each decorator, function and other statement of a module or class, with the names it defines."""
    for statement in statements:
        if isinstance(statement, DEFINITIONS):
            yield from ((decorator, {statement.name}) for decorator in statement.decorator_list)
        if isinstance(statement, ast.ClassDef):
            yield from _pieces(statement.body)
        else:
            yield (
                statement,
                {statement.name} if isinstance(statement, FUNCTIONS) else changed_names(statement),
            )


def _kept_by(function: Function) -> set[str]:
    """Give the globals that the function changes, and its own name if it is cached."""
    kept = {name for statement in function.body for name in changed_names(statement)} - local_names(function)
    decorators = [last_word(getattr(decorator, "func", decorator)) for decorator in function.decorator_list]
    if any("cache" in name for name in decorators):
        kept.add(function.name)
    return kept
