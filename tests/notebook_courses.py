"""Small courses whose one part, `lab`, is a notebook."""

import json

import nbformat

from autograder.authoring.stubs import stubs
from autograder.course.layout import load_course
from tests.examples import write

SETTINGS = 'format = 1\ntitle = "T"\n[[assignment]]\nname = "lab"\nparts = ["lab"]\n'


def _cell(source, **nbgrader):
    return nbformat.v4.new_code_cell(source, metadata={"nbgrader": nbgrader})


def answer(name, source):
    return _cell(source, grade_id=name, solution=True)


def locked(source):
    return _cell(source, grade_id="setup", locked=True)


def graded(name, source, points=1):
    return _cell(source, grade_id=name, grade=True, points=points)


def course_of(root, cells, files=()):
    notebook = json.dumps(nbformat.v4.new_notebook(cells=cells))
    write(root, {"coursework/course.toml": SETTINGS, "solutions/lab/lab.ipynb": notebook, **dict(files)})
    stubs("lab", course=root)
    return load_course(root)


def notebook_with(course, **sources):
    """The students' copy, with these cells changed."""
    notebook = json.loads(course.part("lab").stub.read_text(encoding="utf-8"))
    for cell in notebook["cells"]:
        cell["source"] = sources.get(cell["metadata"]["nbgrader"]["grade_id"], cell["source"])
    return json.dumps(notebook)
