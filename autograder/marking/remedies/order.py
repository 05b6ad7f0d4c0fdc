"""The remedies, in the order in which they are tried. That order decides marks."""

from autograder.marking.remedies.follow_through import FollowThrough, OtherCauses
from autograder.marking.remedies.misspellings import Misspellings
from autograder.marking.remedies.near_misses import NearMisses
from autograder.marking.remedies.own_files import WithoutOwnFiles
from autograder.marking.remedies.remedy import Remedy

# An item's retries end when it passes, or when it has been given an allowance. A remedy that marks a changed
# version of the whole work has that marked with all the remedies above it.
REMEDIES: list[Remedy] = [
    # It calls another item that fails, so the reference's answer stands in for that one.
    FollowThrough(),
    # Code outside its answer may have spoilt it. If so, a person is asked.
    OtherCauses(),
    # It is right but for spaces or capitals, a tuple for a list, or printing what it should return.
    NearMisses(),
    # A name is misspelt, or the stub's own code was changed. That costs one item, and not all that need it.
    Misspellings(),
    # A file that was handed in with the code gets in its way.
    WithoutOwnFiles(),
]
