"""The marking desk in notebooks/marking.ipynb: a queue, the student's code, and a mark for each item."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from autograder.errors import UserError
from autograder.gradebook.decisions import standing
from autograder.gradebook.record import FILES, LATE, OUTDATED, Record, Row, in_force
from autograder.gradebook.roster import label
from autograder.gradebook.stored import shown
from autograder.grading import desk_views as views
from autograder.grading import review as reviewing
from autograder.grading.folder import MarksFolder
from autograder.reports.text import count, printable


def marking_desk(folder: Path | str = "") -> Any:
    """A widget for marking the folder that `grade` wrote. Any number may be open on one folder."""
    return _Desk(str(folder)).view


class _View(widgets.VBox):  # type: ignore[misc]
    def __repr__(self) -> str:
        return "Marking desk"


class _Desk:
    def __init__(self, folder: str) -> None:
        self.opened = ""
        self.record: Record | None = None
        self.rows: list[Row] = []
        self.target = ""
        # Typed but not saved, by student and target, so that looking elsewhere loses nothing.
        self.drafts: dict[tuple[str, str], tuple[str, str]] = {}
        self.busy = self.armed = False
        self._make_fields(folder)
        self.view = self._lay_out()
        self._act(self.open if folder else lambda: "Give the folder that `autograder grade` wrote.")

    def _make_fields(self, folder: str) -> None:
        # With continuous updates, a click on Save can overtake the last keys typed.
        typed = {"continuous_update": False, "layout": {"width": "auto", "flex": "1 1 auto"}}
        listed = {"layout": {"width": "auto"}}
        self.folder = widgets.Text(folder, description="Folder", **typed)
        self.who = widgets.Text(reviewing.login(), description="Marker", **typed)
        self.everyone = widgets.Checkbox(description="Show everyone", indent=False, layout={"width": "auto"})
        self.students = widgets.Select(description="Student", rows=5, **listed)
        self.targets = widgets.Select(description="Item", rows=6, **listed)
        self.mark = widgets.Text(description="Mark", **typed)
        self.comment = widgets.Textarea(description="Comment", placeholder="For the student", **typed)
        self.why = widgets.Text(description="Why", placeholder="For staff", **typed)
        self.status, self.heading, self.code, self.detail, self.outcome = (widgets.HTML() for _ in range(5))
        self.save_button = self._button("Save", self.save, self.outcome, button_style="primary")
        self.confirm_button = self._button("Confirm", self.confirm, self.outcome)
        self.withdraw_button = self._button("Withdraw", self.withdraw, self.outcome)
        self.bulk = self._button("Confirm all provisional", self.confirm_all)
        self.everyone.observe(lambda _: self._act(self.reload), "value")
        self.students.observe(lambda _: self._act(lambda: self._show(self.students.value)), "value")
        self.targets.observe(lambda _: self._act(lambda: self._edit(self.targets.value)), "value")

    def _lay_out(self) -> _View:
        def row(*children: Any) -> Any:
            return widgets.HBox(children, layout={"flex_flow": "row wrap"})

        def half(*children: Any) -> Any:
            return widgets.VBox(children, layout={"flex": "1 1 24em", "min_width": "0"})

        buttons = row(self.save_button, self.confirm_button, self.withdraw_button)
        editor = half(
            self.targets, row(self.mark, self.why), row(self.comment), buttons, self.outcome, self.detail
        )
        tools = self._button("Next student", self.next), self._button("Refresh", self.reload), self.bulk
        queue = row(*tools, self._button("Update class report", self.report), self.everyone)
        self.work = widgets.VBox([self.heading, row(half(self.code), editor)], layout={"display": "none"})
        self.queue = widgets.VBox([self.students, queue], layout={"display": "none"})
        top = row(self.folder, self._button("Open", self.open), self.who)
        view = _View([widgets.HTML(views.STYLE), top, self.queue, self.status, self.work])
        view.add_class("deckmark-desk")
        return view

    def _button(self, text: str, action: Callable[[], str | None], says: Any = None, **style: str) -> Any:
        button = widgets.Button(description=text, layout={"width": "auto"}, **style)
        button.on_click(lambda _: self._act(action, says))
        return button

    def _act(self, action: Callable[[], str | None], says: Any = None) -> None:
        """Filling a list fires its observer, which must not start a second action."""
        if self.busy:
            return
        self.busy, self.armed = True, self.bulk.button_style == "warning"
        self.bulk.description, self.bulk.button_style = "Confirm all provisional", ""
        try:
            message = views.message(action() or "")
        except (UserError, OSError) as error:
            message = views.message(str(error), error=True)
        finally:
            self.busy = False
        waiting = f"Waiting for a person: {sum(bool(row.needs) for row in self.rows)} of {len(self.rows)}."
        self.status.value, self.outcome.value = views.message(waiting * bool(self.opened)), ""
        (says or self.status).value += message

    def open(self) -> None:
        folder = str(Path(self.folder.value.strip()).expanduser())
        MarksFolder(folder).manifest()
        if folder != self.opened:
            self.opened, self.record, self.target, self.drafts = folder, None, "", {}
        self.queue.layout.display = None
        self.reload()

    def reload(self) -> None:
        """The student in view stays in the list, even when nothing of theirs waits any more."""
        self.rows = sorted(
            (summary.row for summary in MarksFolder(self.opened).summaries()), key=reviewing.urgency
        )
        current = self.record.student if self.record else None
        rows = [row for row in self.rows if row.needs or self.everyone.value or row.student == current]
        self.students.options = [(printable(views.queue_line(row)), row.student) for row in rows]
        ids = [row.student for row in rows]
        self._show(current if current in ids else next(iter(ids), None))

    def next(self) -> str:
        ids = [student for _, student in self.students.options]
        at = ids.index(self.students.value) if ids else 0
        self.reload()
        listed = {row.student for row in self.rows if row.needs or self.everyone.value}
        if student := next((each for each in ids[at + 1 :] + ids[:at] if each in listed), None):
            self._show(student)
            return ""
        return "There is nobody else in the list."

    def save(self) -> str:
        return self._decide(reviewing.mark, self.target, self.mark.value, comment=self.comment.value)

    def withdraw(self) -> str:
        return self._decide(reviewing.mark, self.target, None)

    def confirm(self) -> str:
        if (self.mark.value, self.comment.value) != self._saved():
            raise UserError("You have changed the mark or the comment. Press Save to keep that.")
        return self._decide(reviewing.confirm, self.target)

    def confirm_all(self) -> str:
        if not self.armed:
            marks = sum(need.kind == "provisional" for row in self.rows for need in row.needs)
            self.bulk.description, self.bulk.button_style = f"Yes, confirm {count(marks, 'mark')}", "warning"
            return "Press it again to confirm every provisional mark as it stands."
        done = reviewing.confirm(self.opened, who=self.who.value, why="confirmed in bulk")
        self.reload()
        return f"Confirmed {count(done, 'mark')}."

    def report(self) -> str:
        MarksFolder(self.opened).update_report()
        return f"The class report is {Path(self.opened, 'report.html')}."

    def _decide(self, how: Callable[..., object], *what: object, **more: str) -> str:
        assert self.record
        student, target = self.record.student, self.target
        try:
            how(self.opened, student, *what, why=self.why.value, who=self.who.value, seen=self.record, **more)
        except UserError:
            # Show what another marker did meanwhile. What was typed stays, as a draft.
            self.reload()
            raise
        self.mark.value, self.comment.value = self._saved()
        self.why.value = ""
        self.reload()
        if self.record.needs:
            self._edit(self.record.needs[0].target)
        return f"Saved {target}. {label(student, self.record.name)} now has {standing(self.record.row())}."

    def _show(self, student: str | None) -> None:
        self._keep_draft()
        record = reviewing.record_of(self.opened, student) if student else None
        same = record and self.record and record.student == self.record.student
        self.record, target, self.target = record, self.target, ""
        self.students.value = student
        self.work.layout.display = None if record else "none"
        if record:
            self.heading.value = views.heading(record)
            lines = views.target_lines(record)
            self.targets.options = [(line, each) for each, line in lines.items()]
            self.why.value = self.why.value if same else ""
            self._edit(target if same and target in lines else next(iter(lines)))

    def _edit(self, target: str) -> None:
        assert self.record
        self._keep_draft()
        self.target = self.targets.value = target
        self.mark.value, self.comment.value = self.drafts.pop((self.record.student, target), self._saved())
        self.mark.description = "Days late" if target == LATE else "Mark"
        self.mark.disabled = self.save_button.disabled = target in (FILES, OUTDATED)
        self.comment.disabled = target in (FILES, OUTDATED, LATE)
        self.confirm_button.disabled = all(need.target != target for need in self.record.needs)
        self.withdraw_button.disabled = target not in in_force(self.record.history)
        self.detail.value, self.code.value = (
            views.detail(self.record, target),
            views.code(self.record, target),
        )

    def _keep_draft(self) -> None:
        typed = self.mark.value, self.comment.value
        if self.record and self.target and typed != self._saved():
            self.drafts[self.record.student, self.target] = typed

    def _saved(self) -> tuple[str, str]:
        """The mark and the comment as they are stored."""
        assert self.record
        override = in_force(self.record.history).get(self.target)
        values = {mark.key: shown(mark.score) for mark in self.record.marks}
        values[LATE] = "" if self.record.late.days is None else str(self.record.late.days)
        return values.get(self.target, ""), override.comment if override else ""
