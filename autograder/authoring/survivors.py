"""Running the hidden tests on mutants, and holding those that survive against `survivors.toml`."""

import re
from dataclasses import dataclass
from typing import Annotated

import tomli_w
from msgspec import Meta, field

from autograder.authoring.mutants import Mutant
from autograder.authoring.verifier import Verifier
from autograder.course.part import Part
from autograder.course.rubric import Item
from autograder.course.toml import Settings, read_toml
from autograder.errors import UserError
from autograder.sandbox.limits import SandboxError
from autograder.source.calls import CallGraph
from autograder.source.file import parse

LEAST_PERCENT = 95


class Allowed(Settings, frozen=True, kw_only=True):
    within: str = ""
    old: str
    new: str
    nth: Annotated[int, Meta(ge=1)] = 1
    # Why a solution that did this would still be correct.
    reason: str


class _AllowedFile(Settings, frozen=True, kw_only=True):
    allowed: tuple[Allowed, ...] = field(default=(), name="survivor")


@dataclass(frozen=True)
class Survivor:
    line: int
    old: str
    new: str
    # Empty if none is recorded.
    reason: str


def load_allowed(part: Part) -> tuple[Allowed, ...]:
    return read_toml(part.survivors, _AllowedFile).allowed if part.survivors.exists() else ()


def survives(mutant: Mutant, verifier: Verifier) -> bool:
    uses = CallGraph([parse(mutant.source)])

    def distance(item: Item) -> tuple[bool, bool]:
        owned = uses.members(*item.owns)
        return mutant.within not in owned, mutant.within not in uses.reach(owned)

    try:
        return not any(
            verifier.failures(
                verifier.hidden,
                verifier.reference | {mutant.piece: mutant.source},
                sorted(verifier.items, key=distance),
                explained=False,
            )
        )
    except SandboxError as error:  # No kill: a student who made this mistake would get no mark.
        place = f"{verifier.part.place_of(mutant.piece)}:{mutant.line}"
        raise UserError(
            f"{place}: as `{mutant.new}`, it cannot be marked. {error} Bound that test."
        ) from None


def judge(
    part: Part, allowed: tuple[Allowed, ...], made: int, alive: list[Mutant]
) -> tuple[list[Survivor], list[str]]:
    """The survivors with their reasons, and the findings. A recorded survivor still counts as not killed."""
    reasons = {_key(each): each.reason.strip() for each in allowed}
    survivors = [Survivor(each.line, each.old, each.new, reasons.get(_key(each), "")) for each in alive]
    findings = [
        f"{part.place_of(each.piece)}:{each.line}: no hidden test notices this change. Add one or, if "
        f"the handout allows it, add this to {part.survivors.name} with the reason:\n{_entry(each)}"
        for each in alive
        if not reasons.get(_key(each))
    ]
    findings += [
        f"{part.survivors}: `{each.old}` to `{each.new}` is no longer a survivor. Delete that entry."
        for each in allowed
        if _key(each) not in map(_key, alive)
    ]
    if (killed := made - len(alive)) * 100 < made * LEAST_PERCENT:
        findings.append(
            f"{part.hidden_tests}: the tests kill {killed} of {made} mutants, under {LEAST_PERCENT}%. "
            "Add tests, or take out of the reference what the handout does not ask for."
        )
    return survivors, findings


def _key(change: Mutant | Allowed) -> tuple[str, str, str, int]:
    """Without spaces and quotes, which each version of Python writes in its own way."""
    old, new = (re.sub(r"""[\s'"\\]""", "", text) for text in (change.old, change.new))
    return change.within, old, new, change.nth


def _entry(mutant: Mutant) -> str:
    nth = {"nth": mutant.nth} if mutant.nth > 1 else {}
    values = {"within": mutant.within, "old": mutant.old, "new": mutant.new, **nth, "reason": ""}
    return f"[[survivor]]\n{tomli_w.dumps(values)}".rstrip()
