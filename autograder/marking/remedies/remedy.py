"""What a remedy is, and the three kinds of retry that it can ask for."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction

from autograder.marking.attempts import Runner, RunOptions
from autograder.marking.harness import Harness
from autograder.marking.markings import Allowance, Marking, Markings, Version
from autograder.marking.outcomes import Attempt
from autograder.sandbox.program import Program

# This marks a version with all the remedies that come earlier in the list.
MarkVersion = Callable[[Version], Markings]


@dataclass(frozen=True)
class Retry(ABC):
    """One more run of an item's tests, on a changed program or with changed options.

    Secret code may take part in it, so only passes and failures are kept. Start its program from
    `marking.latest.program`, or from `marking.edited` to change the code. Those have had the trial of their
    top level, which sets aside any statement there that loops or crashes and would fail every test.
    """

    program: Program
    _: KW_ONLY
    options: RunOptions = RunOptions(explained=False)

    @abstractmethod
    def run(self, runner: Runner, marking: Marking) -> None:
        """Run the tests, and put on the marking whatever that has earned."""


@dataclass(frozen=True)
class ForBetterMark(Retry):
    """The item gets the mark of this run, if that is better."""

    def run(self, runner: Runner, marking: Marking) -> None:
        attempt = runner.attempt(marking.item, self.program, self.options)
        if not marking.helped or attempt.share > marking.helped.share:
            marking.helped = attempt
        if attempt.share > marking.best.share:
            marking.best = attempt


@dataclass(frozen=True)
class ForAllowance(Retry):
    """If every test now passes, the item keeps at least this share, and the student is told why."""

    share: Fraction
    # This follows "is right, except that".
    reason: str

    def passes(self, runner: Runner, failed: Attempt) -> bool:
        doubtful = next(outcome.case for outcome in failed.outcomes if outcome.passed is False)
        return runner.passes(failed.item, self.program, self.options, doubtful)

    def run(self, runner: Runner, marking: Marking) -> None:
        if self.passes(runner, marking.latest):
            marking.allowance = Allowance(self.share, self.reason)


@dataclass(frozen=True)
class ForReview(Retry):
    """If this run earns more, the mark stays as it is, but waits for a person, who is told this reason."""

    reason: str

    def run(self, runner: Runner, marking: Marking) -> None:
        if runner.attempt(marking.item, self.program, self.options).share > marking.best.share:
            marking.doubts += (self.reason,)


class Remedy:
    """One way of giving failing work a second try. It keeps no state, and overrides only what it needs."""

    def retries(self, marking: Marking) -> Iterator[Retry]:
        """Give the retries for one item that has not passed. Each is run before the next is asked for."""
        return iter(())

    def retries_in_advance(self, marking: Marking) -> Iterator[Retry]:
        """Give those to run before the item's own attempt, once an earlier item has hit a limit.

        If one passes, the item is spared the wait for that limit.
        """
        return iter(())

    def mark(self, harness: Harness, version: Version, mark_with_earlier: MarkVersion) -> Markings:
        """Mark the work. A remedy that changes it for every item marks more versions here."""
        return mark_with_earlier(version)
