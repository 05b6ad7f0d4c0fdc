"""Collecting a folder of tests with pytest, in a session that stays open so that they can run many times."""

import contextlib
import inspect
import os
import warnings
from collections import Counter
from collections.abc import Container, Iterator
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

import pytest
from _pytest.config import _prepareconfig

from autograder.marking.pytest_adapter.fixtures import MARK
from autograder.sandbox.limits import FROM_STUDENT_CODE, SandboxError, message_of

# These plugins report, debug or hook the whole process, and none of that is wanted here.
_UNUSED_PLUGINS = """
    terminal terminalprogress debugging pastebin junitxml doctest cacheprovider setuponly setupplan stepwise
    unraisableexception threadexception warnings faulthandler
"""
# These change things outside their session, so they are on only if the tests name their fixture.
_ON_DEMAND = {"legacypath": "tmpdir", "logging": "caplog"}

# A key is a test function's node id, and the number of one of its sets of parameters.
Key = tuple[str, int]


class Listed(NamedTuple):
    """A collected test as plain data, so that another process can tell of it."""

    key: Key
    node: str
    # This path is relative to the folder of tests.
    file: str
    line: int
    description: str
    # These are the arguments of the test's `@item`.
    settings: dict[str, Any]


class Collected:
    """One import of the test modules. It is also a pytest plugin."""

    def __init__(self, folder: Path, names: Container[str], plugins: list[object], only: str = "") -> None:
        """`names` are those that the tests use, and `only` is the node id of the one function wanted."""
        self._folder, self._only = folder, only.rpartition("::")[2]
        self.tests: dict[Key, pytest.Function] = {}
        # These say what kept tests from being collected, and `error` is the exception behind it.
        self.problems: list[str] = []
        self.error: BaseException | None = None
        self._config: pytest.Config | None = None
        unused = [
            *_UNUSED_PLUGINS.split(),
            *(plugin for plugin, fixture in _ON_DEMAND.items() if fixture not in names),
        ]
        options = ["-c", os.devnull, f"--rootdir={folder}", f"--confcutdir={folder}", "--assert=plain", "-s"]
        options += ["--disable-plugin-autoload", *(f"-pno:{name}" for name in unused)]
        try:
            with warnings.catch_warnings(action="ignore"):
                self._collect([*options, str(folder / only.partition("::")[0])], [*plugins, self])
        except FROM_STUDENT_CODE as error:
            self._note(folder, error)

    def listed(self) -> list[Listed]:
        found = []
        for key, test in self.tests.items():
            mark = test.get_closest_marker(MARK)
            settings = dict(mark.kwargs) if mark else {"id": "", "weight": 1, "aspect": "", "hint": ""}
            file, line = os.path.relpath(test.path, self._folder), (test.reportinfo()[1] or 0) + 1
            found.append(Listed(key, test.nodeid, file, line, _describe(test), settings))
        return found

    def close(self) -> None:
        if self._config:
            self._config._ensure_unconfigure()

    def _collect(self, options: list[str], plugins: list[object]) -> None:
        with _no_pytest_variables():
            config = self._config = _prepareconfig(options, plugins)
        vars(config.option).update(trace=False, usepdb=False)  # The unittest plugin asks for the debugger's.
        session = pytest.Session.from_config(config)
        config._do_configure()
        config.hook.pytest_sessionstart(session=session)
        counts = Counter[str]()
        for test in session.perform_collect():
            if isinstance(test, pytest.Function):
                function = test.nodeid.partition("[")[0]
                self.tests[function, counts[function]] = test
                counts[function] += 1

    def _note(self, path: Path, error: BaseException) -> None:
        # pytest wraps what an import raised.
        while (
            isinstance(error, pytest.Collector.CollectError)
            or type(error).__name__ == "ConftestImportFailure"
        ):
            if not (cause := error.__cause__):
                break
            error = cause
        if isinstance(error, SandboxError):
            raise error
        self.error = self.error or error
        self.problems.append(f"{path} cannot be collected: {type(error).__name__}: {message_of(error)}")

    def pytest_configure(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", MARK)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, name: str, obj: object) -> list[Any] | None:
        return [] if self._only and name != self._only and type(obj) is FunctionType else None

    def pytest_exception_interact(self, node: pytest.Collector, call: pytest.CallInfo[Any]) -> None:
        if call.when == "collect" and call.excinfo:
            self._note(node.path, call.excinfo.value)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped:
            self.problems.append(f"{report.nodeid} is skipped as a whole ({report.longrepr[-1]}).")  # type: ignore[index]


def modules_in(folder: Path) -> set[str]:
    """Give the names that can be imported from the folder. A numpy.ipynb there hides no library."""
    return {path.stem for path in folder.glob("*") if path.suffix == ".py" or path.is_dir()}


def _describe(test: pytest.Function) -> str:
    paragraph = (inspect.getdoc(test.function) or "").partition("\n\n")[0]
    return " ".join(paragraph.split()) or test.originalname.removeprefix("test_").replace("_", " ")


@contextlib.contextmanager
def _no_pytest_variables() -> Iterator[None]:
    """The marker's own PYTEST_ADDOPTS must not choose which tests count."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
            patch.delenv(name, raising=False)
        yield
