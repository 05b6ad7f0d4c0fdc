"""Fitting the limits that a rubric does not state to what the reference needs.

A right answer may well be slower or larger than the reference. So a default is doubled until the reference
needs at most a quarter of it. The steps are that coarse so that two workers nearly always agree.

A worker runs the reference once in any case. That run is timed, and gets only a quarter of the default
memory and of the top level's time, so a reference that passes it has shown at no cost that the defaults will
do. Any other is run again under growing limits, up to a ceiling at which one that loops is given up.
"""

import contextlib
import dataclasses
from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from autograder.course.part import Part
from autograder.course.rubric import Item
from autograder.marking.attempts import Runner, RunOptions
from autograder.marking.outcomes import Attempt
from autograder.marking.programs import widest_limits
from autograder.sandbox.limits import Doubt, Limits, SandboxError, Stopped
from autograder.sandbox.program import Program
from autograder.sandbox.session import start_session
from autograder.source.file import Note

_HEADROOM = 4
# The last step is the first that reaches these.
CEILING_SECONDS, CEILING_MB = 30, 1024
_OUT_OF_TIME = ("cpu", "slow")
# A library that is refused memory may end the process instead of raising MemoryError.
_OUT_OF_MEMORY = ("memory", "ended", "killed", "crash")


class Fitter:
    """A runner of one part's reference, which learns from it what limits the items should have."""

    def __init__(self, part: Part, runner: Runner) -> None:
        self._part, self._runner = part, runner
        self._items = {item.id: item for item in part.items}
        code = part.items_of("code")
        self._open_time = [item.id for item in code if item.stated_cpu_seconds is None]
        self._open_memory = [item.id for item in code if item.stated_memory_mb is None]
        self._measuring = bool(self._open_time or self._open_memory)

    def top_level(
        self, reference: Program, try_out: Callable[[Program, Limits], tuple[Program, list[Note]]]
    ) -> Program:
        """Give the reference after the trial of its top level, which `try_out` makes."""

        def tried_under(limits: Limits) -> Program:
            return try_out(dataclasses.replace(reference, load_seconds=limits.cpu_seconds), limits)[0]

        widest = widest_limits(self._part)
        times = _steps(widest.cpu_seconds, CEILING_SECONDS) if self._open_time else [widest.cpu_seconds]
        sizes = _steps(widest.memory_mb, CEILING_MB) if self._open_memory else [widest.memory_mb]
        tried = tried_under(Limits(times[0], sizes[0], widest.output_mb))
        if tried.statements == reference.statements or not self._measuring:
            return dataclasses.replace(tried, load_seconds=reference.load_seconds)
        stop, seconds, megabytes = _climb(times, sizes, partial(self._top_level_stop, reference))
        if not stop:
            # The top level has the time of the item that has most, and takes up memory in every item.
            if self._open_time and seconds > times[0]:
                self._allow(self._open_time[0], seconds=seconds)
            if megabytes > sizes[0]:
                for item_id in self._open_memory:
                    self._allow(item_id, megabytes=megabytes)
        return tried_under(widest_limits(self._fitted()))

    def attempt(self, item: Item, reference: Program, options: RunOptions) -> Attempt:
        """Run the item's tests on the reference, and note what they need."""
        if not self._measuring or item.id not in (*self._open_time, *self._open_memory):
            return self._runner.attempt(item, reference, options)
        item = self._items[item.id]
        sizes = _steps(item.memory_mb, CEILING_MB) if item.id in self._open_memory else [item.memory_mb]
        attempt = self._runner.attempt(replace(item, stated_memory_mb=sizes[0]), reference, options)
        if any(outcome.stop in (*_OUT_OF_TIME, *_OUT_OF_MEMORY) for outcome in attempt.outcomes):
            return self._after_a_stop(item, reference, options, sizes)
        if any(outcome.passed is False for outcome in attempt.outcomes):
            # A lack of memory may have shown as some other error, such as a thread that cannot start.
            self._runner.release()
            attempt = self._runner.attempt(item, reference, options)
        self._allow(item.id, seconds=sum(outcome.seconds for outcome in attempt.outcomes))
        return attempt

    def finish(self, try_every_item: Callable[[], object]) -> Part | None:
        """Give the part with fitted limits, or None if its own will do. Nothing is measured after this."""
        if self._measuring:
            # Such a failure comes again when a submission is marked, and is then flagged for staff.
            with contextlib.suppress(Exception, SandboxError, Stopped):
                try_every_item()
            self._runner.release()
            self._measuring = False
        if tuple(self._items.values()) == self._part.items:
            return None
        # Every limit is now stated, so that the new part is not measured in its turn.
        stated = [
            replace(item, stated_cpu_seconds=item.cpu_seconds, stated_memory_mb=item.memory_mb)
            for item in self._items.values()
        ]
        return self._part.with_items(stated)

    def _after_a_stop(
        self, item: Item, reference: Program, options: RunOptions, sizes: list[float]
    ) -> Attempt:
        most = item.cpu_seconds
        if item.id in self._open_time:
            most = _steps(most, CEILING_SECONDS)[-1]
        used = 0.0

        def first_stop(seconds: float, megabytes: float) -> str:
            nonlocal used
            used = 0
            roomy = replace(item, stated_cpu_seconds=seconds, stated_memory_mb=megabytes)
            # A child that started with more memory would already hold what the top level made.
            self._runner.release()
            for outcome in self._runner.outcomes(roomy, reference, RunOptions(explained=False), set()):
                used += outcome.seconds
                if outcome.stop in (*_OUT_OF_TIME, *_OUT_OF_MEMORY):
                    return outcome.stop
            return ""

        stop, _, megabytes = _climb([most], sizes, first_stop)
        if not stop:
            self._allow(item.id, min(used, most), megabytes)
        self._runner.release()
        attempt = self._runner.attempt(self._items[item.id], reference, options)
        if stop not in (*_OUT_OF_TIME, "memory"):
            return attempt
        if stop == "memory":
            tried, key = f"{megabytes:g} MB", "memory_mb"
        else:
            tried, key = f"{most:g} seconds", "cpu_seconds"
        cause = Doubt(f"It did not finish with {tried}. If it needs more, give the item a larger `{key}`.")
        outcomes = [replace(outcome, doubts=(*outcome.doubts, cause)) for outcome in attempt.outcomes]
        return dataclasses.replace(attempt, outcomes=outcomes)

    def _top_level_stop(self, reference: Program, seconds: float, megabytes: float) -> str:
        limits = Limits(seconds, megabytes, widest_limits(self._part).output_mb)
        program = dataclasses.replace(reference, load_seconds=seconds)
        with contextlib.closing(start_session(self._runner.sandbox, program, limits)) as session:
            try:
                session.try_out(self._runner.seed, lambda _: seconds)
            except Stopped as stop:
                return stop.reason
        return ""

    def _allow(self, item_id: str, seconds: float = 0, megabytes: float = 0) -> None:
        """Make room in the item for a reference that needs this much."""
        item = self._items[item_id]
        while item_id in self._open_time and item.cpu_seconds < _HEADROOM * seconds:
            item = replace(item, stated_cpu_seconds=2 * item.cpu_seconds)
        while item_id in self._open_memory and item.memory_mb < _HEADROOM * megabytes:
            item = replace(item, stated_memory_mb=2 * item.memory_mb)
        self._items[item_id] = item

    def _fitted(self) -> Part:
        return self._part.with_items(list(self._items.values()))


def _steps(limit: float, ceiling: float) -> list[float]:
    """Give what the reference may need under this limit, and then under each doubling of it."""
    steps = [limit / _HEADROOM]
    while steps[-1] < ceiling:
        steps.append(2 * steps[-1])
    return steps


def _climb(
    times: Sequence[float], sizes: Sequence[float], stop_under: Callable[[float, float], str]
) -> tuple[str, float, float]:
    """Raise whichever limit stops the code. Give the last stop, or "" for none, and the last limits."""
    while True:
        stop = stop_under(times[0], sizes[0])
        if stop in _OUT_OF_TIME and len(times) > 1:
            times = times[1:]
        elif stop in _OUT_OF_MEMORY and len(sizes) > 1:
            sizes = sizes[1:]
        else:
            return stop, times[0], sizes[0]
