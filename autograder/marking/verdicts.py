"""From the outcomes of an item's tests to its mark and the words that go with it."""

import hashlib
from collections.abc import Sequence
from fractions import Fraction

from msgspec.structs import replace

from autograder.course.rubric import Detail
from autograder.marking.attempts import Illustrated
from autograder.marking.feedback.examples import examples, ranked_failures
from autograder.marking.follow_through import Marking
from autograder.marking.outcomes import Attempt, Outcome
from autograder.marking.results import Failure, ItemResult, Status
from autograder.marking.signatures import SignatureProblem
from autograder.words import all_of


class Reasoned(ItemResult, frozen=True, kw_only=True):
    """With the attempts that it rests on, which go wherever the result is copied. It is never stored."""

    marking: Marking


def bare(result: ItemResult) -> ItemResult:
    return ItemResult(**{name: getattr(result, name) for name in ItemResult.__struct_fields__})


def verdict(
    part: str,
    own: Attempt,
    best: Attempt,
    problems: list[SignatureProblem],
    uses: Sequence[str],
    detail: Detail,
) -> ItemResult:
    """`best` is `own`, or a better attempt with stand-ins, of which only pass and fail are known."""
    item, share = own.item, best.share
    # What went wrong the first time may have been the helper's doing, so only `best` is shown.
    grave = [each for each in problems if each.status != "signature"]
    ranked = ranked_failures(best, incomplete=bool(grave))
    failures, lead = examples(best, ranked, detail), ranked[0] if ranked else None
    # Other parameters lead only where a call could not be made.
    if lead and lead.raised == "TypeError" and not (lead.failure and lead.failure.line):
        grave = problems
    status: Status = "passed" if share == 1 else "partial" if share else "failed"
    if grave and share < 1 and (not share or grave[0].status == "syntax"):
        status = grave[0].status
    if status in ("syntax", "missing"):
        lines = [Failure(test="", **vars(each.place)) for each in grave if each.place]
        failures = (*lines, *(failures if share else ()))
    # Where printed lines failed, what one test took for an extra line may be the wrong one.
    lines_failed = any(each.failure and each.failure.subject == "printed" for each in own.outcomes)
    remarks = [remark for outcome in own.outcomes for remark in outcome.remarks if not lines_failed]
    aside = [
        each.text + " That cost nothing." * (share == 1) for each in problems if each.status == "signature"
    ]
    return ItemResult(
        part=part,
        id=item.id,
        score=item.max * share,
        max=item.max,
        status=status,
        feedback=_feedback(best, lead, grave, () if best is own else uses, detail),
        passed=sum(outcome.passed is True for outcome in best.outcomes) if share else 0,
        tests=len(best.counted),
        failures=failures,
        failed=_checksum(best),
        details=(
            *(aside if grave is not problems else ()),
            *(remarks[:1] if detail == "example" else ()),
        ),
        uses=tuple(uses) if share < 1 and best is own else (),
        given=() if best is own else tuple(uses),
        exhibits=own.pictures() if isinstance(own, Illustrated) and detail == "example" else (),
    )


def near_miss(result: ItemResult, attempt: Attempt, slip: str, kept: Fraction) -> ItemResult:
    # The author's hints are about other mistakes.
    unfit = {outcome.case.hint for outcome in attempt.outcomes}
    failures = tuple(
        replace(each, hints=tuple(hint for hint in each.hints if hint not in unfit))
        for each in result.failures
    )
    score = max(result.score or Fraction(), result.max * kept)
    feedback = f"{result.id} is right, except that {slip}."
    if any(outcome.withheld == "answer" for outcome in attempt.outcomes):
        # With the student's own value beside it, the slip would tell them the right one.
        feedback = f"{result.id} is not right, but is close enough to keep some of its marks."
    return replace(result, score=score, status="partial", feedback=feedback, failures=failures, uses=())


def _checksum(attempt: Attempt) -> str:
    """Of the tests that failed. Their names may be secret, and `failures` holds only the first few."""
    failed = [at for at, outcome in enumerate(attempt.outcomes) if outcome.passed is False]
    return hashlib.sha256(repr(failed).encode()).hexdigest()[:16] if failed else ""


def _feedback(
    best: Attempt,
    lead: Outcome | None,
    problems: list[SignatureProblem],
    given: Sequence[str],
    detail: Detail,
) -> str:
    """It is about `lead`, which is also the first example."""
    helpers = all_of(given)
    if best.passed:
        return f"{best.item.id} is right, given a correct {helpers}." if given else "All tests pass."
    said = lead.failure.message if lead and lead.failure else ""
    if said and lead and lead.stop == "forbidden":
        return said
    sentences = [each.text for each in problems[:3]]
    if said and lead and lead.stop and not problems:
        sentences.append(said)
    if best.share or not sentences:
        passed = sum(outcome.passed is True for outcome in best.outcomes)
        sentences.append(
            f"{passed} of {len(best.counted)} tests pass{f', given a correct {helpers}' * bool(given)}."
        )
    if not_run := sum(outcome.stop == "not run" for outcome in best.outcomes):
        sentences.append(f"After very many such stops, the last {not_run} of its tests were not run.")
    if detail == "example" and lead and lead.failure and lead.failure.line and not (lead.stop or problems):
        # An exception's own text has no full stop, and pages go on after this sentence.
        sentences.append(said if said.endswith((".", "!", "?")) else f"{said}.")
    return " ".join(sentences)
