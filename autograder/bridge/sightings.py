"""What a child tells the grader about the calls that were running when it reached a limit."""

import builtins
from typing import NamedTuple

globals()["__builtins__"] = dict(vars(builtins))  # See values.py.

MOST_SIGHTINGS = 12


class Sighting(NamedTuple):
    """One running call. A list of these, innermost first, travels as JSON.

    A variable is written `name` or `name.attribute`, or as the `len()` of either.
    """

    file: str
    line: int
    # These of its lines ran while it was last watched, and these ran again and again.
    ran: list[int]
    repeated: list[int]
    # These variables were the same each time that they were read. The `steady` ones were read in every round.
    same: list[str]
    steady: list[str]
    longer: list[str]
