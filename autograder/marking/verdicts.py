"""From the outcomes of an item's tests to its mark and the words that go with it."""

from collections.abc import Sequence

from autograder.course.rubric import Detail
from autograder.marking.outcomes import Attempt, Outcome
from autograder.marking.results import Failure, ItemResult, Status
from autograder.marking.signatures import SignatureProblem

_MAX_FAILURES = 5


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
    failed = [
        mine for mine, theirs in zip(own.outcomes, best.outcomes, strict=True) if theirs.passed is False
    ]
    # What went wrong the first time may have been the helper's doing, so it is not shown as this item's.
    failures = _failures(failed, detail if best is own or detail == "mark" else "description")
    status: Status = "passed" if share == 1 else "partial" if share else "failed"
    if problems and share < 1 and (not share or problems[0].status == "syntax"):
        status = problems[0].status
    if status in ("syntax", "missing"):
        lines = [Failure(test="Python can read it.", **vars(each.place)) for each in problems if each.place]
        failures = (*lines, *(failures if share else ()))
    remarks = dict.fromkeys(remark for outcome in own.outcomes for remark in outcome.remarks)
    harmless = [f"{each.text} That cost nothing." for each in problems if each.status == "signature"]
    return ItemResult(
        part=part,
        id=item.id,
        score=item.max * share,
        max=item.max,
        status=status,
        feedback=_feedback(own, best, problems, uses, detail),
        passed=sum(outcome.passed is True for outcome in best.outcomes) if share else 0,
        tests=len(best.counted),
        failures=failures,
        details=(*(harmless if share == 1 else ()), *(list(remarks)[:1] if detail == "example" else ())),
        uses=tuple(uses) if share < 1 and best is own else (),
        given=() if best is own else tuple(uses),
    )


def _feedback(
    own: Attempt, best: Attempt, problems: list[SignatureProblem], uses: Sequence[str], detail: Detail
) -> str:
    helpers = " and ".join(filter(None, [", ".join(uses[:-1]), *uses[-1:]]))
    if best.passed:
        return "All tests pass." if best is own else f"{own.item.id} is right, given a correct {helpers}."
    sentences = [each.text for each in problems[:3]]
    stops = (
        [
            each
            for each in own.outcomes
            if each.stop and each.failure and not (problems and each.stop == "missing")
        ]
        if best is own
        else []
    )
    if forbidden := [each for each in stops if each.stop == "forbidden"]:
        return forbidden[0].failure.message if forbidden[0].failure else ""
    if stops and stops[0].failure:
        sentences.append(stops[0].failure.message)
    if best.share or not sentences:
        passed = sum(outcome.passed is True for outcome in best.outcomes)
        given = "" if best is own else f", given a correct {helpers}"
        sentences.append(f"{passed} of {len(best.counted)} tests pass{given}.")
    if not_run := sum(outcome.stop == "not run" for outcome in best.outcomes):
        sentences.append(f"After very many such stops, the last {not_run} of its tests were not run.")
    first = next((each.failure for each in own.outcomes if each.failure), None)
    if best is own and detail == "example" and first and first.line and not stops and not problems:
        # An exception's own text has no full stop, and pages go on after this sentence.
        sentences.append(first.message if first.message.endswith((".", "!", "?")) else f"{first.message}.")
    return " ".join(sentences)


def _failures(failed: list[Outcome], detail: Detail) -> tuple[Failure, ...]:
    """One for each test function, its smallest case, in the author's order."""
    if detail == "mark":
        return ()
    ran = [each for each in failed if each.stop != "not run"]
    failures = [
        each.failure
        if each.failure and detail == "example"
        else Failure(test=each.case.description, hints=(each.case.hint,) if each.case.hint else ())
        for each in ran
    ]
    smallest: dict[str, Failure] = {}
    for failure in failures:
        smallest[failure.test] = min(
            smallest.get(failure.test, failure), failure, key=lambda each: len(each.call)
        )
    return tuple(smallest.values())[:_MAX_FAILURES]
