"""What a tab of the desk can ask. Each request stands alone: the kernel remembers nothing of a tab."""

from typing import Literal

from msgspec import Struct

from autograder.gradebook.choices import Choice


class DeskRequest(Struct, frozen=True, kw_only=True, tag_field="do", tag=str.lower):
    folder: str
    tab: str
    who: str
    # This fingerprint names the list of students and items that the tab has. A reply brings the list again if
    # it has changed.
    roster: str = ""


class Seen(Struct, frozen=True, kw_only=True):
    student: str
    item: str
    version: str = ""


class Open(DeskRequest, frozen=True, kw_only=True):
    """Ask for the class and its items."""


class Show(DeskRequest, frozen=True, kw_only=True):
    """Ask for this student and item, or with `onward` for the next that is unmarked.

    The student and the item may be empty at first.
    """

    student: str = ""
    item: str = ""
    onward: bool = False
    # "waiting" takes one item through the students who wait for it, and "everyone" through all whom staff
    # have not marked. "across" takes one student through the items.
    order: Literal["waiting", "everyone", "across"] = "waiting"
    # The tab holds something that is not saved.
    unsaved: bool = False


class Here(Show, frozen=True, kw_only=True):
    """Say that the tab is still on this student or, with no student, that it has closed."""


class Save(DeskRequest, frozen=True, kw_only=True):
    # The action names this request, so that sending it twice saves once, and so that it can be undone.
    action: str
    seen: Seen
    choice: Choice


class MarkGroup(DeskRequest, frozen=True, kw_only=True):
    action: str
    seen: tuple[Seen, ...]
    choice: Choice


class Confirm(DeskRequest, frozen=True, kw_only=True):
    action: str
    seen: tuple[Seen, ...]


class Undo(DeskRequest, frozen=True, kw_only=True):
    action: str
    seen: tuple[Seen, ...]


class Typed(Struct, frozen=True, kw_only=True):
    id: str
    text: str
    marks: str
    removed: bool = False


class Criteria(DeskRequest, frozen=True, kw_only=True):
    """Add or change a criterion, or change which way the item counts."""

    student: str
    item: str
    new: Typed | None = None
    old: Typed | None = None
    upwards: bool | None = None
    # If the change moves other students' marks, this comes from the question that the marker said yes to.
    agreed: str = ""


class Holders(DeskRequest, frozen=True, kw_only=True):
    """Ask who has the criterion with this id."""

    item: str
    criterion: str


class Groups(DeskRequest, frozen=True, kw_only=True):
    item: str


class Example(DeskRequest, frozen=True, kw_only=True):
    student: str
    item: str


class Provisional(DeskRequest, frozen=True, kw_only=True):
    """Ask for every mark that bulk confirmation would settle."""


class Report(DeskRequest, frozen=True, kw_only=True):
    """Bring report.html up to date."""


AnyRequest = (
    Open
    | Show
    | Here
    | Save
    | MarkGroup
    | Confirm
    | Undo
    | Criteria
    | Holders
    | Groups
    | Example
    | Provisional
    | Report
)
