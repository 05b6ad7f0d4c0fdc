"""Running a file through a lesson, in the real sandbox."""

from pathlib import Path

from walkthrough.patjack import lesson as patjack
from walkthrough.run import Run
from walkthrough.sudoku import lesson as sudoku
from walkthrough.trash import lesson as trash

from autograder.course.faults import load_faults
from autograder.course.layout import load_course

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
    """One chapter of a run, which is quicker than all of it."""
    done = Run(part, path, seed, [LESSONS[part].run_my_code(**size).chapters()[number]])
    done.examine(lambda *_: None)
    return done


def verdicts(panel):
    return {finding.verdict for step in panel.stepper.steps for finding in step.findings} - {"possible"}


def saved(folder, part, source):
    path = folder / f"{part}.py"
    path.write_text(source, encoding="utf-8")
    return path


def with_fault(folder, part, name):
    [fault] = [fault for fault in load_faults(PARTS[part]) if fault.name == name]
    return saved(folder, part, fault.source)


def reference_with(folder, part, ending):
    return saved(folder, part, PARTS[part].reference.read_text(encoding="utf-8") + "\n" + ending)
