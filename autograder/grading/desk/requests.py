"""What a tab of the desk can ask. Each request stands alone: the kernel remembers nothing of a tab."""

from typing import Literal

from msgspec import Struct

from autograder.gradebook.choices import Choice


class DeskRequest(Struct, frozen=True, kw_only=True, tag_field="do", tag=str.lower):
    folder: str
    tab: str
    who: str
    # Names the list of students and items that the tab has. A reply brings the list again if it has changed.
    roster: str = ""


class Seen(Struct, frozen=True, kw_only=True):
    student: str
    item: str
    version: str = ""


class Open(DeskRequest, frozen=True, kw_only=True):
    """The class and its items."""


class Show(DeskRequest, frozen=True, kw_only=True):
    """This student and item, or with `onward` the next that is unmarked. Either may be empty at first."""

    student: str = ""
    item: str = ""
    onward: bool = False
    # One item down those who wait for it, or down all whom staff have not marked; or one student across.
    order: Literal["waiting", "everyone", "across"] = "waiting"
    # The tab holds something that is not saved.
    unsaved: bool = False


class Here(Show, frozen=True, kw_only=True):
    """The tab is still on this student, or with none has closed."""


class Save(DeskRequest, frozen=True, kw_only=True):
    # It names this request, so that sending it twice saves once, and so that it can be undone.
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
    # From the question that the marker has said yes to, if the change moves other students' marks.
    agreed: str = ""


class Holders(DeskRequest, frozen=True, kw_only=True):
    """Who has a criterion, by its id."""

    item: str
    criterion: str


class Groups(DeskRequest, frozen=True, kw_only=True):
    item: str


class Example(DeskRequest, frozen=True, kw_only=True):
    student: str
    item: str


class Provisional(DeskRequest, frozen=True, kw_only=True):
    """Every mark that bulk confirmation would settle."""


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
