"""The terminal, the panel and Run my code all name the function that a seeded fault has changed."""

import ast
import re

import pytest

import autograder
from autograder.course.faults import load_faults
from autograder.reports.terminal import Screen, check_text
from autograder.source.definitions import definitions
from tests.notebooks.lesson_runs import COURSE, PARTS, findings, run, saved, text_of
from tests.replay.shown import unpack

pytestmark = pytest.mark.exhaustive

FAULTS = [(name, fault) for name, part in PARTS.items() for fault in load_faults(part)]
# No public test should catch these, for the reason that each is given.
UNNAMED = {
    "counts each solution twice": "A test that told it from the right count would give that count away.",
    "gives the wait for all 25": "A test would need the figure, or the formula that students must derive.",
}


def code_behind(name, source):
    """A function's code, with that of the private helpers and constants that it reaches."""
    tree = ast.parse(source)
    named = definitions(tree)
    named |= {node.targets[0].id: node for node in tree.body if isinstance(node, ast.Assign)}
    reached = [name]
    for each in reached:
        used = [node.id for node in ast.walk(named[each]) if isinstance(node, ast.Name)]
        reached += [word for word in dict.fromkeys(used) if word[0] == "_" and word in named.keys() - reached]
    return [ast.dump(named[each]) for each in reached]


def changed_functions(part, fault):
    [item] = [item for item in PARTS[part].items if item.id == fault.item]
    [reference] = PARTS[part].read_solution(PARTS[part].reference, markers=False).values()
    return [name for name in item.owns if code_behind(name, reference) != code_behind(name, fault.source)]


def names_one_of(functions, text):
    """A student knows `Deck.__init__` as Deck(), and `Deck.DealCard` as DealCard."""
    words = [name.removesuffix(".__init__").rpartition(".")[2] for name in functions]
    return not set(words).isdisjoint(re.findall(r"\w+", text))


def told_by_all_three(part, path, monkeypatch):
    """The result of `check`, the panel's report, and Run my code. The last is what calls `check` here."""
    results, check = [], autograder.check

    def kept(*arguments, **named):
        results.append(check(*arguments, **named))
        return results[-1]

    with monkeypatch.context() as patch:
        patch.setattr(autograder, "check", kept)
        lesson = run(part, path)
    panel = autograder.check_panel(part, path)
    panel.press("check", str(path)).join()
    return results[0], panel.report, lesson


def assert_all_name(item, functions, result, report, lesson):
    first, heading = autograder.first_to_fix(result.items), f"Fix this first: {item}"
    assert first, "The public tests pass."
    for text in (check_text(result, Screen()), text_of(report), text_of(lesson.status.value)):
        assert re.search(r"Fix this first: \w+", text)[0] == heading
    example = first.failures[0]
    last_call = example.call.rpartition("\n")[2]
    # The heading names the item, which is enough only if that has one function.
    has_several = len(first.owns) > 1
    assert not has_several or names_one_of(functions, f"{example.test} {example.message} {last_call}")
    assert names_one_of(functions, check_text(result, Screen()).partition("Fix this first")[2])
    assert names_one_of(functions, text_of(report.partition("Fix this first")[2].partition("</section>")[0]))

    [evidence] = lesson.evidence.children
    if not lesson.stepper.steps:
        assert not has_several or names_one_of(functions, text_of(evidence.example))
        assert example.test.replace("`", "") in text_of(evidence.example)
        return
    *before, last = findings(lesson.stepper.steps)
    assert last.verdict == "wrong"
    assert last.function in functions
    assert f"leaves the rules, in {last.function}." in lesson.status.value
    assert lesson.stepper.step is lesson.stepper.steps[-1]
    passed = {name for each in result.items if each.status == "passed" for name in each.owns}
    assert {finding.function for finding in before if finding.verdict in ("right", "wrong")} <= passed
    replay = unpack(evidence.replay)
    replayed = {str(replay.views[step.function]) for step in replay.steps[replay.calls[-1] :]}
    assert f"def {last.function.rpartition('.')[2]}(" in " ".join(replayed)


@pytest.mark.parametrize(("part", "fault"), FAULTS, ids=[f"{each.item}: {each.name}" for _, each in FAULTS])
def test_a_seeded_fault_is_named_by_all_three(part, fault, tmp_path, monkeypatch):
    monkeypatch.chdir(COURSE.root / "notebooks")
    result, report, lesson = told_by_all_three(part, saved(tmp_path, part, fault.source), monkeypatch)
    if fault.name in UNNAMED:
        assert "Fix this first" not in check_text(result, Screen()) + report + lesson.status.value
    else:
        assert_all_name(fault.item, changed_functions(part, fault), result, report, lesson)


def test_every_fault_that_may_go_unnamed_exists():
    assert UNNAMED.keys() <= {fault.name for _, fault in FAULTS}
