"""Running a file through a lesson, in the real sandbox."""

import re
from html import unescape
from pathlib import Path

from walkthrough.patjack import lesson as patjack
from walkthrough.run import Run
from walkthrough.sudoku import lesson as sudoku
from walkthrough.trash import lesson as trash
from walkthrough.verdict import Verdict

from autograder.course.faults import load_faults
from autograder.course.layout import load_course
from autograder.marking.results import Result, as_shown, scored

COURSE = load_course(Path(__file__).parents[2])
LESSONS = {"trash": trash, "sudoku": sudoku, "patjack": patjack}
PARTS = {name: COURSE.part(name) for name in LESSONS}


def run(part, path=None, seed=1, **size):
    panel = LESSONS[part].run_my_code(path, **size)
    panel.stepper.seed.value = seed  # A new seed starts a run by itself.
    if not panel.status.value:
        panel.stepper.load()
    panel.background.wait()
    return panel


def chapter(part, number, path, seed=1, **size):
    """The steps of one chapter, for work that is taken to pass its public tests. It is quicker than a run."""
    done = Run(part, path, seed, [LESSONS[part].run_my_code(**size).chapters()[number]])
    done.verdict = all_passed(part)
    done.play(lambda *_: None)
    return done.steps


def all_passed(part):
    items = [as_shown(scored(part, item, item.max, ""), item, public=True) for item in PARTS[part].items]
    return Verdict(Result(student="", assignment=part, items=tuple(items), sandbox=""))


def findings(steps):
    return [finding for step in steps for finding in step.findings]


def verdicts(steps):
    return {finding.verdict for finding in findings(steps)}


def text_of(html):
    return unescape(re.sub(r"<[^>]*>", "", html))


def saved(folder, part, source):
    path = folder / f"{part}.py"
    path.write_text(source, encoding="utf-8")
    return path


def with_fault(folder, part, name):
    [fault] = [fault for fault in load_faults(PARTS[part]) if fault.name == name]
    return saved(folder, part, fault.source)


def reference_with(folder, part, ending):
    return saved(folder, part, PARTS[part].reference.read_text(encoding="utf-8") + "\n" + ending)
