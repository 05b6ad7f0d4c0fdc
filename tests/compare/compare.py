"""Checks that a change moves no mark: grades the same classes with two engines, and compares all they store.

    python tests/compare/compare.py COMMIT [FOLDER]

The classes are made up. There is a demo class for each bundled assignment and each template, and a class with
one student for each seeded fault. What COMMIT stores is kept in FOLDER, so later runs grade only once.
"""

import difflib
import io
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from autograder.course.faults import load_faults
from autograder.course.layout import load_course

ROOT = Path(__file__).resolve().parents[2]
TEMPLATES = ROOT / "autograder" / "authoring" / "template"
# These are the checksums that cover the engine's own files, and the time at which a report was made.
ALWAYS_DIFFERS = re.compile(r'"(engine|grader)": "\w+"|<!-- (similar )?[0-9a-f]{32} -->|Made <time .*</time>')
MOST_LINES_SHOWN = 12


def autograder(engine, *arguments):
    environment = os.environ | {"PYTHONPATH": str(engine)}
    command = [sys.executable, "-P", "-m", "autograder", *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(command)} ended with {done.returncode}:\n{done.stdout}{done.stderr}")


def write_class_of_faults(part, folder):
    reference = part.read_solution(part.reference, markers=False)
    for number, fault in enumerate(load_faults(part), 1):
        student = folder / f"fault-{number:03}"
        student.mkdir(parents=True)
        for name, data in part.as_handed_in(reference | {fault.piece: fault.source}).items():
            (student / name).write_bytes(data)


def grade_classes(engine, inputs, out):
    """Both engines work in `inputs`, since the stored files hold its path. The marks then move to `out`."""
    shutil.rmtree(inputs, ignore_errors=True)
    course, marks = load_course(ROOT), inputs / "marks"
    parts = {}
    for assignment in course.settings.assignments:
        autograder(engine, "demo", assignment.name, "--course", ROOT, "--out", marks / "demo")
        parts |= {part.name: part for part in course.parts(assignment.name)}
    for name, part in parts.items():
        write_class_of_faults(part, inputs / name)
        autograder(engine, "grade", name, inputs / name, "--course", ROOT, "--out", marks / "faults" / name)
    for kind in sorted(folder.name for folder in TEMPLATES.iterdir() if folder.is_dir()):
        autograder(engine, "new", "week", "--kind", kind, "--course", inputs / kind)
        autograder(engine, "demo", "week", "--course", inputs / kind, "--out", marks / "templates" / kind)
    shutil.rmtree(out, ignore_errors=True)
    marks.rename(out)


def stored_files(folder):
    return {
        str(path.relative_to(folder)): ALWAYS_DIFFERS.sub("", path.read_text(encoding="utf-8"))
        for path in sorted(folder.rglob("*"))
        if path.suffix in (".json", ".csv", ".html")
    }


def count_differences(before, after):
    """Prints the start of each difference."""
    old, new = stored_files(before), stored_files(after)
    changed = [name for name in old | new if old.get(name) != new.get(name)]
    for name in changed:
        lines = difflib.unified_diff(
            old.get(name, "").splitlines(), new.get(name, "").splitlines(), n=0, lineterm=""
        )
        print(name, *(line[:200] for line in list(lines)[2:MOST_LINES_SHOWN]), sep="\n    ")
    print(f"{len(changed)} of {len(old | new)} stored files differ.")
    return len(changed)


def main(commit, folder):
    name = subprocess.check_output(["git", "rev-parse", "--short", commit], cwd=ROOT, text=True).strip()
    engine, before, after = folder / f"engine-{name}", folder / f"marks-{name}", folder / "marks-now"
    if not before.exists():
        archive = subprocess.check_output(["git", "archive", commit, "autograder"], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(engine)
        grade_classes(engine, folder / "inputs", before)
    grade_classes(ROOT, folder / "inputs", after)
    return 1 if count_differences(before, after) else 0


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    kept_in = sys.argv[2] if len(sys.argv) == 3 else tempfile.mkdtemp(prefix="deckmark-compare-")
    sys.exit(main(sys.argv[1], Path(kept_in).resolve()))
