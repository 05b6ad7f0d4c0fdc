"""A run is a list of plain steps. Nothing here knows of widgets."""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

Scene = TypeVar("Scene")


@dataclass(frozen=True)
class Finding:
    """What came of asking the student's code to take a step."""

    verdict: Literal["right", "wrong", "not written", "unfinished", "waiting", "to fix"]
    # This is an item's id, where the verdict is about a whole item of the rubric.
    function: str
    # The call and what the rules allow; then what the function did.
    call: str = ""
    allowed: str = ""
    did: str = ""
    # Whether the last two are worded alike, so that their difference means something.
    comparable: bool = False


@dataclass(frozen=True)
class Step(Generic[Scene]):
    """One thing that happened, a sentence that says why, and how everything stands afterwards."""

    kind: str
    says: str
    scene: Scene
    findings: tuple[Finding, ...] = ()
    # Calls or printed lines to show beside the picture, or alone if the scene is None.
    text: str = ""


def listed(words: list[str]) -> str:
    """`a`, `a and b`, `a, b and c`."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
