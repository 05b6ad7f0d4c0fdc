import pytest

from autograder.course.faults import Fault
from autograder.kinds.own_tests.variants import SWITCH, fault_and_twin

REFERENCE = """
total = 1
class Box:
    size = 2
def f(step=3):
    global count
    count = 4
    return total + Box.size + step
def g():
    return [total]
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("total = 1", "total = 5"),
        ("size = 2", "size = 5\n    more = 1"),
        ("step=3", "step=5"),
        ("    global count\n", ""),
        ("return [total]", "yield 7"),
        ("return [total]", "total = 8\n    return [total]"),
        ("def g():", "total += 1\ndef g():"),
        ("[total]", "[total, total]"),
    ],
)
def test_a_fault_and_its_twin_behave_as_their_sources_do(tmp_path, old, new):
    def behaviour(code, switch=None):
        names = {SWITCH: switch}
        exec(code, names)
        return names["f"](), list(names["g"]()), names.get("count")

    (tmp_path / "ex.py").write_text(REFERENCE, encoding="utf-8")
    wrong = REFERENCE.replace(old, new)
    pair = fault_and_twin(tmp_path / "ex.py", Fault("item", "name", "behaviour", wrong), "ex")
    assert pair.fault.code is pair.twin.code
    assert behaviour(pair.twin.code, pair.twin.switch) == behaviour(REFERENCE)
    assert behaviour(pair.fault.code, pair.fault.switch) == behaviour(wrong) != behaviour(REFERENCE)
