"""The exercise as each peer usually takes it. Each function gives the seconds for a class, and its marks."""

import csv
import json
import re

import exercise
import lab
from timing import run, write

ASSERTS = [f"{name}(*{args!r}) == {right!r}" for name, args, right in exercise.CASES]


def _each(folder, sources, peers, command, read_mark):
    """These peers start a process for each submission."""
    write(folder / "class", exercise.submissions(sources))
    students = sorted((folder / "class").iterdir())
    runs = [run(*command, cwd=student, path=peers, ok=(0, 1, 2)) for student in students]
    return sum(each.seconds for each in runs), [read_mark(*pair) for pair in zip(students, runs, strict=True)]


def plain_pytest(folder, sources, peers):
    write(folder, {"tests/test_basics.py": "import pytest, basics\n" + exercise.parametrized_tests()})
    command = (peers / "python", "-m", "pytest", "-q", "--tb=no", "-p", "no:cacheprovider", folder / "tests")
    return _each(
        folder,
        sources,
        peers,
        command,
        lambda _, done: sum(map(int, re.findall(r"(\d+) passed", done.output))),
    )


def gradescope_utils(folder, sources, peers):
    tests = "".join(
        f"    @weight(1)\n    def test_{n}(self):\n        self.assertEqual({name}(*{args!r}), {right!r})\n"
        for n, (name, args, right) in enumerate(exercise.CASES)
    )
    files = {
        "tests/test_basics.py": "import unittest\n"
        "from gradescope_utils.autograder_utils.decorators import weight\n"
        f"from basics import *\nclass Basics(unittest.TestCase):\n{tests}",
        "run_tests.py": "import sys, unittest\n"
        "from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner\n"
        f"sys.path.insert(0, '.')\nsuite = unittest.defaultTestLoader.discover({str(folder / 'tests')!r})\n"
        "with open('results.json', 'w') as file:\n    JSONTestRunner(stream=file).run(suite)\n",
    }
    command = (peers / "python", write(folder, files) / "run_tests.py")
    return _each(folder, sources, peers, command, lambda student, _: _json(student / "results.json")["score"])


def check50(folder, sources, peers):
    checks = "".join(
        f'@check50.check()\ndef case_{n}():\n    """case {n}"""\n'
        f"    if not check50.py.import_('basics.py').{condition}:\n        raise check50.Failure('wrong')\n"
        for n, condition in enumerate(ASSERTS)
    )
    write(
        folder,
        {
            "checks/.cs50.yml": "check50: true\n",
            "checks/__init__.py": f"import check50, check50.py\n{checks}",
        },
    )
    command = (peers / "check50", "--dev", folder / "checks", "-o", "json", "--output-file", "results.json")

    def mark(student, _):
        return sum(each["passed"] is True for each in _json(student / "results.json")["results"])

    return _each(folder, sources, peers, command, mark)


def otter(folder, sources, peers):
    for function in exercise.FUNCTIONS:
        cases = "".join(
            f"@test_case(points=1)\ndef test_{n}({function}):\n    assert {condition}\n"
            for n, condition in enumerate(ASSERTS)
            if condition.startswith(function)
        )
        header = f"from otter.test_files import test_case\nOK_FORMAT = False\nname = {function!r}\n"
        write(folder, {f"tests/{function}.py": header + cases})
    run(peers / "otter", "generate", "--no-requirements", "-o", "autograder.zip", cwd=folder, path=peers)
    command = (peers / "otter", "run", "--no-logo", "-a", folder / "autograder.zip", "basics.py")

    def mark(student, _):
        return sum(each.get("score", 0) for each in _json(student / "results.json")["tests"])

    return _each(folder, sources, peers, command, mark)


def nbgrader(folder, sources, peers):
    def notebook(answer):
        tests = [lab.test_cell(f"assert {each}", f"case{n}") for n, each in enumerate(ASSERTS)]
        return lab.notebook([lab.cell(answer, "answer", solution=True), *tests])

    source = notebook(f"### BEGIN SOLUTION\n{exercise.source()}\n### END SOLUTION")
    return nbgrader_batch(folder, source, map(notebook, sources), peers)


def nbgrader_batch(folder, source, notebooks, peers, given=()):
    files = {f"submitted/{n:05}/lab/lab.ipynb": text for n, text in enumerate(notebooks)}
    files |= {f"source/lab/{name}": text for name, text in {"lab.ipynb": source, **dict(given)}.items()}
    write(folder, files | {"nbgrader_config.py": "c = get_config()\n"})
    run(peers / "nbgrader", "generate_assignment", "lab", cwd=folder, path=peers)
    seconds = run(peers / "nbgrader", "autograde", "lab", cwd=folder, path=peers).seconds
    run(peers / "nbgrader", "export", cwd=folder, path=peers)
    with (folder / "grades.csv").open(encoding="utf-8") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: row["student_id"])
    return seconds, [float(row["score"]) for row in rows]


def _json(path):
    return json.loads(path.read_text(encoding="utf-8"))


PEERS = {
    "gradescope-utils": gradescope_utils,
    "pytest": plain_pytest,
    "check50": check50,
    "nbgrader": nbgrader,
    "otter": otter,
}
