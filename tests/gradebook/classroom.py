"""A tiny course and a made-up class, for the tests of grading, marking and export."""

import csv
import json
import os
import subprocess
import sys
import time
import zipfile
from fractions import Fraction

import psutil
from msgspec.structs import replace

from autograder.grading.folder import MarksFolder
from autograder.grading.grade import grade
from autograder.marking.results import held

RIGHT = "def double(n):\n    return 2 * n\n\n\ndef half(n):\n    return n // 2\n"
# 6 of the 10 marks, and 4.
BAD_HALF = RIGHT.replace("n // 2", "n")
BAD_DOUBLE = RIGHT.replace("2 * n", "n")
POLICY = "deadline = 2031-03-04T17:00:00\nlate = { percent_per_day = 10, max_days = 5 }\n"
RUBRIC = 'title = "Sums"\ntotal = 10\n[[item]]\nid = "double"\nmarks = 6\n[[item]]\nid = "half"\nmarks = 4\n'
COMMENTS = '[[item]]\nid = "comments"\nmarks = 2\nkind = "comments"\n'
HIDDEN = '''from autograder import item


@item("double")
def test_double(sums):
    """Twice four is eight."""
    assert sums.double(4) == 8


@item("half")
def test_half(sums):
    """Half of four is two."""
    assert sums.half(4) == 2
'''
# Only a failing test waits this long.
PATIENCE = 120


class Classroom:
    def __init__(self, root):
        self.root = root
        self.course, self.work, self.out = root / "course", root / "work", root / "marks"
        self.scratch = root / "tmp"
        self.hidden = self.course / "solutions/sums/hidden/test_hidden.py"
        self.rubric = self.course / "coursework/sums/rubric.toml"
        self.reference = self.course / "solutions/sums/sums.py"
        write(self.hidden, HIDDEN)
        write(self.rubric, RUBRIC)
        write(self.reference, RIGHT)
        write(self.course / "coursework/sums/sums.py", "def double(n): ...\n\n\ndef half(n): ...\n")
        self.settings("")
        self.scratch.mkdir()

    def settings(self, text):
        top = (
            'title = "Made up"\ntimezone = "Europe/London"\n[[assignment]]\nname = "sums"\nparts = ["sums"]\n'
        )
        write(self.course / "coursework/course.toml", top + text)

    def needs_one_process(self):
        """Make a hidden test read the student's source, and let the plain run judge."""
        self.settings('judge = "plain"\n')
        reading = '__import__("inspect").getsource(sums.half) and sums.half(4)'
        edit(self.hidden, "sums.half(4)", reading)

    def mark_comments(self):
        """Add an item that staff confirm. `propose` gives it a known mark."""
        write(self.rubric, RUBRIC.replace("total = 10", "total = 12") + COMMENTS)

    def propose(self):
        """Store a provisional 1 for the comments of all who handed in, whatever the grader made of them."""
        book = MarksFolder(self.out)
        for student, stem in book.manifest().students.items():
            summary, result = book.summary(student, stem), book.record(student, stem).result
            *code, comments = result.items
            items = (
                *code,
                replace(comments, score=Fraction(not summary.fingerprints.empty), status="provisional"),
            )
            book.publish(stem, replace(result, items=items), summary.fingerprints, summary.context)
        book.write_table()

    def disagree(self, item_id, **plain_scores):
        """Store each student's result as if the plain run had given the item that mark."""
        book = MarksFolder(self.out)
        for student, score in plain_scores.items():
            stem = book.manifest().students[student]
            summary, result = book.summary(student, stem), book.record(student, stem).result
            items = list(result.items)
            at = [item.id for item in items].index(item_id)
            item = replace(items[at], plain_score=Fraction(score), details=())
            items[at] = held(item, [f"The two runs disagree on test_{item_id}."], public=False)
            book.publish(stem, replace(result, items=tuple(items)), summary.fingerprints, summary.context)
        book.write_table()

    def hand_in(self, **sources):
        for student, source in sources.items():
            write(self.work / student / "sums.py", source)

    def zip(self, files):
        self.work = self.root / "download.zip"
        with zipfile.ZipFile(self.work, "w") as archive:
            for name, text in files.items():
                archive.writestr(name, text)

    def file(self, name, text):
        return write(self.root / name, text)

    def grade(self, **options):
        return grade("sums", self.work, self.out, **{"course": self.course, "jobs": 1} | options)

    def start(self, *arguments, **options):
        """The command line. All that it starts can be known by its TMPDIR."""
        command = [sys.executable, "-m", "autograder", *map(str, arguments), "--course", self.course]
        env = os.environ | {"TMPDIR": str(self.scratch), "PYTHONUTF8": "1"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        return subprocess.Popen(command, env=env, cwd=self.root, start_new_session=True, **pipes, **options)

    def start_grade(self, *arguments, **options):
        return self.start("grade", "sums", self.work, "--out", self.out, *arguments, **options)

    def run(self, *arguments):
        return finish(self.start(*arguments))

    def processes(self):
        found = psutil.process_iter(["environ", "cmdline", "status"])
        # A sandbox has an environment of its own, and gets the folder among its arguments.
        ours = [
            each
            for each in found
            if (each.info["environ"] or {}).get("TMPDIR") == str(self.scratch)
            or any(json.dumps(str(self.scratch)) in word for word in each.info["cmdline"] or ())
        ]
        return [each for each in ours if each.info["status"] != psutil.STATUS_ZOMBIE]

    def table(self):
        with (self.out / "grades.csv").open(encoding="utf-8", newline="") as file:
            return {row["student"]: row for row in csv.DictReader(file)}

    def totals(self):
        return {student: row["total"] for student, row in self.table().items()}

    def result(self, stem):
        return json.loads((self.out / "results" / f"{stem}.json").read_bytes())

    def feedback(self, stem):
        return (self.out / "feedback" / f"{stem}.html").read_text(encoding="utf-8")

    def stored(self):
        files = (path for path in self.out.rglob("*") if path.is_file() and ".locks" not in path.parts)
        return {path.relative_to(self.out).as_posix(): path.read_bytes() for path in files}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    write(path, text.replace(old, new))


def finish(process):
    out, error = process.communicate(timeout=PATIENCE)
    return subprocess.CompletedProcess(process.args, process.returncode, out, error)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.01)
