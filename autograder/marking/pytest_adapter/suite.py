"""A part's public or hidden tests: which item each belongs to, and running one against a session."""

import contextlib
import functools
import inspect
import random
import signal
import sys
import threading
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeVar

import pytest
from _pytest.skipping import xfailed_key

from autograder.course.layout import Part
from autograder.course.rubric import exact
from autograder.marking.pytest_adapter.collect import collect
from autograder.marking.pytest_adapter.fixtures import MARK, fixtures_of, make_plugin
from autograder.sandbox.handles import snapshot
from autograder.sandbox.limits import SandboxError
from autograder.sandbox.session import Session

T = TypeVar("T")
# For the test's own code, which a strange value could send round in circles. It is added to ten times
# the student's limit, since a loop of theirs that calls a spy keeps the test's side busy too.
_TEST_SECONDS = 20


@dataclass(frozen=True)
class Case:
    test: pytest.Function
    description: str
    aspect: str
    weight: Fraction
    hint: str
    parameters: dict[str, Any]
    simple: bool

    @property
    def name(self) -> str:
        return self.test.nodeid


class Suite:
    def __init__(self, part: Part, folder: Path) -> None:
        self.cases: dict[str, list[Case]] = {item.id: [] for item in part.items}
        self._session: Session
        self._fixtures = fixtures_of(part.name)
        tests, self.problems = collect(folder, make_plugin(self._fixtures, lambda: self._session))
        siblings = Counter(_function_name(test) for test in tests)
        aspects = {item.id: list(item.aspects) or [""] for item in part.items_of("code")}
        for test in tests:
            mark = test.get_closest_marker(MARK)
            if not mark or mark.kwargs["id"] not in aspects:
                self.problems.append(f"{folder / test.nodeid} needs @item with one of: {', '.join(aspects)}.")
                continue
            id, weight, aspect, hint = (mark.kwargs[key] for key in ("id", "weight", "aspect", "hint"))
            if aspect and aspect not in aspects[id]:
                self.problems.append(
                    f"{folder / test.nodeid}: add {aspect!r} to `aspects` of {id} in rubric.toml."
                )
                continue
            share = exact(weight) / siblings[_function_name(test)]
            self.cases[id].append(
                Case(
                    test,
                    _describe(test),
                    aspect or aspects[id][0],
                    share,
                    hint,
                    _parameters(test),
                    _is_simple(test),
                )
            )
            _adapt_hypothesis(test, lambda: self._session.forget_steps())

    def run(
        self,
        case: Case,
        session: Session,
        seed: int,
        seconds: float | None,
        judge: Callable[[BaseException | None], T],
    ) -> T:
        """`judge` gets what the test raised, while its values are still as the test left them."""
        self._session = session
        own_seed = zlib.crc32(f"{seed} {case.name}".encode())
        random.seed(own_seed)
        try:
            return judge(self._attempt(case, lambda: session.load(own_seed + 1, seed, seconds)))
        finally:
            session.tidying = True
            if not case.simple:
                with contextlib.suppress(Exception, BaseExceptionGroup, pytest.fail.Exception):
                    case.test.session._setupstate.teardown_exact(None)
            session.restore()

    def _attempt(self, case: Case, load: Callable[[], Any]) -> BaseException | None:
        # A test may change its parameters, and it runs again for the next student.
        test, parameters = case.test, snapshot(case.parameters)
        try:
            load()
            with _watched(_TEST_SECONDS + 10 * self._session.limits.cpu_seconds):
                if case.simple:
                    given = {
                        name: self._fixtures[name](self._session)
                        for name in test.fixturenames
                        if name not in parameters
                    }
                    test.obj(**given, **parameters)
                    return None
                test._initrequest()
                if parameters:
                    test.callspec.params.update(parameters)
                test.config.hook.pytest_runtest_setup(item=test)
                if test.stash.get(xfailed_key, None):
                    pytest.xfail()
                test.runtest()
        except (KeyboardInterrupt, SandboxError):
            raise
        except BaseException as error:
            return error
        return None


def _is_simple(test: pytest.Function) -> bool:
    """It needs nothing of pytest but its arguments, so it can be called directly, in half the time."""
    found, parameters = test._fixtureinfo, _parameters(test)
    sources = {name: found.name2fixturedefs.get(name, [None])[-1] for name in test.fixturenames}
    modules = {name: source and source.func.__module__ for name, source in sources.items()}
    return (
        test.cls is None
        and inspect.isfunction(test.obj)
        and not test.obj.__code__.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE)
        and all(mark.name in (MARK, "parametrize") for mark in test.iter_markers())
        and set(found.argnames) == set(test.fixturenames)
        and all(
            module == ("_pytest.python" if name in parameters else make_plugin.__module__)
            for name, module in modules.items()
        )
    )


def _parameters(test: pytest.Function) -> dict[str, Any]:
    return dict(test.callspec.params) if hasattr(test, "callspec") else {}


@contextlib.contextmanager
def _watched(seconds: float) -> Iterator[None]:
    """Only the main thread can have a timer, and Windows has none."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    if signal.getsignal(signal.SIGVTALRM) is not _overran:
        signal.signal(signal.SIGVTALRM, _overran)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _overran(*_: object) -> None:
    raise SandboxError("A test's own code ran for far longer than the item's limit.")


def _function_name(test: pytest.Function) -> str:
    return test.nodeid.partition("[")[0]


def _describe(test: pytest.Function) -> str:
    paragraph = (inspect.getdoc(test.function) or "").partition("\n\n")[0]
    return " ".join(paragraph.split()) or test.originalname.removeprefix("test_").replace("_", " ")


def _adapt_hypothesis(test: pytest.Function, before_each: Callable[[], None]) -> None:
    """Hypothesis must give every student the same examples, on any machine, however busy."""
    if not getattr(test.function, "is_hypothesis_test", False):
        return
    from hypothesis import HealthCheck, settings
    from hypothesis.internal.conjecture import providers

    inner = test.function.hypothesis.inner_test

    @functools.wraps(inner)
    def example(*args: Any, **keywords: Any) -> Any:
        before_each()  # So that feedback shows the last, shrunk example alone.
        return inner(*args, **keywords)

    test.function.hypothesis.inner_test = example
    # It would otherwise also draw on the constants of whichever modules happen to be imported.
    providers._get_local_constants = providers.Constants  # type: ignore[attr-defined]
    test.function._hypothesis_internal_use_settings = settings(
        test.function._hypothesis_internal_use_settings,
        derandomize=True,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
