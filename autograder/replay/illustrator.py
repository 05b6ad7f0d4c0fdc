"""Running failed tests again to record them. Every mark is known by then, and any trouble means no replay."""

import contextlib
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from autograder.course.rubric import Item
from autograder.intake.records import Work
from autograder.marking.attempts import Runner, limits_of
from autograder.marking.outcomes import Attempt, Judge, Observer, Outcome, Withheld
from autograder.marking.results import Failure, ItemResult, drawn_failures
from autograder.marking.seams import Conditions, Illustrator
from autograder.replay import recording
from autograder.replay.jumps import Wrong, focus_of, named_line
from autograder.replay.messages import MAX_CALLS, Order
from autograder.replay.packing import pack
from autograder.replay.recording import Call, Recording
from autograder.replay.spans import Span, span_of, span_without_the_answer
from autograder.sandbox.conversation import Conversation
from autograder.sandbox.limits import FROM_STUDENT_CODE, RAN_ON, SandboxError
from autograder.sandbox.program import Program
from autograder.sandbox.session import Session
from autograder.source.file import NOTEBOOK

# One part gets at most this many replays, and one result at most this many letters of them.
MOST_REPLAYS, MOST_LETTERS = 12, 150_000
# A part gets no more replays after this many that could not be followed in good time.
_PATIENCE = 2
ORDER, ENDLESS = Order(first=400, most=200_000), Order(first=40, most=20_000, halts=True)
# This many steps are kept at the end of a long call, and at each end of a call that only leads up to it.
_TAIL, _BRIEF = 200, 40
_ENDLESS_SECONDS = 0.75
# This many of an item's tests are searched for a call of a misspelt function.
_MOST_TRIED = 12
_ENDED = ("", "exit", "input", "interrupt", "forbidden")


class Replayer(Illustrator, Observer):
    def __init__(self, conditions: Conditions) -> None:
        super().__init__(conditions)
        self.observer = self if conditions.replays else None

    def on_failure(self, conversation: Conversation, error: BaseException, withheld: Withheld) -> Span | None:
        if withheld == "data":
            return None
        span = span_of(conversation, error)
        return span_without_the_answer(span, conversation) if withheld == "answer" else span

    def illustrate(
        self, work: Work, results: list[ItemResult], runner: Runner, attempts: list[Attempt]
    ) -> list[ItemResult]:
        failed: dict[tuple[object, ...], _Failed] = {}
        for attempt in attempts:
            for outcome in attempt.outcomes:
                # A test that may not be explained has no span, and so no replay.
                if outcome.failure and (span := outcome.observed.get(self)) and _worth_seeing(outcome):
                    failed.setdefault(_key(attempt.item.id, outcome.failure), _Failed(attempt, outcome, span))
        return (
            _ReplayMaker(runner, self.conditions, failed, attempts).added_to(results) if failed else results
        )


class _Failed(NamedTuple):
    attempt: Attempt
    outcome: Outcome
    span: Span


class _ReplayMaker:
    """It makes the replays for one part of one submission."""

    def __init__(
        self,
        runner: Runner,
        conditions: Conditions,
        failed: dict[tuple[object, ...], _Failed],
        attempts: list[Attempt],
    ) -> None:
        self._runner, self._conditions, self._failed, self._attempts = runner, conditions, failed, attempts
        self._slow = 0

    def added_to(self, items: list[ItemResult]) -> list[ItemResult]:
        made: dict[int, str] = {}
        room = MOST_LETTERS // self._conditions.parts
        for failure, failed in [*self._wanted(items)][:MOST_REPLAYS]:
            if self._slow < _PATIENCE and 0 < len(packed := self._replay(failed, failure)) <= room:
                made[id(failure)] = packed
                room -= len(packed)

        def with_replays(item: ItemResult) -> ItemResult:
            failures = (replace(failure, replay=made.get(id(failure), "")) for failure in item.failures)
            return replace(item, failures=tuple(failures))

        return [*map(with_replays, items)] if made else items

    def _wanted(self, items: list[ItemResult]) -> Iterator[tuple[Failure, _Failed]]:
        """Give the failures to replay: each item's first example before any second one.

        Within each round, the items that wait for another come last.
        """
        shown = [(at, item, example) for item in items for at, example in enumerate(drawn_failures(item))]
        for _, item, failure in sorted(shown, key=lambda entry: (entry[0], bool(entry[1].uses))):
            # A failure with stand-ins says nothing at all, and must not be taken for the student's own.
            said = failure.message or failure.expected or failure.got
            if said and (found := self._failed.get(_key(item.id, failure))):
                yield failure, found
            elif failure.line and not said and self._conditions.public:
                # A near miss shows its line in place of a call. A hidden test's call would be news.
                own = (failed for key, failed in self._failed.items() if key[0] == item.id)
                yield from ((failure, failed) for failed in islice(own, 1))

    def _replay(self, failed: _Failed, shown: Failure) -> str:
        try:
            if not shown.test and shown.code.startswith(("def ", "async def ")):
                return self._misspelt_function(failed.attempt.item, shown)
            return self._failed_test(failed, shown)
        except (*FROM_STUDENT_CODE, SandboxError):
            self._runner.release()
            return ""

    def _failed_test(self, failed: _Failed, shown: Failure) -> str:
        attempt, outcome, span = failed
        assert outcome.failure
        wrong = Wrong(outcome.failure, span.path, (attempt.item.id, *attempt.item.owns), span.runaway)
        wrong = wrong if shown.test else Wrong(shown, is_slip=True)
        if span.calls and (found := self._calls(failed)):
            return pack(found, attempt.program, wrong, needs_jump=wrong.is_slip)
        # Where the test only looks at variables, the top level gave them their values. Outside a notebook,
        # nothing else of the top level is worth a look.
        is_notebook = attempt.program.main == NOTEBOOK
        if (not span.calls or is_notebook) and (found := self._calls(failed, top_level=True)):
            return pack(found, attempt.program, wrong, needs_jump=wrong.is_slip or not is_notebook)
        return ""

    def _misspelt_function(self, item: Item, slip: Failure) -> str:
        """Replay a call of the function from a public test that passes once its name is put right."""
        passed = [
            (attempt, outcome)
            for attempt in self._attempts
            if attempt.item is item and not attempt.program.stand_ins
            for outcome in attempt.outcomes
            if outcome.passed and outcome.case not in self._runner.elsewhere
        ]
        wrong = Wrong(slip, is_slip=True)
        for attempt, outcome in passed[:_MOST_TRIED]:
            found = self._passing_test(attempt, outcome)
            if found and (
                packed := pack(_first_call_of(found, slip), attempt.program, wrong, needs_jump=True)
            ):
                return packed
        return ""

    def _passing_test(self, attempt: Attempt, outcome: Outcome) -> Recording | None:
        session = self._session_for(attempt, outcome, 2 + 4 * outcome.seconds)
        session.conversation.scheduled = recording.starting_at(0, ORDER)
        found: list[Recording | None] = []

        def hear(state: str, error: BaseException | None) -> None:
            found.append(recording.finish(session.conversation))

        self._runner.tests.run(outcome.case, session, self._runner.seed_of(outcome.case), hear)
        return next(filter(None, found), None)

    def _session_for(self, attempt: Attempt, outcome: Outcome, seconds: float) -> Session:
        """Give a session that is ready to run the outcome's test again, with the same random numbers."""
        runner, known = self._runner, self._runner.on_reference.get(outcome.case)
        runner.tests.refresh()
        session = runner.session_for(attempt.program, limits_of(attempt.item))
        session.load(
            runner.seed_of(outcome.case) + 1, runner.seed, seconds, known.operators if known else None
        )
        return session

    def _calls(self, failed: _Failed, top_level: bool = False) -> Recording | None:
        """Record the calls.

        The first run counts the steps. If they are many, a second keeps the last ones.
        """
        attempt, outcome, _ = failed
        assert outcome.failure

        def record(order: Order) -> Recording | None:
            if top_level:
                return self._top_level(attempt.item, attempt.program, order)
            return self._test(failed, order)

        if outcome.stop in RAN_ON and not top_level:
            return record(ENDLESS)
        if not (found := record(ORDER)):
            return None
        focus = found.calls[focus_of(found, outcome.failure)]
        if any(call.end - call.start >= ORDER.most for call in found.calls):
            self._slow += 1
        elif len(focus.steps) < focus.end - focus.start and focus.ending != "lost":
            wanted = tuple(span for call in found.calls for span in _ends(call, call is focus))
            return record(ORDER._replace(first=0, wanted=wanted)) or found
        return found

    def _top_level(self, item: Item, program: Program, order: Order) -> Recording | None:
        self._runner.release()
        session = self._runner.session_for(program, limits_of(item))
        with contextlib.closing(session):
            session.before_load = recording.starting_at(0, order)
            session.load(self._runner.seed, self._runner.seed)
            return recording.finish(session.conversation)

    def _test(self, failed: _Failed, order: Order) -> Recording | None:
        """Run the test again and record it. Give None unless it fails just as it did before."""
        attempt, outcome, span = failed
        runner, case = self._runner, outcome.case
        # A hidden test's other calls are as secret as its lines.
        wide = self._conditions.public and not span.alone
        first = span.listed[0] if span.listed and not wide else max(span.calls - MAX_CALLS + 1, 1)
        seed, known = runner.seed_of(case), runner.on_reference.get(case)
        seconds = _ENDLESS_SECONDS if order.halts else 2 + 4 * outcome.seconds
        session = self._session_for(attempt, outcome, seconds)
        conversation, judge = session.conversation, Judge(runner.tests, case, session, runner.signatures)
        conversation.scheduled = recording.starting_at(first, order)
        found: list[Recording | None] = []

        def hear(state: str, error: BaseException | None) -> None:
            if not found and (state == "failed" or conversation.failed or conversation.stopped):
                # The recording ends before the failure is explained, since explaining uses the student's
                # objects too.
                found.append(recording.finish(conversation) if conversation.calls == span.calls else None)
            judge.hear(state, error)

        runner.tests.run(case, session, seed, hear)
        if not (found and found[0] and _agree(outcome, judge.outcome(known), found[0])):
            if conversation.stopped:
                self._slow += 1
            runner.release()
            return None
        if found[0].calls[-1].ending == "open" and order.halts and outcome.stop != "memory":
            self._slow += 1
        return _last_calls(found[0], MAX_CALLS if wide else len(span.listed) or 1)


def _worth_seeing(outcome: Outcome) -> bool:
    assert outcome.failure
    if outcome.stop in RAN_ON:
        # With no line it hung where Python could not look, and would again, or it was killed for its memory.
        return bool(outcome.failure.line) or outcome.stop == "memory"
    return outcome.stop in _ENDED and outcome.raised != "SyntaxError"


def _key(item: str, failure: Failure) -> tuple[object, ...]:
    """Identify a failure by the fields that no later rewording changes."""
    return item, failure.test, failure.call, failure.expected, failure.got, failure.line, failure.transcript


def _agree(before: Outcome, now: Outcome, found: Recording) -> bool:
    if before.stop in RAN_ON:
        *earlier, last = found.calls
        # Time may also run out in any one of a great many short calls.
        only = not earlier or earlier[-1].request != last.request
        return last.ending == "endless" or (last.ending == "open" and only)

    def seen(outcome: Outcome) -> tuple[object, ...]:
        failure = outcome.failure or Failure(test="")
        return outcome.stop, outcome.raised, failure.message, failure.call, failure.expected, failure.got

    return seen(before) == seen(now)


def _first_call_of(found: Recording, slip: Failure) -> Recording:
    """Keep only the first call that enters the function which has this slip, if there is one."""
    entering = (call for call in found.calls if named_line(call.steps, found.functions, slip))
    return replace(found, calls=[*islice(entering, 1)] or found.calls)


def _last_calls(found: Recording, most: int) -> Recording:
    starts = [at for at, call in enumerate(found.calls) if call.kind in ("call", "program")]
    return replace(found, calls=found.calls[starts[-most] if len(starts) > most else 0 :])


def _ends(call: Call, is_focus: bool) -> list[tuple[int, int]]:
    head, tail = (ORDER.first, _TAIL) if is_focus else (_BRIEF, _BRIEF)
    return [(call.start, min(call.start + head, call.end)), (max(call.end - tail, call.start), call.end)]
