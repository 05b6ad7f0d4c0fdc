"""Fuzz the rescue, the choice of files, LMS names and zips, under a cap on memory.

python tests/fuzz/intake.py [SECONDS] [SEED]

It prints the seed of the first case of each kind of fault, and exits with 1 if there was any. POSIX only.
"""

import io
import json
import random
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
import zipfile
from collections import Counter
from pathlib import Path

import msgspec

from autograder.course.layout import load_course
from autograder.errors import UserError
from autograder.intake.submissions import open_class
from autograder.intake.work import find_work
from autograder.source.rescue import MAX_ROUNDS, read_python

ROOT = Path(__file__).parents[2]
MEMORY_BYTES = 1_000_000_000
CPU_SECONDS_PER_CASE = 5
PARTS = load_course(ROOT).parts("sudoku")
SOURCES = [path.read_text(encoding="utf-8") for path in sorted(ROOT.glob("solutions/*/*.py"))]
CODE = [
    *"()[]{}:;,@#\\\n\n\n\t \0\f\r'\"\xa0\u200b\ufeff\ud800“%!?",
    *['"""', "'''", "    ", "\n    ", "\n        ", "\\\n", "def ", "class ", "async ", "else:", "try:"],
    *["def f(self):", "class A:", "class B(A): pass", "@property\n", "@x.setter\n", "if x:", "finally:"],
    *["global x\n", "x = 1\n", "nonlocal x", "return", "yield", "from __future__ import annotations\n"],
    *["import tools\n", "from . import *\n", "from lib.tools import a\n", "f'{", "lambda", "__debug__"],
]
NAMES = [
    "leeann_LATE_101_9001_sudoku-1.py",
    "anon_Qx7Tb_9001_work.zip",
    "Ann Lee_701_assignsubmission_file/sudoku.py",
    "Lab 2_alee_attempt_2031-03-04-21-17-45_sudoku.py",
    "Lab 2_alee_attempt_2031-03-04-21-17-45.txt",
    "51-900 - Ann Lee - Mar 4, 2031 917 PM/sudoku.py",
    "submission_1/sudoku.py",
    "submission_metadata.yml",
    *["ann/sudoku.py", "ann/test_sudoku.py", "ann/lib/tools.py", "ann/a.ipynb", "bo.zip", "sudoku.py"],
]
NAME_PIECES = [*"_-./\\ 019:\n(٣王", "..", "../", " - ", "_1_2_", ".zip", ".py", "C:", "__init__"]
METADATA = (
    "submission_1:\n  :submitters:\n  - :name: A\n    :sid: 1\n  :created_at: 2031-03-04 21:17:45.1 Z\n"
)


def mutate(rng, text, pieces):
    for _ in range(rng.choice([0, 1, 1, 2, 5, 30])):
        at = rng.randint(0, len(text))
        added = rng.choice(["", rng.choice(pieces), rng.choice(pieces) * rng.choice([1, 2, 3, 300])])
        text = text[:at] + added + text[at + rng.choice([0, 0, 1, 4, 40]) :]
    return text


def source(rng):
    if rng.random() < 0.6:
        return "".join(rng.choices(CODE, k=rng.randint(1, 40)))
    return mutate(rng, rng.choice(SOURCES), CODE)


def check_source(read):
    with warnings.catch_warnings(action="ignore"):
        compile(read.code, "", "exec")
    assert not read.code or read.code.count("\n") == read.text.count("\n"), "lines moved"


def fuzz_rescue(rng, _):
    read, notes = read_python("work.py", source(rng))
    check_source(read)
    msgspec.json.encode((read, notes))
    if read.text.count("global") + read.text.count("__future__") < MAX_ROUNDS:
        assert not any(note.review for note in notes), "the whole file was given up"


def content(rng, name, depth):
    if name.endswith(".zip") and depth < 2:
        return archive(rng, depth + 1)
    text = source(rng)
    if name.endswith(".yml"):
        text = mutate(rng, METADATA, [*":-[]{}&*!\n '", "\n...\n"])
    elif name.endswith(".txt"):
        text = mutate(rng, "Name: Ann Lee (alee)\n", NAME_PIECES)
    elif name.endswith(".ipynb"):
        cells = [{"cell_type": "code", "source": each, "metadata": {}} for each in (text, "%%writefile a\nb")]
        text = mutate(rng, json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}), [*'{}[]",1'])
    return text.encode(rng.choice(["utf-8", "utf-8", "utf-16", "cp1252"]), "replace")


def archive(rng, depth=0):
    buffer = io.BytesIO()
    chosen = rng.sample(NAMES, rng.randint(1, 3))
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as file:
        for name in rng.choices(chosen, k=rng.randint(1, 5)):
            file.writestr(mutate(rng, name, NAME_PIECES) or "a", content(rng, name, depth))
    data = bytearray(buffer.getvalue())
    for _ in range(rng.choice([0, 0, 0, 1, 5])):
        data[-rng.randint(1, min(len(data), rng.choice([300, 10**6])))] = rng.choice(
            [0, 255, rng.randrange(256)]
        )
    return bytes(data)


def fuzz_class(rng, scratch):
    path = scratch / "class.zip"
    path.write_bytes(archive(rng))
    try:
        with open_class(path, PARTS) as found:
            submissions = [entry.read() for entry in found.entries]
    except UserError:
        return
    ids = [submission.student.id for submission in submissions]
    assert all(ids) and ids == sorted(set(ids)), "ids are empty or repeated"
    for submission in submissions:
        work = find_work(submission, PARTS[0])
        msgspec.json.encode((submission, work, found.skipped))
        for read in filter(None, [work.main, work.tests, *work.helpers.values()]):
            check_source(read)


def too_slow(*_):
    raise KeyboardInterrupt("too slow")


def main(seconds=60, seed=0):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGVTALRM, too_slow)
    faults, first, end = Counter(), seed, time.monotonic() + seconds
    with tempfile.TemporaryDirectory() as scratch:
        while time.monotonic() < end:
            signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS_PER_CASE)
            try:
                (fuzz_rescue, fuzz_class)[seed % 2](random.Random(seed), Path(scratch))
            except (Exception, KeyboardInterrupt) as error:
                if not error.args and isinstance(error, KeyboardInterrupt):
                    raise
                place = traceback.extract_tb(error.__traceback__)[-1]
                kind = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
                if not faults[kind]:
                    print(f"seed {seed}: {kind}: {error}", flush=True)
                faults[kind] += 1
            seed += 1
    print(f"{seed - first} cases, {faults.total()} faults", dict(faults))
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
