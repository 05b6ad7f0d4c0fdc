"""Collecting a folder of tests with pytest, in a session that stays open so that they can run many times."""

import contextlib
import os
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

import pytest
from _pytest.config import _prepareconfig

from autograder.marking.pytest_adapter.asserts import AssertLoader
from autograder.marking.pytest_adapter.fixtures import MARK

# They report, capture or hook the whole process; none of that is wanted here.
_UNUSED_PLUGINS = """
    terminal terminalprogress debugging unittest capture legacypath tmpdir pastebin junitxml doctest
    cacheprovider setuponly setupplan stepwise unraisableexception threadexception warnings logging reports
    faulthandler subtests
"""


class _Problems:
    def __init__(self) -> None:
        self.found: list[str] = []

    def pytest_configure(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", MARK)

    def pytest_exception_interact(self, node: pytest.Collector, call: pytest.CallInfo[Any]) -> None:
        assert call.excinfo
        error = call.excinfo.value.__cause__ or call.excinfo.value
        self.found.append(f"{node.path} cannot be collected: {type(error).__name__}: {error}")


def collect(folder: Path, plugin: object) -> tuple[list[pytest.Function], list[str]]:
    """The tests, and what kept any from being collected."""
    if not folder.is_dir():
        return [], []
    problems = _Problems()
    options = ["-c", os.devnull, f"--rootdir={folder}", f"--confcutdir={folder}", "--assert=plain"]
    options += ["--disable-plugin-autoload", *(f"-pno:{name}" for name in _UNUSED_PLUGINS.split())]
    try:
        with _imports_from(folder), _no_pytest_variables():
            config = _prepareconfig([*options, str(folder)], [plugin, problems])
            session = pytest.Session.from_config(config)
            config._do_configure()
            config.hook.pytest_sessionstart(session=session)
            tests = session.perform_collect()
    except Exception as error:
        return [], [f"{folder} cannot be collected: {type(error).__name__}: {error}"]
    return [test for test in tests if isinstance(test, pytest.Function)], problems.found


class _Finder:
    """Goes before any other import hook, such as that of a pytest which is running the grader."""

    def __init__(self, folder: Path) -> None:
        self._prefix = f"{folder}{os.sep}"
        self.found: list[str] = []

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        if not (spec and spec.origin and spec.origin.startswith(self._prefix)):
            return None
        self.found.append(name)
        spec.loader = AssertLoader(name, spec.origin)
        return spec


@contextlib.contextmanager
def _imports_from(folder: Path) -> Iterator[None]:
    """Two parts may each have a `helpers.py`, so the folder's modules do not stay imported."""
    names = {path.stem for path in folder.iterdir()} - sys.stdlib_module_names
    path, shadowed = sys.path[:], {name: sys.modules.pop(name) for name in names & sys.modules.keys()}
    sys.path.insert(0, str(folder))
    sys.path_importer_cache.pop(str(folder), None)
    sys.meta_path.insert(0, finder := _Finder(folder))
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
        for name in finder.found:
            sys.modules.pop(name, None)
        sys.modules.update(shadowed)
        sys.path[:] = path


@contextlib.contextmanager
def _no_pytest_variables() -> Iterator[None]:
    """The marker's own PYTEST_ADDOPTS must not choose which tests count."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
            patch.delenv(name, raising=False)
        yield
