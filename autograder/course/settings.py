"""`course.toml`: the assignments, their parts, deadlines and late policy."""

import re
import unicodedata
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, field

from autograder.course.rubric import Detail
from autograder.course.toml import Settings

# A name is also a folder's, and is typed in commands. The name of a part that is a module is an identifier.
Name = Annotated[str, Meta(pattern=r"^\w[\w-]*$")]


def as_name(text: str) -> str:
    """Give the name that stands for any text, such as "Problem_Set_1" for "Problem Set 1"."""
    words = re.findall(r"[\w-]+", unicodedata.normalize("NFC", text))
    return "_".join(words).lstrip("-_")


class LatePolicy(Settings, frozen=True, kw_only=True):
    # Each started day costs this percentage of the available marks.
    percent_per_day: Annotated[float, Meta(ge=0, le=100)]
    # Later work is not accepted.
    max_days: Annotated[int, Meta(ge=0)]
    grace_minutes: Annotated[int, Meta(ge=0)] = 0


class Assignment(Settings, frozen=True, kw_only=True):
    name: Name
    parts: Annotated[tuple[Name, ...], Meta(min_length=1)]
    deadline: datetime | None = None
    late: LatePolicy | None = None
    # This sets how much of a failed hidden test a student sees.
    feedback: Detail = "example"
    # Where the run apart and the plain run differ, either a person decides ("both") or the plain run does.
    judge: Literal["both", "plain"] = "both"
    # The assignment needs these packages, such as "openpyxl" or "pandas>=2", besides those that it imports.
    requires: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for library in self.requires:
            _check_library(library)


class CourseSettings(Settings, frozen=True, kw_only=True):
    title: str
    assignments: Annotated[tuple[Assignment, ...], Meta(min_length=1)] = field(name="assignment")
    # This IANA name, such as "Europe/London", applies to every time that carries no offset.
    timezone: str = ""
    # Every assignment needs these packages.
    requires: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for library in self.requires:
            _check_library(library)
        if self.timezone:
            _check_zone(self.timezone)
        names = [assignment.name for assignment in self.assignments]
        if len(set(names)) < len(names):
            raise ValueError("two assignments have the same `name`. Rename one")
        for assignment in self.assignments:
            if len(set(assignment.parts)) < len(assignment.parts):
                raise ValueError(f"`parts` of {assignment.name} lists a part twice. List it once")


def _check_library(library: str) -> None:
    from packaging.requirements import InvalidRequirement, Requirement

    # An address could hold a password, or lead to a place that only staff can reach.
    with suppress(InvalidRequirement):
        if not Requirement(library).url:
            return
    raise ValueError(
        f'`requires` holds {library!r}. Give the name of a package, such as "openpyxl" or "pandas>=2"'
    )


def _check_zone(name: str) -> None:
    from zoneinfo import ZoneInfo

    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(
            f"`timezone` is {name!r}, not a known zone. Use a name such as Europe/London"
        ) from None
