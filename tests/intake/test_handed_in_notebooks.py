"""Notebooks that are handed in to a part which asks for a module."""

import json

import pytest

from autograder.course.layout import load_course
from autograder.intake.candidates import Candidate, find_candidates, mentioning
from autograder.intake.records import Submission
from autograder.intake.work import find_work
from autograder.marking.marker import Marker

STUB = "total = None\n\n\ndef spell(n):\n    raise NotImplementedError\n"
COURSE = {
    "coursework/course.toml": 'title = "C"\n[[assignment]]\nname = "lab"\nparts = ["lab"]\n',
    "coursework/lab/rubric.toml": 'title = "Lab"\ntotal = 3\n'
    '[[item]]\nid = "total"\nmarks = 1\n[[item]]\nid = "spell"\nmarks = 2\n',
    "coursework/lab/lab.py": STUB,
    "solutions/lab/lab.py": "total = 6\n\n\ndef spell(n):\n    print(['no', 'one'][n])\n",
    "solutions/lab/hidden/test_lab.py": '''\
from autograder import item

@item("total")
def test_total(lab):
    """Adds up."""
    assert lab.total == 6

@item("spell")
def test_spell(lab, capsys):
    """Prints a word."""
    lab.spell(1)
    assert capsys.readouterr().out == "one\\n"
''',
}
WORDS = "WORDS = ['no', 'one']"
SPELL = "def spell(n):\n    print(WORDS[n])"


def notebook(*cells):
    """A cell that is not code is given as its kind and its source."""
    pairs = [("code", cell) if isinstance(cell, str) else cell for cell in cells]
    listed = [{"cell_type": kind, "source": text, "metadata": {}, "outputs": []} for kind, text in pairs]
    return json.dumps({"cells": listed, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def submission(files):
    return Submission(files={name: text.encode() for name, text in files.items()})


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    for name, text in COURSE.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return load_course(root)


@pytest.fixture(scope="module")
def scores(course):
    with Marker(course, "lab") as marker:
        yield lambda files: [item.score for item in marker.mark(submission(files)).items]


@pytest.fixture
def work(course):
    return lambda files: find_work(submission(files), course.part("lab"))


ANSWERS = {
    "timed": ([f"%time {WORDS}", "total = %time 1 + 5", f"%%time\n{SPELL}"], {}),
    "run": (["%run my-words.py", "total = _six", SPELL], {"my-words.py": f"{WORDS}\n_six = 6"}),
    "run a notebook": (
        ["six = 6", "%run ./w.ipynb", "total = x", SPELL],
        {"w.ipynb": notebook(f"%time {WORDS}; x = six")},
    ),
    "written module": ([f"%%writefile w.py\n{WORDS}", "%run w.py", "total = 6", SPELL], {}),
    "written data": (
        [
            "%%writefile data/w.txt\nno one",
            "total = 6",
            "def spell(n):\n    print(open('data/w.txt').read().split()[n])",
        ],
        {},
    ),
    "pylab": (["%pylab inline", "total = int(np.sum(arange(4)))", WORDS, SPELL], {}),
    "env": (["%env SIX=6", "import os\ntotal = int(os.environ['SIX'])", WORDS, SPELL], {}),
    "await": (["import asyncio", "total = await asyncio.sleep(0, 6)", WORDS, SPELL], {}),
    "prompts": ([f">>> {WORDS}\n>>> total = 6", ">>> def spell(n):\n...     print(WORDS[n])"], {}),
    "display": (["total = 6\ndisplay(total)", WORDS, f"{SPELL}\n    display(n)"], {}),
    "imported display": (
        [
            "from IPython.display import display, clear_output, HTML, Markdown",
            f"total = int(Markdown('6').data)\n{WORDS}",
            f"{SPELL}\n    clear_output()\n    display(HTML('<b>'))",
        ],
        {},
    ),
    "a displayed table": (
        [
            "%matplotlib inline\nimport pandas as pd",
            "rows = pd.DataFrame({'n': [2, 4], 'word': ['no', 'one']})\ndisplay(rows)\nrows.head()",
            "total = rows.n.sum()",
            "def spell(n):\n    display(rows)\n    print(rows.word[n])",
        ],
        {},
    ),
    "markdown": ([WORDS, ("markdown", SPELL), ("raw", "total = 6"), "total = ..."], {}),
}


@pytest.mark.parametrize(("cells", "others"), ANSWERS.values(), ids=ANSWERS)
def test_a_right_notebook_gets_full_marks(scores, cells, others):
    assert scores({"Untitled.ipynb": notebook(*cells), **others}) == [1, 2]


def test_an_export_gets_them_too(scores, work):
    body = f"{SPELL}\n    display(n)\n"
    text = (
        f"from IPython import get_ipython\nget_ipython().run_cell_magic('time', '', {body!r})\n"
        f"get_ipython().run_line_magic('time', {WORDS!r})\ntotal = 6\n"
    )
    assert scores({"lab.py": text}) == [1, 2]
    assert any("line numbers count" in note.text for note in work({"lab.py": text}).notes)


def test_a_module_has_no_display_even_after_a_notebook_was_marked(scores):
    cells = ["total = 6", WORDS, f"{SPELL}\n    display(n)"]
    assert scores({"lab.ipynb": notebook(*cells)}) == [1, 2]
    assert scores({"lab.py": "\n".join(cells)}) == [1, 0]


@pytest.mark.parametrize("name", ["answers.py", "answers.ipynb"])
@pytest.mark.parametrize(
    "line", ["total = 6", "total: int = 6", "total, n = 6, 3", "if True:\n    total = 6"]
)
def test_a_variable_is_work_that_beats_the_untouched_stub(work, name, line):
    found = work({"lab.py": STUB, name: notebook(line) if name.endswith("nb") else line})
    assert (found.main.file, any(note.review for note in found.notes)) == (name, False)


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("answer = 'b'\narea = lambda: 1", {"answer", "area"}),
        ("answer='a'  # As given.\ntotal = ...", set()),
        ("area = 5\nprint(total=1)\ndef f():\n    total = 1", {"f"}),
        ("total = (1 +", {"total"}),
    ],
)
def test_which_variables_are_work(text, written):
    assert Candidate("", [text]).written(Candidate("", ["answer = 'a'\ndef area(): ..."])) == written


@pytest.mark.parametrize(
    "cells",
    [
        [("markdown", "```python\ntotal = 6\n```")],
        [("markdown", "    total = 6")],
        [("markdown", "So total = 6.")],
        [("markdown", "other = 6  # total = 6")],
        ["total = 5", ("markdown", "total = 6")],
        ["%%writefile lab.py\ntotal = 5", ("markdown", "total = 6")],
    ],
)
def test_other_markdown_is_not_run(cells):
    found, _ = find_candidates({"lab.ipynb": notebook(*cells).encode()}, ["total"])
    assert not any("6" in each.text for each in found)


def test_markdown_replaces_what_the_stub_gave_and_says_so():
    data = notebook("total = 0", ("markdown", "Add up."), ("markdown", "total = 6")).encode()
    found, _ = find_candidates({"lab.ipynb": data}, ["total"], Candidate("", ["total = 0"]))
    (file,) = mentioning(found, ["total"])
    source, (note,) = file.rescued
    assert (source.code, source.cells, len(file.notebook)) == ("total = 0\ntotal = 6", ((1, 1), (2, 3)), 3)
    assert note.text.startswith("Cell 3 is not a code cell")


def test_each_magic_that_is_left_out_is_noted(work):
    cells = ["%matplotlib inline\n!pip install x", "total = 6\n!wget w.csv", "%run w.py"]
    found = work({"lab.ipynb": notebook(*cells), "w.py": "if __name__ == '__main__':\n    x = 1"})
    assert found.main.text == "\n".join(cells)
    assert found.main.left_out == {4: "!wget w.csv", 5: "%run w (its __main__ block)"}
    told = {note.line: note.text for note in found.notes if "`" in note.text}
    assert told.keys() == {4, 5, None}
    assert "`%matplotlib inline`, `!pip install x`" in told[None]
