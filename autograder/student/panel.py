"""`check_panel`: `check` and `pack` as buttons in a notebook."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from autograder.course.layout import load_course
from autograder.errors import UserError
from autograder.grading.pool import Pool, mark_once, pool_for_one
from autograder.intake.own_folder import own_submission
from autograder.reports.checkup import MORE_TESTS, Checkup, unused_text
from autograder.reports.exhibits import draw
from autograder.reports.pages import render
from autograder.student.pack import pack_with


class CheckPanel(anywidget.AnyWidget):
    """The work is done in a thread, so that the kernel hears Stop, and an interrupt has nothing to break."""

    _esm = render("panel.js")
    _css = render("panel.css")
    path = traitlets.Unicode().tag(sync=True)
    report = traitlets.Unicode().tag(sync=True)
    # While work is under way, this holds what it is at, how many items are done, and how many there are.
    progress: Any = traitlets.List().tag(sync=True)
    # The browser offers this, the zip that was packed last.
    handin = traitlets.Bytes().tag(sync=True)

    def __init__(self, name: str, path: Path | str | None, course: Path | str | None) -> None:
        super().__init__(path=str(path or ""))
        self._name = name
        self._course = load_course(course)
        self._items = self._course.item_names(name)
        self._pool: Pool | None = None
        self._begun: set[str] = set()
        self.on_msg(lambda _, message, __: self.press(message["button"], message.get("path", "")))

    def __repr__(self) -> str:
        return "[Run this cell in JupyterLab to check your work, and to pack it.]"

    def press(self, button: str, path: str) -> threading.Thread | None:
        """Act on a button, and give the thread that does the work, if any was started."""
        if pool := self._pool:
            if button == "stop":
                pool.stop()
            return None
        if not (work := {"check": self._check, "pack": self._pack}.get(button)):
            return None
        self._pool = pool_for_one(
            self._course, self._name, self._hear, public=True, replays=button == "check"
        )
        self._begun.clear()
        with self.hold_sync():
            self.path = path
            self.handin = b""
            self.progress = ["Starting", 0, len(self._items)]
        thread = threading.Thread(target=self._run, args=(work, self._pool), daemon=True)
        thread.start()
        return thread

    def _run(self, work: Callable[[Pool, str | None], str], pool: Pool) -> None:
        try:
            # Windows puts quotes round a path when it is copied.
            self.report = work(pool, self.path.strip().strip("\"'") or None)
        except Exception as error:  # Nothing else would show it: a thread has no cell.
            known = isinstance(error, UserError | OSError)
            self.report = render("trouble.html", text=str(error) if known else f"Deckmark failed: {error!r}")
        finally:
            self._pool = None
            self.progress = []

    def _hear(self, item: str) -> None:
        self._begun.add(item)
        self.progress = [f"Testing {item.partition('.')[2]}", len(self._begun) - 1, len(self._items)]

    def _check(self, pool: Pool, path: str | None) -> str:
        result = mark_once(pool, own_submission(self._course, self._name, path))
        return render("check.html", checkup=Checkup(result), draw=draw)

    def _pack(self, pool: Pool, path: str | None) -> str:
        course = self._course
        packed = pack_with(lambda work: mark_once(pool, work), course, self._name, path, course.root)
        self.handin = packed.path.read_bytes()
        checkup = Checkup(packed.result)
        warnings = checkup.pack_warnings(packed.missing, "Check your work")
        verdict = checkup.verdict.removesuffix(MORE_TESTS)
        return render(
            "packed.html",
            packed=packed,
            files=checkup.files,
            warnings=warnings,
            verdict=verdict,
            unused=unused_text(packed.unused),
        )


def check_panel(name: str, path: Path | str | None = None, *, course: Path | str | None = None) -> CheckPanel:
    """Make a widget that checks and packs an assignment or part. `path` is as for `check`."""
    return CheckPanel(name, path, course)
