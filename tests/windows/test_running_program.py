"""The panel's Run on a Windows Python, where a virtual environment's python.exe starts a second process."""

import pytest

import autograder

pytestmark = pytest.mark.windows

PROGRAM = """
import os
print("♠", input("Name? "), os.getpid(), "is playing")
while True: pass
"""
PLAYER = """
import queue, psutil
from pathlib import Path
from autograder.student.running import Launch, RunningProgram

screens = queue.SimpleQueue()
program = RunningProgram(Launch(Path("mine.py").absolute()), lambda program: screens.put(program.screen))
while "Name? " not in screens.get(timeout=120): pass
program.type("Zoë")
while "is playing\\n" not in screens.get(timeout=120): pass
process = psutil.Process(int(program.screen.split()[-3]))
program.stop()
program.thread.join(120)
process.wait(120)
assert program.screen == f"Name? Zoë\\n♠ Zoë {process.pid} is playing\\n", ascii(program.screen)
print(program.ending)
"""


def test_a_program_is_typed_to_and_stopped(wine, install, tmp_path):
    autograder.new("bill", course=tmp_path, kind="program")
    handout = autograder.release("bill", wine.drive / "Zoë's bill", course=tmp_path).folder
    python = install(next(handout.glob("*.whl")), handout / ".venv")
    (handout / "mine.py").write_text(PROGRAM, encoding="utf-8")
    (handout / "player.py").write_text(PLAYER, encoding="utf-8")
    assert wine.run(python, "player.py", cwd=handout).strip() == "You stopped it."
