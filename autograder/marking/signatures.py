"""Comparing what a student defined with the names and parameter lists in the rubric."""

import ast
import difflib
from dataclasses import dataclass, field

from autograder.course.rubric import Item
from autograder.marking.feedback.explain import Signatures
from autograder.marking.results import Status
from autograder.python.definitions import definitions, is_placeholder
from autograder.sandbox.limits import Place, without_addresses
from autograder.sandbox.program import Program


@dataclass(frozen=True)
class SignatureProblem:
    status: Status
    text: str
    place: Place | None = None


@dataclass(frozen=True)
class Definitions:
    program: Program
    # What the loaded module has for each owned name: parameters, None if missing, False if it cannot be told.
    found: dict[str, object] = field(default_factory=dict)
    defined: tuple[str, ...] = ()

    def problems(self, item: Item, passed: bool) -> list[SignatureProblem]:
        """The gravest first."""
        order = ("syntax", "missing", "unwritten", "signature")
        found = [self._problem(name, wanted, passed) for name, wanted in item.owns.items()]
        return sorted(dict.fromkeys(filter(None, found)), key=lambda each: order.index(each.status))

    def _problem(self, name: str, wanted: list[str] | None, passed: bool) -> SignatureProblem | None:
        owner, has = name.partition(".")[0], self.found.get(name, False)
        for broken, note in self.program.sources[self.program.main].broken.items():
            if broken in (name, owner) or broken.startswith(f"{name}."):
                return SignatureProblem("syntax", note.text, self.program.place((note.file, note.line)))
        if has is None:
            return self._missing(name if owner in self.defined else owner)
        if not passed and _unwritten(definitions(self.program.trees[self.program.main]).get(name)):
            return SignatureProblem("unwritten", f"{name} is not written yet.")
        if wanted is not None and isinstance(has, tuple) and not _same_parameters(has, wanted):
            theirs = without_addresses(", ".join(map(str, has)))[:200]
            return SignatureProblem(
                "signature", f"{name} takes ({theirs}), but the handout says ({', '.join(wanted)})."
            )
        return None

    def _missing(self, name: str) -> SignatureProblem:
        spellings = {each.lower(): each for each in self.defined if each not in self.found}
        close = difflib.get_close_matches(name.lower(), spellings, 1, 0.85)
        also = f" There is {spellings[close[0]]}: check its spelling." if close else ""
        return SignatureProblem("missing", f"{name} is missing.{also}")


def read_definitions(program: Program, signatures: Signatures, described: object) -> Definitions:
    match described:
        case (tuple(parameters), tuple(defined)) if len(parameters) == len(signatures):
            names = tuple(each[:80] for each in defined[:1000] if isinstance(each, str))
            return Definitions(program, dict(zip(signatures, parameters, strict=True)), names)
    return Definitions(program)


def _unwritten(definition: ast.stmt | None) -> bool:
    """It is nothing but placeholders, or still has the stub's `raise NotImplementedError`."""
    body = getattr(definition, "body", [])
    raises = [node for each in body for node in ast.walk(each) if isinstance(node, ast.Raise)]
    return bool(body) and (all(map(is_placeholder, body)) or any(map(is_placeholder, raises)))


def _same_parameters(has: tuple[object, ...], wanted: list[str]) -> bool:
    """A default that the rubric writes as a name, not a value, is not compared."""
    if len(has) != len(wanted):
        return False
    for theirs, ours in zip(map(str, has), wanted, strict=True):
        name, _, default = ours.partition("=")
        try:
            ast.literal_eval(default or "0")
        except ValueError:
            theirs, ours = theirs.partition("=")[0], name
        if theirs != ours:
            return False
    return True
