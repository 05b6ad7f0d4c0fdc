"""One click of Run my code: the student's file, taken through a lesson's chapters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, cast

import autograder
from walkthrough.examiner import MOST_STEPS, Examiner, Recorded
from walkthrough.steps import Finding, Step

# Makes an examiner from the open work and the seed.
Chapter = Callable[[Any, int], Examiner]
# Hears how much of the run is done, from 0 to 1, and what is under way.
Progress = Callable[[float, str], None]


@dataclass
class Run:
    part: str
    path: Path | None
    seed: int
    chapters: Sequence[Chapter]
    steps: list[Step[Any]] = field(default_factory=list)
    # The file that was read, and the engine's notes on it.
    file: str = ""
    notes: Sequence[Any] = ()
    # Where it halted: the chapter, and the number of the block that made the call.
    halt: tuple[Chapter, int] | None = None

    @property
    def findings(self) -> list[Finding]:
        return [finding for step in self.steps for finding in step.findings]

    @property
    def mistakes(self) -> list[Any]:
        return [note for note in self.notes if note.mistake]

    @property
    def halted(self) -> bool:
        return bool(self.steps) and self.steps[-1].kind == "halt"

    def examine(self, progress: Progress) -> None:
        """Each chapter gets a fresh module and time limit. The first wrong step ends the run."""

        def report(done: int, title: str, steps: int) -> None:
            share = (done + min(steps / MOST_STEPS, 1)) / len(self.chapters)
            progress(share, f"{title}, step {len(self.steps) + steps + 1:,}")

        for done, chapter in enumerate(self.chapters):
            with autograder.open_work(self.part, self.path, seed=self.seed) as work:
                self.file, self.notes = work.file, work.notes
                examiner = chapter(work, self.seed)
                examiner.progress = partial(report, done, examiner.title)
                examiner.progress(0)
                steps = examiner.run()
            self.steps += without_waiting(steps) if self.mistakes else steps
            if self.halted:
                self.halt = chapter, examiner.blocks
                return

    def replay(self, alive: Callable[[], object]) -> str | None:
        """The same seed leads to the same wrong call, which is now recorded. `alive` may end it early."""
        if not self.halt:
            return None
        with autograder.open_work(self.part, self.path, seed=self.seed) as work:
            examiner = self.halt[0](work, self.seed)
            examiner.to_record, examiner.progress = self.halt[1], lambda _: alive()
            try:
                examiner.run()
            except Recorded as recorded:
                return cast(str | None, recorded.args[0])
        return None


def without_waiting(steps: list[Step[Any]]) -> list[Step[Any]]:
    """A slip can make a written function look unwritten, so "not yet" is not said of a file that has one."""
    return [
        replace(step, findings=tuple(finding for finding in step.findings if finding.verdict != "not yet"))
        for step in steps
        if step.kind != "wait"
    ]
