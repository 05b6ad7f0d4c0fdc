"""Each speed target as a ratio within one run: `make bench`, or `bench.py SECTION...`. Linux only."""

import csv
import itertools
import statistics
import sys
import tempfile
from pathlib import Path

import exercise
import timing
from copies import copies
from desk import desk
from peers import PEERS
from replays import replays
from timing import BIN, ROOT, report, run, write

from autograder.course.faults import load_faults
from autograder.course.layout import load_course
from autograder.course.stubs import without_markers
from autograder.files import read_text

PEER_TOOLS = ROOT / ".venv-peers" / "bin"
COURSE = load_course(ROOT)
_fresh = itertools.count()


def grade(name, folder, *, cores=1, course=ROOT, out=None):
    """The whole command, with its start-up and every report."""
    out = out or folder.with_name(f"out-{next(_fresh)}")
    done = run(BIN / "autograder", "grade", name, folder, "--out", out, "--course", course, cores=cores)
    with (out / "grades.csv").open(encoding="utf-8-sig") as file:
        return done, [float(row["total"]) for row in csv.DictReader(file)]


def correct(*parts, number=0):
    files = [
        path for name in parts for part in [COURSE.part(name)] for path in (part.reference, part.model_tests)
    ]
    return {path.name: f"{without_markers(read_text(path))}\n# {number}\n" for path in files if path.exists()}


def correct_class(folder, count, *parts):
    return write(
        folder,
        {f"{n:05}/{name}": text for n in range(count) for name, text in correct(*parts, number=n).items()},
    )


def grade_correct(name, folder, **options):
    done, marks = grade(name, folder, **options)
    assert set(marks) == {100}, marks
    return done


def median_seconds(*command, **options):
    """The first run, which compiles, is not counted."""
    return statistics.median([run(*command, **options).seconds for _ in range(6)][1:])


def trash(folder):
    """In turns, since a shared machine's speed drifts."""
    write(folder / "empty", {"test_empty.py": "def test_nothing():\n    pass\n"})
    own, batch = write(folder / "own", correct("trash")), correct_class(folder / "class", 60, "trash")
    starts, checks, runs = [], [], []
    for _ in range(5):
        starts.append(median_seconds(BIN / "pytest", "-q", cwd=folder / "empty"))
        checks.append(median_seconds(BIN / "autograder", "check", "trash", cwd=own))
        runs.append(grade_correct("trash", batch))
    start, check = statistics.median(starts), statistics.median(checks)
    each = statistics.median(done.seconds for done in runs) / 60
    report("pytest on one empty test", start * 1000, "ms")
    report("check trash, whole process, one core", check * 1000, "ms")
    report("  over the pytest start", check / start, "x", most=2)
    report("a correct Trash in a batch of 60, one core", each * 1000, "ms")
    report("  over the pytest start", each / start, "x", most=0.5)
    report("  largest process", max(done.megabytes for done in runs), "MB", most=150)


def games(folder):
    done = grade_correct("games", correct_class(folder / "class", 10, "sudoku", "patjack"))
    report("a correct games with the model tests, batch of 10, one core", done.seconds / 10, "s", most=3)
    own = write(folder / "own", correct("sudoku", "patjack"))
    report(
        "check games, whole process, one core",
        median_seconds(BIN / "autograder", "check", "games", cwd=own),
        "s",
        most=2,
    )


def cores(folder):
    batch = correct_class(folder / "class", 1000, "trash")
    one = grade_correct("trash", batch)
    two, again = (grade_correct("trash", batch, cores=2, out=folder / "out") for _ in range(2))
    report("1,000 correct Trash, two cores", two.seconds, "s")
    report("  two cores against one", one.seconds / two.seconds, "x", least=1.8)
    report("  the first run over a regrade with nothing changed", two.seconds / again.seconds, "x", least=20)


def realistic(folder):
    faults, reference = itertools.cycle(load_faults(COURSE.part("trash"))[::3]), correct("trash")["trash.py"]
    looping = reference.replace("    while _fits(", "    while True:\n        pass\n    while _fits(")
    assert looping != reference
    sources = [
        looping if n % 20 == 0 else next(faults).source if n % 3 == 1 else reference for n in range(200)
    ]
    done, marks = grade(
        "trash",
        write(folder / "class", {f"{n:03}/trash.py": f"{text}# {n}\n" for n, text in enumerate(sources)}),
        cores=2,
    )
    assert [mark == 100 for mark in marks] == [text == reference for text in sources]
    report("200 Trash, a third faulty and one in twenty looping, two cores", done.seconds, "s")


def grade_exercise(folder, count, cores):
    course, batch = (
        write(folder / "course", exercise.course()),
        write(folder / f"class-{count}", exercise.submissions(map(exercise.source, range(count)))),
    )
    done, marks = grade("basics", batch, cores=cores, course=course)
    assert marks == [exercise.right_mark(n) for n in range(count)]
    return done


def scale(folder):
    small, large = (grade_exercise(folder, count, 2) for count in (1000, 10_000))
    report("10,000 of the 40-case exercise, two cores", large.seconds, "s")
    report("  time per submission over that of 1,000", large.seconds / small.seconds / 10, "x", most=1.1)
    report("  largest process", large.megabytes, "MB")
    report("  over that of 1,000", large.megabytes / small.megabytes, "x", most=2)


def peers(folder):
    ours = statistics.median(grade_exercise(folder, 300, 1).seconds for _ in range(3)) / 300
    report("the 40-case exercise in a batch of 300, one core: Deckmark", ours * 1000, "ms")
    # A peer's start-up is per submission, or for nbgrader a few percent at this size.
    count = 30
    for name, grade_with in PEERS.items():
        seconds, marks = grade_with(folder / name, [*map(exercise.source, range(count))], PEER_TOOLS)
        assert marks == [exercise.right_mark(n) for n in range(count)], (name, marks)
        report(f"  {name}, with the same marks", seconds / count * 1000, "ms")
        report(
            f"  {name} over Deckmark",
            seconds / count / ours,
            "x",
            least=1 if name == "gradescope-utils" else 10,
        )


def accidents(folder):
    sources, fair = zip(*exercise.ACCIDENTS.values(), strict=True)
    batch, course = (
        write(folder / "class", exercise.submissions(sources)),
        write(folder / "course", exercise.course()),
    )
    _, ours = grade("basics", batch, course=course)
    assert tuple(ours) == fair
    print("marks out of 40 for:", "; ".join(exercise.ACCIDENTS))
    print(f"  {'Deckmark':<18}", ours)
    for name, grade_with in PEERS.items():
        print(f"  {name:<18}", grade_with(folder / name, sources, PEER_TOOLS)[1])


def lessons(folder):
    print(
        run(sys.executable, Path(__file__).with_name("lessons.py"), cwd=ROOT, cores=2, ok=(0, 1)).output,
        end="",
    )


if __name__ == "__main__":
    sections = {
        each.__name__: each
        for each in (trash, games, cores, realistic, scale, peers, accidents, lessons, replays, desk, copies)
    }
    for chosen in sys.argv[1:] or sections:
        with tempfile.TemporaryDirectory() as scratch:
            sections[chosen](Path(scratch))
    sys.exit(bool(timing.missed))
