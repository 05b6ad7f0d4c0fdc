"""Break one function of a correct file at random: it is broken, and every other definition is intact."""

import ast
import random
import re
import warnings
from pathlib import Path

import pytest

from autograder.source.rescue import read_python

SOLUTIONS = Path(__file__).parents[2] / "solutions"
AWKWARD = '''\
"""A module.

def fake(x):
"""
import functools

LIMIT = (1,
2)


def trap(a, b=LIMIT):
    """Use it so:

def first(a):
    """
    text = """
class Fake:
    pass
"""
    return text, a, b
def first(a):
    """One line."""
    text = """
    Two lines.
    """
    return text, a
BETWEEN = {"a": 1}
def second(items):
    # It's a comment with a bracket (
    def key(item):
        return -item
    for item in sorted(items, key=key):
        print("it's", item, '"(')
def short(x): return x + 1

class Outer(dict):
    \'\'\'Holds things.\'\'\'
    size = 3

    class Inner:
        def __init__(self, value):
            self.value = value
            self.next = None

    @property
    def top(self):
        """
        The top one.
        """
        return self["top"]

    @staticmethod
    def make(a,
             b):
        total = a + \\
            b
        return total

    def show(self):
        for key in self:
            print(key)
        print("done")

@functools.cache
async def last(n: int) -> int:
    """Count down."""
    while n > 0:
        n -= 1
    return n

if __name__ == "__main__":
    second([1, 2])
'''
SAMPLES = {
    "awkward": AWKWARD,
    "tabs": AWKWARD.replace("    ", "\t"),
    "two spaces": AWKWARD.replace("    ", "  "),
    **{
        path.relative_to(SOLUTIONS).as_posix(): path.read_text(encoding="utf-8")
        for path in sorted([*SOLUTIONS.glob("*/*.py"), *SOLUTIONS.glob("*/correct/*.py")])
    },
}
# A pattern, and what one match of it becomes.
SLIPS = [
    (r":$", ""),
    (r":$", ";"),
    (r"[)\]}]", ""),
    (r"(?<=\W)[(\[{]", ""),
    (r"\(", "(("),
    (r"\)", "]"),
    (r"\"\"\"|'''", ""),
    (r"\"\"\"|'''", '""'),
    (r"[\"']", ""),
    (r'"([^"\n]+)"', r"“\1”"),
    (r"(?<=\S)$", ' + """oops'),
    (r"(?<=\S)$", " + ["),
    (r"(?<=\S)$", r" \\"),
    (r"(?<=\S)$", "\0"),
    (r"print\((.+)\)$", r"print \1"),
    (r"^    ", "\t"),
    (r"^\t", "    "),
    (r"^[ \t]+(?=\S)(?!def )", ""),
    (r"^(?=[ \t]*\S)", " "),
    (r"^ (?= *\S)", ""),
    (r"^ ", "\xa0"),
    (r"\bdef ", "Def "),
    (r" == ", " = "),
    (r"\breturn .*", "nonlocal nothing"),
    (r"\breturn .*", "break"),
]


def definitions(tree, prefix=""):
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            yield from definitions(node, f"{prefix}{node.name}.")
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield prefix + node.name, node
        else:
            yield f"{prefix}<line {node.lineno}>", node


def compiles(text):
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, "", "exec")
    except (SyntaxError, ValueError):
        return False
    return True


def slips(text, seed, count):
    """Files with one slip in one function, and that function's name."""
    rng, rows = random.Random(seed), text.split("\n")
    # Without its quotes, a string that holds definitions is definitions. So `trap` is only a bystander.
    defined = dict(definitions(ast.parse(text)))
    functions = [(name, node) for name, node in defined.items() if "<" not in name and name != "trap"]
    while count:
        name, node = rng.choice(functions)
        pattern, replacement = rng.choice(SLIPS)
        body = "\n".join(rows[node.lineno - 1 : node.end_lineno])
        if not (matches := list(re.finditer(pattern, body, re.MULTILINE))):
            continue
        found = rng.choice(matches)
        body = body[: found.start()] + found.expand(replacement) + body[found.end() :]
        changed = "\n".join([*rows[: node.lineno - 1], body, *rows[node.end_lineno :]])
        if not compiles(changed):
            count -= 1
            yield name, changed


def shapes(text):
    return {name: (node.lineno, ast.dump(node)) for name, node in definitions(ast.parse(text))}


def harm(before, name, changed):
    """What was lost besides the function `name`."""
    source, notes = read_python("work.py", changed)
    assert compiles(source.code) and notes
    assert source.code.count("\n") == changed.count("\n")
    after = shapes(source.code)
    lost = [other for other in before if other != name and after.get(other) != before[other]]
    return lost + ([] if list(source.broken) == [name] else [f"broken: {list(source.broken)}"])


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_slip_costs_its_function_and_nothing_else(sample):
    text = SAMPLES[sample]
    before = shapes(text)
    for name, changed in slips(text, seed=1, count=15):
        assert harm(before, name, changed) == [], f"{name} in:\n{changed}"
