"""A part's `faults.toml`: beginners' mistakes, each a small edit of the reference."""

import ast
from dataclasses import dataclass

from msgspec import field

from autograder.course.layout import Part
from autograder.course.stubs import parse_source, without_markers
from autograder.course.toml import Settings, read_toml
from autograder.errors import UserError
from autograder.files import read_text
from autograder.python.definitions import definitions


class _Edit(Settings, frozen=True, kw_only=True):
    item: str
    name: str
    old: str
    new: str
    # The function or `Class.method` in which `old` stands exactly once. Default: the whole file.
    within: str = ""
    # The rubric behaviour that it breaks. Only such faults mark the student's own tests.
    behaviour: str = ""


class _Edits(Settings, frozen=True, kw_only=True):
    edits: tuple[_Edit, ...] = field(default=(), name="fault")


@dataclass(frozen=True)
class Fault:
    item: str
    name: str
    behaviour: str
    source: str


def load_faults(part: Part) -> list[Fault]:
    path = part.faults
    if not path.exists():
        return []
    parse_source(part.reference)  # For the line of a syntax error, before the markers go.
    reference = without_markers(read_text(part.reference))
    found = definitions(ast.parse(reference))
    faults = []
    for edit in read_toml(path, _Edits).edits:
        try:
            _check_names(edit, part)
            faults.append(Fault(edit.item, edit.name, edit.behaviour, _apply(edit, reference, found)))
        except ValueError as error:
            raise UserError(f"{path}: in the fault {edit.name!r}: {error}.") from None
    return faults


def _check_names(edit: _Edit, part: Part) -> None:
    if edit.item not in (ids := [item.id for item in part.items_of("code")]):
        raise ValueError(f"`item` is {edit.item!r}. Use one of {', '.join(ids)}")
    if edit.behaviour and edit.behaviour not in part.rubric.behaviours:
        raise ValueError(f"`behaviour` is {edit.behaviour!r}. Add it to [behaviours] in rubric.toml")


def _apply(edit: _Edit, reference: str, found: dict[str, ast.stmt]) -> str:
    lines = reference.split("\n")
    start, end = 0, len(lines)
    if edit.within:
        if edit.within not in found:
            raise ValueError(f"`within` is {edit.within!r}, which the reference does not define. Correct it")
        start, end = found[edit.within].lineno - 1, found[edit.within].end_lineno or end
    text = "\n".join(lines[start:end])
    if (count := text.count(edit.old)) != 1:
        raise ValueError(
            f"`old` stands {count} times in {edit.within or 'the reference'}. Make it stand once"
        )
    return "\n".join([*lines[:start], text.replace(edit.old, edit.new), *lines[end:]])
