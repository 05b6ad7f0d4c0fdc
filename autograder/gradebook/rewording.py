"""Knowing a criterion again after rubric.toml has reworded it.

A rubric names a criterion only by its words, but marks refer to it by an id. So when a regrade finds an
item's criteria changed, it adds their new version to criteria.json, with the id that each one keeps.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher

from msgspec.structs import replace

from autograder.course.part import Part
from autograder.gradebook.book import Gradebook
from autograder.gradebook.criteria import THE_RUBRIC, Scheme, scheme_of, with_ids
from autograder.gradebook.decisions import signature
from autograder.gradebook.record import Criterion
from autograder.gradebook.stored import CriteriaChange, Rubric, fingerprint


def note_rubrics(book: Gradebook, parts: Iterable[Part], earlier: Sequence[Mapping[str, Rubric]]) -> None:
    """`earlier` has the criteria of each stored result, by item."""
    rubrics = {f"{part.name}.{item.id}": item.exact_criteria for part in parts for item in part.items}

    def changes(history: Sequence[CriteriaChange]) -> list[CriteriaChange]:
        found = []
        for target, rubric in rubrics.items():
            # A student who was left out of a run may have an older version than the rest of the class.
            stored = Counter(result.get(target, ()) for result in earlier)
            former = max(stored, key=stored.__getitem__, default=rubric)
            found += [
                CriteriaChange(target=target, rubric=version, **signature(THE_RUBRIC))
                for version in _new_versions(scheme_of(target, former, history), former, rubric)
            ]
        return found

    book.change_criteria(changes)


def _new_versions(scheme: Scheme, former: Rubric, rubric: Rubric) -> list[tuple[Criterion, ...]]:
    """Give the versions of an item's criteria to store. The first change also stores the one it replaces."""
    versions = [change.rubric for change in scheme.changes if change.rubric is not None]
    last = versions[-1] if versions else with_ids(former)
    if tuple((criterion.text, criterion.marks) for criterion in last) == rubric:
        return []
    latest = _identified(rubric, last, scheme)
    return [latest] if versions else [last, latest]


def _identified(rubric: Rubric, last: Sequence[Criterion], scheme: Scheme) -> tuple[Criterion, ...]:
    """Give each criterion of `rubric` the id of the one that it continues, or else a new id.

    A criterion continues one that has the same words, in the last rubric or at the desk. Failing that, it
    continues the most similar of those that the rubric has dropped and that were worth the same. So a wrong
    guess moves no mark, and the marks that rested on a criterion which nothing continues wait for a person.
    """
    wanted = dict(rubric)
    ids: dict[str, str] = {}
    for known in (*last, *scheme.criteria.values()):
        if known.text in wanted and known.id not in ids.values():
            ids.setdefault(known.text, known.id)

    candidates = [
        (text, known)
        for text, marks in rubric
        for dropped in last
        for known in (dropped, scheme.criteria[dropped.id])
        if known.marks == marks and not scheme.criteria[dropped.id].removed
    ]
    candidates.sort(key=lambda pair: SequenceMatcher(None, pair[0], pair[1].text).ratio(), reverse=True)
    for text, known in candidates:
        if known.id not in ids.values():
            ids.setdefault(text, known.id)

    # The id that these words would first have had may still belong to a criterion that was reworded.
    salt = str(len(scheme.changes))
    return tuple(
        replace(criterion, id=ids.get(criterion.text) or fingerprint([criterion.id, salt])[:12])
        for criterion in with_ids(rubric)
    )
