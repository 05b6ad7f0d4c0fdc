"""Test cells whose checks would not be run.

A test cell earns its points if it raises nothing, so such a cell would give them to everybody.
"""

import ast
import re
from collections.abc import Iterator

from autograder.source.definitions import FUNCTIONS
from autograder.source.file import find_problem, parse
from autograder.source.ipython.magics import RUN_THEIR_BODY
from autograder.source.ipython.translation import CELL_MAGIC, translate_test
from autograder.source.notebook import Cell

# A finding is a line's number, and what is wrong with that line.
_Finding = tuple[int, str]

_USE_PYTHON = "Write it in plain Python, with `assert` for each check."
# `%%python` has a process of its own, and `%%ipytest` only defines the tests that pytest would run.
_RUN_IN_THE_NOTEBOOK = RUN_THEIR_BODY - {"python", "python3", "ipytest"}
# This matches in upper or lower case. What follows the word tells a directive from prose.
_AUTOTEST = re.compile(r"#[#\s]*(?:hashed[\s_-]*)?auto[ _-]?tests?\b[\s:]*(.*)", re.IGNORECASE)
# These leave nothing behind that later code needs, but they run code or judge it.
_MAY_CHECK = re.compile(
    r"""(?:[!%|&;]|\(['"]|-m |%sx |%system )\s*"""
    r"(?:timeit|prun|memit|lprun|mprun|debug|pytest|flake8|pylint|mypy|grep)\b"
)
# Intake notes these as left out, but they are about what a cell showed, and hold no check.
_ABOUT_OUTPUT = re.compile(r"%%capture\b|[^!%]*=\s*(?:Out\[\d+\]|_\d*\b)")
_RUNS_ELSEWHERE = re.compile(r"ipytest\.run|.*\.run_cell(?:_magic)?")


def why_not_run(cell: Cell, public: bool = False) -> str:
    """Give the line and the fix, or "" for a sound cell. A `public` cell has lost its hidden tests."""
    if cell.role != "test" or not cell.nbgrader.get("points"):
        return ""
    code = translate_test(cell.source).code
    statements = None if find_problem(code) else parse(code).body
    findings = [*_autotests(cell.source), *_magics(cell.source), *_runners(statements or [])]
    if statements is not None and not public and not findings:
        findings += _nothing_to_fail(statements)
    if not findings:
        return ""
    line, why = min(findings)
    return f"line {line}: {why}"


def has_checks(statements: list[ast.stmt]) -> bool:
    """Say whether a test cell has more than a docstring. The students' copy may have nothing more."""
    return not all(isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) for node in statements)


def _autotests(source: str) -> Iterator[_Finding]:
    for line, row in enumerate(source.split("\n"), 1):
        # This is nbgrader's own rule, whatever else the comment says.
        is_directive = row.lstrip().startswith("#") and "AUTOTEST" in row
        if is_directive or ((misspelt := _AUTOTEST.search(row)) and _looks_like_code(misspelt[1])):
            yield line, "AUTOTEST is not supported. Write that test as an `assert`, and remove the comment."


def _looks_like_code(text: str) -> bool:
    """Say whether the text is code.

    Parsing is not enough, since a word or a number is Python too, as in "# Autotest 2".
    """
    signs = (ast.Call, ast.Subscript, ast.Attribute, ast.Compare)
    return not find_problem(text) and any(isinstance(node, signs) for node in ast.walk(parse(text)))


def _magics(source: str) -> Iterator[_Finding]:
    start = 0
    while header := CELL_MAGIC.match(source, start):
        if header[1] not in _RUN_IN_THE_NOTEBOOK:
            line = source.count("\n", 0, header.start(1)) + 1
            yield line, f"the checks under `%%{header[1]}` would not be run. {_USE_PYTHON}"
            return
        start = header.end()
    for line, (text, harmless) in translate_test(source).left_out.items():
        if _ABOUT_OUTPUT.match(text):
            continue
        if not harmless or text.startswith("%%") or _MAY_CHECK.search(text):
            yield line, f"`{text}` would not be run. {_USE_PYTHON}"


def _runners(statements: list[ast.stmt]) -> Iterator[_Finding]:
    for node in ast.walk(ast.Module(statements, [])):
        if isinstance(node, ast.Call) and _RUNS_ELSEWHERE.fullmatch(called := ast.unparse(node.func)):
            yield node.lineno, f"the checks that `{called}` starts would not be run. {_USE_PYTHON}"


def _nothing_to_fail(statements: list[ast.stmt]) -> Iterator[_Finding]:
    acting = [node for node in statements if not _is_idle(node)]
    defined = [node for node in statements if isinstance(node, (*FUNCTIONS, ast.ClassDef))]
    # By itself, an import checks that the student's module is there.
    if defined and all(isinstance(node, ast.Import | ast.ImportFrom) for node in acting):
        yield defined[0].lineno, f"nothing in the cell calls {defined[0].name}. Call it below its definition."
    elif not acting:
        yield 1, "the cell has no check. Add an `assert`, or give it 0 points."


def _is_idle(statement: ast.stmt) -> bool:
    """Say whether the statement does the same whatever the student wrote."""
    if isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
        # A decorator may call what it is given, and a class's own statements are run at once.
        decorators = map(ast.unparse, statement.decorator_list)
        body = statement.body if isinstance(statement, ast.ClassDef) else []
        return all(text.startswith("pytest.") for text in decorators) and all(map(_is_idle, body))
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    read = {name.id for name in names if isinstance(name.ctx, ast.Load)}
    return isinstance(statement, ast.Expr | ast.Assign | ast.Pass) and read <= {"print"}
