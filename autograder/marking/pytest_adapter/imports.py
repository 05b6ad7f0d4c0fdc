"""Importing test modules, so that `import part` means the student's module and never the reference."""

import ast
import contextlib
import functools
import os
import sys
from collections.abc import Callable, Iterator
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from autograder.course.part import Part
from autograder.marking.pytest_adapter import asserts
from autograder.marking.pytest_adapter.collect import modules_in
from autograder.sandbox.limits import Unsupported
from autograder.sandbox.session import Session
from autograder.sandbox.shipping import ASSERT
from autograder.sandbox.steps import Step
from autograder.sandbox.work_module import WorkImports, WorkModule
from autograder.source.definitions import FUNCTIONS
from autograder.source.file import decode_source
from autograder.source.rescue import rescued_tree

# `from part import name` is rewritten as a call of this function.
_IMPORT_WORK = "_import_work_"


def shared_modules(part: Part, folder: Path, trees: list[ast.Module]) -> frozenset[str]:
    """Give the student's modules, and the given ones, whose classes tests and student code must share.

    Tests that bring their own copy of a given module, or their own way to import it, get that copy.
    """
    own = modules_in(folder)
    given = part.given_modules
    if given and any(_is_sys_path(node) for tree in trees for node in ast.walk(tree)):
        given = set()
    names = {*part.modules, *(name for name in given if name.partition(".")[0] not in own)}
    return frozenset(name.rsplit(".", up)[0] for name in names for up in range(name.count(".") + 1))


def _is_sys_path(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(ast.Name("sys"), "path"):
            return True
    return False


class TestImports:
    """One copy of a folder's modules. They are importable only inside `active`, since two parts may each
    have a `helpers.py`. It is also the import hook that loads them, ahead of any other."""

    def __init__(
        self, part: Part, folder: Path, session: Callable[[], Session], shared: frozenset[str], *more: Path
    ) -> None:
        """`shared` are the modules that tests use in the sandbox. `more` are further folders to search."""
        self.part, self._session = part, session
        self.modules: dict[str, ModuleType] = {}
        folders = (folder, *more)
        self.path = [*map(str, folders), *sys.path]
        # While a test runs, this is the folder that student code can write to.
        self.scratch: Path | None = None
        self._prefixes = tuple(f"{home.parent}{os.sep}" for home in folders)
        own = {name for home in folders for name in modules_in(home)}
        self._names = own - sys.stdlib_module_names | shared
        self.shared = shared
        self._work = {name: WorkModule(name, functools.partial(self._module, name)) for name in shared}
        self._found: list[str] = []
        for home in folders:
            sys.path_importer_cache.pop(str(home), None)

    @contextlib.contextmanager
    def active(self, keep: bool = False) -> Iterator[None]:
        """Unless `keep`, what is imported in the block is forgotten after it."""
        path = sys.path[:]
        shadowed = {name: sys.modules.pop(name) for name in self._names if name in sys.modules}
        sys.modules.update(self.modules, **self._work)
        sys.path[:] = self.path
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            found = {
                name: sys.modules.pop(name) for name in {*self.modules, *self._found} if name in sys.modules
            }
            if keep:
                self.modules, self.path = found, sys.path[:]
            self._found.clear()
            for name in self.shared:
                sys.modules.pop(name, None)
            sys.modules.update(shadowed)
            sys.path[:] = path

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name in self.shared:  # The test has removed it from `sys.modules`, or reloads it.
            raise Unsupported(f"{name} cannot be imported a second time. Each test gets it fresh.")
        spec = PathFinder.find_spec(name, path)
        origin = spec and spec.origin and os.path.abspath(spec.origin)  # noqa: PTH100
        if origin and self.scratch and Path(origin).is_relative_to(self.scratch):
            raise ImportError(f"{name} lies where student code can write, so a test may not import it.")
        if not (spec and origin and origin.startswith(self._prefixes) and origin.endswith(".py")):
            return None
        if Path(origin) in self._course_files():
            raise Unsupported(f"{name} is the course's own file. Import the student's as `{self.part.name}`.")
        self._found.append(name)
        spec.loader = _UncachedLoader(name, origin, self)
        return spec

    def import_work(self, module: ModuleType, origin: str, listed: dict[str, str]) -> None:
        """Carry out `from origin import ...` at the top of `module`. See `WorkImports`."""
        imports, own = vars(module)["__builtins__"], vars(module)
        if "*" in listed:
            listed |= {name: name for name in self.part.owned_in(origin) if "." not in name}
        names = {alias: (origin, name) for alias, name in listed.items()}
        for name in names:
            own.pop(name, None)
        imports.names |= names
        if "*" in listed:
            own.update(self._libraries_of(origin))

        def passed_on(name: str) -> Any:
            if name not in imports.names:
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            return imports[name]

        own["__getattr__"] = passed_on

    def _libraries_of(self, origin: str) -> dict[str, Any]:
        """Import the stub's libraries. A test gets them through `*` too, and they must not be proxies."""
        found: dict[str, Any] = {}
        for node in rescued_tree(self.part.stub_sources.get(origin, "")).body:
            if isinstance(node, ast.Import) and self.shared.isdisjoint(
                alias.name.partition(".")[0] for alias in node.names
            ):
                with contextlib.suppress(ImportError):
                    exec(ast.unparse(node), {}, found)
        return found

    def look_up(self, module: str, name: str) -> Any:
        session = self._session()
        value, conversation = session.imported(module, name), session.conversation
        # Only the first use of the name asks the child, but feedback must know of each.
        conversation.steps.variables[name] = Step(
            "getattr", session.module, (name,), (name,), (), value, after=conversation.calls
        )
        return value

    def _module(self, name: str) -> Any:
        return self._session().module_named(name)

    def _course_files(self) -> list[Path]:
        return [
            folder / file
            for folder in (self.part.secret, self.part.public)
            for file in self.part.modules.values()
        ]


class _UncachedLoader(SourceFileLoader):
    """A loader that leaves no compiled copy of a secret on disk."""

    def __init__(self, name: str, path: str, imports: TestImports) -> None:
        super().__init__(name, path)
        self._imports = imports

    def get_code(self, fullname: str) -> CodeType:
        return _compiled(self.get_data(self.path), self.path, self._imports.shared)

    def exec_module(self, module: ModuleType) -> None:
        code, imports = self.get_code(module.__name__), self._imports
        vars(module)[ASSERT] = asserts.check
        if _IMPORT_WORK in code.co_names:
            vars(module)[_IMPORT_WORK] = functools.partial(imports.import_work, module)
            vars(module)["__builtins__"] = WorkImports(imports.look_up)
        exec(code, vars(module))


@functools.lru_cache(maxsize=256)
def _compiled(source: bytes, path: str, shared: frozenset[str]) -> CodeType:
    tree = ast.parse(decode_source(source)[0], path)
    asserts.rewrite_asserts(tree)
    _rewrite_imports(tree, shared)
    return compile(tree, path, "exec", dont_inherit=True, optimize=0)


def _rewrite_imports(node: ast.AST, shared: frozenset[str]) -> None:
    """Rewrite the top-level imports. One inside a function runs when the test does, and needs no help."""
    for field in ("body", "orelse", "finalbody", "handlers"):
        for index, statement in enumerate(block := getattr(node, field, [])):
            if isinstance(statement, ast.ImportFrom) and statement.module in shared and not statement.level:
                names = {alias.asname or alias.name: alias.name for alias in statement.names}
                call = ast.parse(f"{_IMPORT_WORK}({statement.module!r}, {names!r})").body[0]
                for inner in ast.walk(call):
                    ast.copy_location(inner, statement)
                block[index] = call
            elif not isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
                _rewrite_imports(statement, shared)
