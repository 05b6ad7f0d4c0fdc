import io
import json
import zipfile

import pytest

from autograder.course.part import Part
from autograder.course.rubric import Item, Rubric

STUB = '''\
def area(w, h):
    """Width times height."""
    raise NotImplementedError


class Box:
    def volume(self):
        # TODO
        raise NotImplementedError
'''
TEST_STUB = "import shapes\n\n\ndef test_example():\n    assert shapes.area(1, 1) == 1\n"


@pytest.fixture(scope="session")
def parts(tmp_path_factory):
    """`shapes`, which also marks the student's tests, and `words`, which does not."""
    root = tmp_path_factory.mktemp("course")
    items = {
        "shapes": (
            Item(id="area", marks=1),
            Item(id="box", marks=1, functions=("Box.volume()",)),
            Item(id="tests", marks=1, kind="tests"),
        ),
        "words": (Item(id="count", marks=3),),
    }
    made = [
        Part(name, Rubric(title=name, total=3, items=listed), root / "coursework" / name, root / "secret")
        for name, listed in items.items()
    ]
    for part in made:
        part.public.mkdir(parents=True)
        (part.public / "rubric.toml").touch()
    made[0].stub.write_text(STUB, encoding="utf-8")
    made[0].test_stub.write_text(TEST_STUB, encoding="utf-8")
    return made


@pytest.fixture
def zipped():
    def make(files, method=zipfile.ZIP_DEFLATED):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", method) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return buffer.getvalue()

    return make


@pytest.fixture
def folder(tmp_path):
    def make(files):
        root = tmp_path / "handed in"
        root.mkdir()
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return root

    return make


@pytest.fixture
def notebook():
    def make(*sources):
        cells = [{"cell_type": "code", "source": source, "metadata": {}, "outputs": []} for source in sources]
        prose = {"cell_type": "markdown", "source": "def area(): not code", "metadata": {}}
        return json.dumps({"cells": [prose, *cells], "metadata": {}, "nbformat": 4, "nbformat_minor": 5})

    return make
