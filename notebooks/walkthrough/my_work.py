"""Run my code: the panel that steps through the student's own file."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets as widgets

import autograder
from walkthrough.background import Background
from walkthrough.run import Chapter, Run
from walkthrough.stepper import Panel, Stepper, button, note, reveal, row
from walkthrough.steps import Step
from walkthrough.summary import needs_example, summary


def file_box(part: str, path: str | Path | None) -> widgets.Text:
    box = widgets.Text(str(path or ""), description="File", placeholder=f"coursework/{part}/{part}.py")
    return box.add_class("dm-file")


def chosen(box: widgets.Text) -> Path | None:
    # Windows puts quotes round a path when it is copied.
    text = box.value.strip().strip("\"'")
    return Path(text).expanduser() if text else None


class RunMyCode(Panel):
    """The lesson's stepper, with the student's functions taking the steps."""

    def __init__(
        self,
        part: str,
        path: str | Path | None,
        chapters: Callable[[], Sequence[Chapter]],
        view: Callable[[Step[Any]], str],
        options: Sequence[widgets.Widget] = (),
        jumps: Mapping[str, str] | None = None,
    ) -> None:
        self.part, self.chapters = part, chapters
        self.file = file_box(part, path)
        self.background = Background(self.fail)
        self.status = widgets.HTML().add_class("dm-status-line")
        self.bar = widgets.FloatProgress(max=1).add_class("dm-progress")
        self.stepper: Stepper[Any] = Stepper(self.start, view, 1, options, jumps)
        # Holds the replay of the wrong step, or the failed test where there is no such step.
        self.evidence = widgets.VBox().add_class("dm-step-through")
        self.player = widgets.VBox([self.stepper.controls, self.stepper.screen])
        start = button("Run my code", self.stepper.load, "play-circle", primary=True)
        buttons = row(start, button("Stop", self.stop, "stop"), self.file, self.stepper.settings)
        self.say("")
        super().__init__(
            "mine",
            f"to step through your own {part}.py",
            [buttons, self.status, self.bar, self.evidence, self.player],
        )

    def say(self, status: str, busy: bool = False) -> None:
        self.status.value = status
        self.offer(None)
        reveal(self.bar, busy)
        reveal(self.player, False)

    def start(self, seed: int) -> None:
        run = Run(self.part, chosen(self.file), seed, self.chapters())
        self.background.stop()
        self.progress(0, "reading your file")
        self.background.start(partial(self.examine, run))

    def progress(self, share: float, words: str) -> None:
        self.bar.value = share
        self.say(note("not-yet", "Running your code…", words), busy=True)

    def examine(self, run: Run) -> None:
        run.examine(lambda *news: self.background.report(partial(self.progress, *news)))
        with self.background.showing(last=not run.halt):
            self.stepper.show(run.steps)
            self.say(summary(run))
            reveal(self.player, bool(run.steps))
            if run.halt:
                self.offer(widgets.HTML("Recording that call, to step through it…"))
            elif needs_example(run):
                self.offer(autograder.example_view(run.verdict.first))
        if run.halt:
            replay = None
            # The verdict stands, whatever has happened to the file since.
            with suppress(autograder.UserError, autograder.SandboxError):
                replay = run.replay(partial(self.background.report, lambda: None))
            with self.background.showing(last=True):
                self.offer(autograder.replay_view(replay) if replay else None)

    def offer(self, evidence: widgets.Widget | None) -> None:
        old, self.evidence.children = self.evidence.children, [evidence] if evidence else []
        for widget in old:
            widget.close()

    def stop(self) -> None:
        if not self.background.stop():
            return
        if self.evidence.children:
            self.offer(None)
        else:
            self.say(note("not-yet", "Stopped.", "Nothing was judged. Run my code starts again."))

    def fail(self, error: BaseException) -> None:
        self.say(note("wrong", "✗ Your file could not be run.", str(error)))
