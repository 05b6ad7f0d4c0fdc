"""Deckmark as a user gets it: installed with pip into a new environment, and run outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.install


def run(*command, cwd, code=0):
    done = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", timeout=1200)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


def a_wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT, cwd=folder)
    return next(folder.glob("*.whl"))


def a_git_address(folder):
    if not (ROOT / ".git").exists():
        pytest.skip("This is not a git checkout.")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [a_wheel, a_git_address])
def test_an_install_runs_everything_and_keeps_its_secrets(tmp_path, source):
    tools = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    run(tools / "pip", "install", source(tmp_path), cwd=tmp_path)
    [course] = (tmp_path / "venv").rglob("deckmark_course")
    reference = course / "solutions/trash/trash.py"

    run(tools / "autograder", "demo", cwd=tmp_path)
    assert list(tmp_path.glob("demo-results/**/report.html"))
    run(tools / "autograder", "check", "trash", reference, cwd=tmp_path)
    run(tools / "autograder", "check", "trash", course / "coursework/trash", cwd=tmp_path, code=1)

    files = {
        "right": reference.read_text(encoding="utf-8"),
        "reads": f"exec(open({str(reference)!r}, encoding='utf-8').read())",
        "imports": "from deckmark_course.solutions.trash.trash import *",
    }
    for student, text in files.items():
        (tmp_path / "class" / student).mkdir(parents=True)
        (tmp_path / "class" / student / "trash.py").write_text(text, encoding="utf-8")
    run(tools / "autograder", "grade", "trash", "class", "--out", "out", cwd=tmp_path)
    totals = {
        path.stem: json.loads(path.read_bytes())["total"] for path in tmp_path.glob("out/results/*.json")
    }
    assert totals["right"] == 100
    if sys.platform == "linux":
        assert totals["reads"] == totals["imports"] == 0

    run(tools / "autograder", "release", "trash", "--out", "handout", cwd=tmp_path)
    run(tools / "jupyter-execute", "notebooks/trash.ipynb", cwd=tmp_path / "handout")
    shutil.rmtree(tmp_path / "venv")
