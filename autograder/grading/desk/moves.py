"""Which marks a change of criteria would move, so that the marker can be asked before it is made."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from autograder.gradebook.book import Gradebook
from autograder.gradebook.criteria import Scheme, mark_under
from autograder.gradebook.record import in_force
from autograder.gradebook.stored import fingerprint, shown
from autograder.words import count

_MOST_LISTED = 5


class CriteriaMove(NamedTuple):
    student: str
    before: str
    after: str
    # The mark rests on a criterion that is being removed, and so will wait for a person.
    waits: bool


class MustAsk(Exception):
    """The change reaches students who are not on the screen, and the marker has not agreed to that."""

    def __init__(self, moves: Sequence[CriteriaMove]) -> None:
        self.question = {
            "text": _in_words(moves),
            "answer": f"Change {count(len(moves), 'mark')}",
            "agreed": _token(moves),
        }


def moves_of(book: Gradebook, item: str, before: Scheme, after: Scheme) -> list[CriteriaMove]:
    removed = {
        criterion_id
        for criterion_id in before.numbers.keys() - after.numbers.keys()
        if before.criteria[criterion_id].marks
    }
    moves = []
    for student in book.manifest().students:
        if decision := in_force(book.history(student)).get(item):
            old, new = mark_under(decision, before), mark_under(decision, after)
            waits = any(criterion.id in removed for criterion in decision.criteria)
            if old != new or waits:
                moves.append(CriteriaMove(student, shown(old), shown(new), waits))
    return moves


def check_agreed(moves: Sequence[CriteriaMove], on_screen: str, agreed: str) -> None:
    """Raise MustAsk if other students' marks would move and the marker has not agreed.

    An answer holds only for the moves that were put to the marker, so any other moves are asked about again.
    """
    if any(move.student != on_screen for move in moves) and agreed != _token(moves):
        raise MustAsk(moves)


def _token(moves: Sequence[CriteriaMove]) -> str:
    return fingerprint(map(repr, moves))


def _in_words(moves: Sequence[CriteriaMove]) -> str:
    steps = Counter((move.before, move.after) for move in moves)
    listed = [
        f"from {old} to {new} for {count(number, 'student')}"
        for (old, new), number in steps.most_common(_MOST_LISTED)
    ]
    if len(steps) > _MOST_LISTED:
        listed.append("and others")
    text = f"This changes {count(len(moves), 'mark')}: {', '.join(listed)}."
    if any(move.waits for move in moves):
        text += " Each then waits for a person to look at it again."
    return text
