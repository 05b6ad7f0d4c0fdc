"""Who is looking at which student, so that two markers are not sent to the same one.

It is only advice. What keeps a mark safe is the version that each save names.
"""

import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import msgspec
from msgspec import Struct

from autograder.files import write_atomically
from autograder.gradebook.book import LOCKS, Gradebook

# A browser may wake a tab in the background only once a minute.
SECONDS = 150


class Whereabouts(Struct, frozen=True, kw_only=True):
    who: str
    student: str
    # The item is empty for a marker who takes all of the student's items.
    item: str
    # The marker's tab holds something that is not saved, on any student.
    unsaved: bool = False
    when: float = msgspec.field(default_factory=time.time)

    def meets(self, student: str, item: str) -> bool:
        return self.student == student and (self.item == item or not (self.item and item))


@contextmanager
def places(book: Gradebook) -> Iterator[dict[str, Whereabouts]]:
    """Give every tab's whereabouts. Nobody else reads them until the caller's changes are stored."""
    path = book.folder / LOCKS / "places.json"
    known: dict[str, Whereabouts] = {}
    with ExitStack() as held:
        # A folder that cannot be written can still be looked at.
        with suppress(OSError, msgspec.DecodeError):
            held.enter_context(book.lock("places"))
            known = msgspec.json.decode(path.read_bytes(), type=dict[str, Whereabouts])
        current = {tab: place for tab, place in known.items() if abs(time.time() - place.when) < SECONDS}
        yield current
        with suppress(OSError):
            write_atomically(path, msgspec.json.encode(current))


def first_free(
    waiting: Iterable[tuple[str, str]], others: Collection[Whereabouts]
) -> tuple[tuple[str, str] | None, list[str]]:
    """Give the first student and item that nobody else is on, and the markers on the ones before it."""
    markers: list[str] = []
    for student, item in waiting:
        if not (there := [place.who for place in others if place.meets(student, item)]):
            return (student, item), markers
        markers += [who for who in there if who not in markers]
    return None, markers
