"""A part's public or hidden tests: which item each belongs to, and running one against a session."""

import contextlib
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

from autograder.course.layout import Part
from autograder.course.rubric import exact
from autograder.marking.collect import collect
from autograder.marking.fixtures import MARK, make_fixtures
from autograder.sandbox.handles import snapshot
from autograder.sandbox.session import Session
from autograder.sandbox.stops import SandboxError

T = TypeVar("T")
# For the test's own code, which a strange value could send round in circles.
_TEST_SECONDS = 20


@dataclass(frozen=True)
class Case:
    test: pytest.Function
    description: str
    aspect: str
    weight: Fraction
    hint: str

    @property
    def name(self) -> str:
        return self.test.nodeid


class Suite:
    def __init__(self, part: Part, folder: Path) -> None:
        self.cases: dict[str, list[Case]] = {item.id: [] for item in part.items}
        self._session: Session
        tests, self.problems = collect(folder, make_fixtures(part.name, lambda: self._session))
        siblings = Counter(_function_name(test) for test in tests)
        aspects = {item.id: list(item.aspects) or [""] for item in part.items if item.kind == "code"}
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
            self.cases[id].append(Case(test, _describe(test), aspect or aspects[id][0], share, hint))
            _make_repeatable(test)

    def run(
        self,
        case: Case,
        session: Session,
        seed: int,
        seconds: float | None,
        judge: Callable[[BaseException | None], T],
    ) -> T:
        """`judge` gets what the test raised, while its values are still as the test left them."""
        self._session, test = session, case.test
        own_seed = zlib.crc32(f"{seed} {case.name}".encode())
        random.seed(own_seed)
        test._initrequest()
        parameters = getattr(test, "callspec", None) and test.callspec.params
        pristine = dict(parameters or {})
        if parameters:  # A test may change its parameters, and it runs again for the next student.
            parameters.update(snapshot(pristine))
        try:
            return judge(_attempt(test, lambda: session.load(own_seed + 1, seed, seconds)))
        finally:
            session.tidying = True
            with contextlib.suppress(Exception, BaseExceptionGroup):
                test.session._setupstate.teardown_exact(None)
            session.restore()
            if parameters:
                parameters.update(pristine)


def _attempt(test: pytest.Function, load: Callable[[], Any]) -> BaseException | None:
    try:
        load()
        with _watched():
            test.config.hook.pytest_runtest_setup(item=test)
            test.runtest()
    except (KeyboardInterrupt, SandboxError):
        raise
    except BaseException as error:
        return error
    return None


@contextlib.contextmanager
def _watched() -> Iterator[None]:
    """Only the main thread can have a timer, and Windows has none."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    if signal.getsignal(signal.SIGVTALRM) is not _overran:
        signal.signal(signal.SIGVTALRM, _overran)
    signal.setitimer(signal.ITIMER_VIRTUAL, _TEST_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _overran(*_: object) -> None:
    raise SandboxError(f"A test's own code ran for more than {_TEST_SECONDS} seconds.")


def _function_name(test: pytest.Function) -> str:
    return test.nodeid.partition("[")[0]


def _describe(test: pytest.Function) -> str:
    paragraph = (inspect.getdoc(test.function) or "").partition("\n\n")[0]
    return " ".join(paragraph.split()) or test.originalname.removeprefix("test_").replace("_", " ")


def _make_repeatable(test: pytest.Function) -> None:
    """Hypothesis must give every student the same examples, on any machine, however busy."""
    if not getattr(test.function, "is_hypothesis_test", False):
        return
    from hypothesis import HealthCheck, settings
    from hypothesis.internal.conjecture import providers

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
