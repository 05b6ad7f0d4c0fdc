"""The remedies, in the order in which they are tried. That order decides marks.

An item's retries end when it passes, or when it has been given an allowance. A remedy that marks a changed
version of the whole work has that version marked with all the remedies above it. So the last two act before
any test is run, and the whole nests like this:

    for each choice of files:
        for each spelling:
            attempt every item, then try follow-through, other causes and near misses on those that fail
"""

from autograder.features import load
from autograder.marking.remedies.remedy import Remedy

# Each is a module in this folder, and a subclass of `Remedy` in it.
REMEDIES = (
    # The item calls another that fails, so the reference's answer stands in for that one.
    "follow_through:FollowThrough",
    # Code outside its answer may have spoilt it. If so, a person is asked.
    "follow_through:OtherCauses",
    # It is right but for spaces or capitals, a tuple for a list, or printing what it should return.
    "near_misses:NearMisses",
    # A name is misspelt, or the stub's own code was changed. That costs one item, and not all that need it.
    "misspellings:Misspellings",
    # A file that was handed in with the code gets in its way.
    "own_files:WithoutOwnFiles",
)


def remedies_in_order() -> list[Remedy]:
    return [load(f"{__package__}.{name}")() for name in REMEDIES]
