"""Every seeded fault that a public test catches has a replay that reaches the faulty line."""

import ast
import difflib

import pytest

from autograder.course.faults import load_faults
from autograder.intake.records import Submission
from autograder.marking.marker import Marker
from tests.replay.scenes import COURSE
from tests.replay.shown import Shown

pytestmark = pytest.mark.exhaustive


def changed_lines(right, wrong):
    """Where lines were only removed, those on either side."""
    matcher = difflib.SequenceMatcher(None, right.split("\n"), wrong.split("\n"), autojunk=False)
    for tag, _, _, start, end in matcher.get_opcodes():
        if tag != "equal":
            yield from (start, start + 1) if tag == "delete" else range(start + 1, end + 1)


def lines_that_run(line, statements):
    """A `def` line, or an `else`, is never itself a step: the statement that it leads to is."""
    around = [node for node in statements if node.lineno <= line <= node.end_lineno]
    if not (node := max(around, key=lambda node: node.lineno, default=None)):
        return []
    if not hasattr(node, "body"):
        return range(node.lineno, node.end_lineno + 1)
    if line == node.lineno and not isinstance(node, ast.FunctionDef):
        return [line]
    return sorted(each.lineno for each in statements if each.lineno > line and not is_docstring(each))[:1]


def is_docstring(node):
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def faulty_lines(right, wrong):
    statements = [node for node in ast.walk(ast.parse(wrong)) if isinstance(node, ast.stmt)]
    return {each for line in changed_lines(right, wrong) for each in lines_that_run(line, statements)}


@pytest.mark.parametrize("name", ["trash", "sudoku", "patjack"])
def test_each_fault_of_a_bundled_part(name):
    part, caught, missed = COURSE.part(name), 0, []
    reference = part.read_solution(part.reference, markers=False)
    with Marker(COURSE, name, public=True, replays=True) as marker:
        for fault in load_faults(part):
            work = Submission(files=part.as_handed_in(reference | {fault.piece: fault.source}))
            failures = marker.mark_item(work, name, fault.item).failures or [
                each for item in marker.mark(work).items for each in item.failures
            ]
            caught += bool(failures)
            reached = {line for each in failures if each.replay for line in Shown(each.replay).lines}
            if failures and not reached & faulty_lines(reference[fault.piece], fault.source):
                missed.append(f"{fault.item} {fault.name}")
    assert caught >= 20 and missed == []
