"""One click of Run my code: a check of the student's file, and then the chapters that show its verdict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, cast

import autograder
from walkthrough.examiner import MOST_STEPS, Examiner, Recorded
from walkthrough.steps import Step
from walkthrough.verdict import Verdict

# Makes an examiner from the seed.
Chapter = Callable[[int], Examiner]
# Hears how much of the run is done, from 0 to 1, and what is under way.
Progress = Callable[[float, str], None]
# The check takes about this share of a run's time.
CHECKING = 0.6


@dataclass
class Run:
    part: str
    path: Path | None
    seed: int
    chapters: Sequence[Chapter]
    verdict: Verdict = field(init=False)
    steps: list[Step[Any]] = field(default_factory=list)
    # Where it halted: the chapter, and the number of the block that made the call.
    halt: tuple[Chapter, int] | None = None

    @property
    def blamed(self) -> str:
        """The function that left the rules at the last step, if one did."""
        return self.steps[-1].findings[-1].function if self.halt else ""

    def examine(self, progress: Progress) -> None:
        def report(item: str, share: float) -> None:
            progress(share * CHECKING, f"testing {item}")

        self.verdict = Verdict(autograder.check(self.part, self.path, replays=True, on_item=report))
        try:
            self.play(lambda share, words: progress(CHECKING + share * (1 - CHECKING), words))
        except (autograder.StudentError, autograder.Stopped):
            # The file cannot even be loaded, and the check has said why.
            if not self.verdict.is_fixing:
                raise
        if self.verdict.is_fixing and not self.halt:
            # A game that went well would only suggest that nothing is wrong.
            self.steps.clear()

    def play(self, progress: Progress) -> None:
        """Each chapter gets a fresh module and time limit. The first wrong step ends the run."""

        def report(done: int, title: str, steps: int) -> None:
            share = (done + min(steps / MOST_STEPS, 1)) / len(self.chapters)
            progress(share, f"{title}, step {len(self.steps) + steps + 1:,}")

        for done, chapter in enumerate(self.chapters):
            examiner = chapter(self.seed)
            if not examiner.is_wanted(self.verdict):
                continue
            examiner.progress = partial(report, done, examiner.title)
            examiner.progress(0)
            self.steps += self.follow(examiner)
            if self.steps[-1].kind == "halt":
                self.halt = chapter, examiner.blocks
                return

    def follow(self, examiner: Examiner) -> list[Step[Any]]:
        with autograder.open_work(self.part, self.path, seed=self.seed) as work:
            return examiner.run(work, self.verdict)

    def replay(self, alive: Callable[[], object]) -> str | None:
        """The same seed leads to the same wrong call, which is now recorded. `alive` may end it early."""
        if not self.halt:
            return None
        examiner = self.halt[0](self.seed)
        examiner.to_record, examiner.progress = self.halt[1], lambda _: alive()
        try:
            self.follow(examiner)
        except Recorded as recorded:
            return cast(str | None, recorded.args[0])
        return None
