"""A small pandas lab with a plot, as one nbgrader source notebook, and a made-up class that hands it in."""

import json

CITIES = ("Oslo", "Lima", "Pune", "Kano")
DATA = "city,month,rain\n" + "".join(
    f"{CITIES[n % 4]},{n // 4 % 12 + 1},{'' if n % 37 == 0 else n * 7 % 101}\n" for n in range(480)
)
IMPORTS = "import matplotlib.pyplot as plt\nimport pandas as pd"
# Each question's name, its answer, a wrong answer that no other question suffers from, and its test.
QUESTIONS = [
    ("read", "rain = pd.read_csv('rain.csv')", None, "assert rain.shape == (480, 3)"),
    ("clean", "known = rain.dropna()", None, "assert len(known) == 467\nassert known['rain'].notna().all()"),
    (
        "wettest",
        "wettest = known.groupby('city')['rain'].sum().max()",
        "wettest = known.groupby('city')['rain'].sum().min()",
        "assert wettest == known.groupby('city')['rain'].sum().max()",
    ),
    (
        "monthly",
        "monthly = known.groupby('month')['rain'].mean()",
        None,
        "assert list(monthly.index) == list(range(1, 13))",
    ),
    (
        "plot",
        "fig, ax = plt.subplots()\nax.plot(monthly.index, monthly.values)\nax.set_xlabel('month');",
        None,
        "assert ax.get_xlabel() == 'month'\nassert len(ax.lines) == 1",
    ),
]


def cell(text, id, **kind):
    graded = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
    unrun = {"cell_type": "code", "outputs": [], "execution_count": None}
    return unrun | {"id": id, "source": text, "metadata": {"nbgrader": graded | {"grade_id": id} | kind}}


def test_cell(text, id):
    return cell(text, id, grade=True, locked=True, points=1)


def notebook(cells):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    return json.dumps({"cells": cells, "metadata": kernel, "nbformat": 4, "nbformat_minor": 5})


def _with_answers(answer, first=""):
    cells = [cell(IMPORTS, "imports", locked=True)]
    for name, good, bad, test in QUESTIONS:
        cells += [cell(first + answer(good, bad), f"{name}-answer", solution=True), test_cell(test, name)]
        first = ""
    return notebook(cells)


def source():
    return _with_answers(lambda good, _: f"### BEGIN SOLUTION\n{good}\n### END SOLUTION")


def handed_in(number, first=""):
    """Every third has one wrong answer. `first` goes above the first one."""
    return _with_answers(lambda good, bad: f"# {number}\n{(number % 3 == 1 and bad) or good}", first)


def right_mark(number):
    return len(QUESTIONS) - (number % 3 == 1)


def course():
    """`autograder stubs` makes the rest."""
    return {
        "coursework/course.toml": 'title = "Lab"\n[[assignment]]\nname = "lab"\nparts = ["lab"]\n',
        "coursework/lab/rain.csv": DATA,
        "solutions/lab/lab.ipynb": source(),
    }
