"""A part with other limits than those that were read from its rubric."""

import dataclasses

from msgspec.structs import asdict, replace

from autograder.course.part import Part
from autograder.course.rubric import CellItem, Item


def with_defaults(part: Part) -> Part:
    """A notebook's test cells have larger defaults, which its rubric does not say."""
    if not part.is_notebook:
        return part
    items = [CellItem(**asdict(item)) if item.kind == "code" else item for item in part.items]
    return with_items(part, items)


def with_items(part: Part, items: list[Item]) -> Part:
    return dataclasses.replace(part, rubric=replace(part.rubric, items=tuple(items)))
