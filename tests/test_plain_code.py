"""The habits of docs/contributing.md that a syntax tree can show, checked on the engine."""

import ast
from collections import Counter

import pytest

from autograder.course.layout import ENGINE

TREES = {path.relative_to(ENGINE): ast.parse(path.read_bytes()) for path in sorted(ENGINE.rglob("*.py"))}


def is_a_truth_value(node):
    match node:
        case (
            ast.Compare() | ast.UnaryOp(ast.Not()) | ast.Call(ast.Name("bool" | "isinstance" | "any" | "all"))
        ):
            return True
    return False


def has_a_truth_value_as_a_number(node):
    match node:
        case ast.BinOp(left, ast.Mult() | ast.Add() | ast.Sub(), right):
            return is_a_truth_value(left) or is_a_truth_value(right)
        case ast.AugAssign(_, ast.Mult() | ast.Add() | ast.Sub(), value):
            return is_a_truth_value(value)
    return False


def loops_over_a_conditional(node):
    return isinstance(node, ast.For | ast.comprehension) and isinstance(node.iter, ast.IfExp)


def is_called_each(node):
    return isinstance(node, ast.Name | ast.arg) and "each" in (
        getattr(node, "id", ""),
        getattr(node, "arg", ""),
    )


HABITS = {
    has_a_truth_value_as_a_number: "text * (count > 1)",
    loops_over_a_conditional: "for name in names if ready else (): pass",
    is_called_each: "[each.id for each in items]",
}


@pytest.mark.parametrize("habit", HABITS)
def test_no_code(habit):
    assert any(map(habit, ast.walk(ast.parse(HABITS[habit]))))
    found = [(path, node) for path, tree in TREES.items() for node in ast.walk(tree) if habit(node)]
    assert [f"{path}: {ast.unparse(node)[:80]}" for path, node in found] == []


def test_each_class_has_a_name_of_its_own():
    classes = [node for tree in TREES.values() for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    counts = Counter(node.name.lstrip("_") for node in classes)
    assert [name for name, count in counts.items() if count > 1] == []
