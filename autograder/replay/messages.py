"""What the grader and the child must agree on about a recording. `recording.py` has the answer's form."""

from typing import NamedTuple

# A recording keeps at most this many calls, steps, and boxes in the drawing of one step.
MAX_CALLS, MAX_KEPT, MAX_THINGS = 12, 1500, 150
# This many whole rounds are kept of a loop that does not end.
WHOLE_ROUNDS = 3


class Order(NamedTuple):
    """What to record. A step is one line, return or exception, and they are numbered from 0."""

    # The child keeps `first` steps at the start of each call, and gives up following it after `most`.
    first: int
    most: int
    # The child also keeps the steps between each start and end here.
    wanted: tuple[tuple[int, int], ...] = ()
    # Giving up stops the child, for a call that would not end.
    halts: bool = False
