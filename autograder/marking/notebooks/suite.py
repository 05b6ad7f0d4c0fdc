"""A notebook's test cells, each run outside the student's process on the names that are there."""

import ast
import contextlib
import copy
import functools
import math
import numbers
import traceback
from collections.abc import Callable
from fractions import Fraction
from types import CodeType
from typing import Any

from autograder.course.layout import Part
from autograder.course.notebook import grade_id, student_source
from autograder.course.rubric import Item
from autograder.course.unrun import why_not_run
from autograder.marking.notebooks.failures import TEST_LINE, PartialCredit, TestLine
from autograder.marking.notebooks.modules import modules_of
from autograder.marking.notebooks.namespace import Namespace
from autograder.marking.notebooks.outline import Outline, Step, globals_of, names_set
from autograder.marking.programs import NOTEBOOK
from autograder.marking.pytest_adapter.asserts import rewrite_asserts
from autograder.marking.pytest_adapter.imports import TestImports
from autograder.marking.pytest_adapter.one_process import as_one_process
from autograder.marking.pytest_adapter.protocol import Listener, watched
from autograder.marking.pytest_adapter.suite import Case, Suite
from autograder.python.ipython import translate_test
from autograder.python.source import find_problem
from autograder.sandbox.limits import Place, place_of
from autograder.sandbox.program import Program
from autograder.sandbox.session import Session

_FILE = "<test cell>"


class NotebookSuite(Suite):
    """With `public`, the cells are as students have them."""

    def __init__(self, part: Part, public: bool) -> None:
        super().__init__(part, part.public_tests if public else part.hidden_tests)
        self._public, self._has_files = public, bool(self.source)
        cells = part.stub_cells if public else part.reference_cells
        self.outline = Outline(cells, part.given_modules, modules_of(part, public))
        # By `grade_id`, why a test cell's checks would not be run.
        self.unrun = {grade_id(cell): why for cell in cells if (why := why_not_run(cell, public))}
        self.source = "\n".join(self.outline.cells[at].source for at in self.outline.tests.values())
        self.runs_script = False
        self._tests: dict[Case, _TestCell] = {}
        if "mock" in self.source:  # Its patches are noticed only if it is there when a test starts.
            import unittest.mock  # noqa: F401

    def collect(self, open_session: Callable[[], Session]) -> None:
        self.cases, self.problems = {item.id: [] for item in self.part.items}, []
        if self._has_files:
            self.problems.append(f"{self.folder} has tests, but a notebook's are its cells. Move them there.")
        for item in self.part.items_of("code"):
            if item.id not in self.outline.tests:
                self.problems.append(f"{self.part.stub} has no test cell {item.id}.")
            elif self.has_test(item) and item.id not in self.unrun:
                self._add_cell(item)

    def has_test(self, item: Item) -> bool:
        """Not if all of it is hidden."""
        if item.id in self.unrun:
            return True
        nodes = self.outline.statements[self.outline.tests[item.id]] if item.id in self.outline.tests else []
        return not (
            self._public
            and all(
                isinstance(getattr(node, "value", None), ast.Constant) and isinstance(node, ast.Expr)
                for node in nodes
            )
        )

    def _add_cell(self, item: Item) -> None:
        cell = self.outline.cells[self.outline.tests[item.id]]
        if problem := find_problem(translate_test(cell.source).code):
            self.problems.append(
                f"{self.part.reference}, cell {item.id}, line {problem.line}: {problem.message}."
            )
            return
        test = _TestCell(self.outline, item)
        case = Case(
            (item.id, 0),
            item.id,
            self.part.reference,
            cell.number,
            test.description,
            next(iter(item.aspects), ""),
            Fraction(1),
            "",
        )
        self.cases[item.id], self._tests[case] = [case], test

    def run(self, case: Case, session: Session, seed: int, hear: Listener) -> None:
        self.used_work = True
        shared = self._their_modules(session) | {NOTEBOOK}
        imports = TestImports(self.part, self.part.public, lambda: session, shared)
        imports.scratch = session.talk.child.folder.root
        with as_one_process(session, self.part.stub.name, seed), imports.active(), watched(session):
            try:
                self._tests[case].run(self._namespace(session), session.program)
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                hear("failed", error)
            else:
                hear("passed", None)
        session.talk.wire.restore()

    def _namespace(self, session: Session) -> Namespace:
        read, declared = _globals_in(session.program.trees[NOTEBOOK])
        if not self._public:  # The student's code must not get at a test's variable by naming it.
            ours, declared, defined = self._in_reference
            read = ours | (read & defined)
        return Namespace(session, read, declared, self.outline, self._their_modules(session))

    def _their_modules(self, session: Session) -> frozenset[str]:
        """A handout may not tell what an answer cell is to write, so there any module of theirs will do."""
        found = session.program.sources.keys() - {NOTEBOOK} if self._public else set()
        return self.outline.modules.names | found

    @functools.cached_property
    def _in_reference(self) -> tuple[set[str], set[str], set[str]]:
        return *globals_of(self.outline.program), names_set(self.outline.program)


@functools.lru_cache(maxsize=2)
def _globals_in(tree: ast.Module) -> tuple[set[str], set[str]]:
    """Each of a notebook's test cells asks."""
    return globals_of(tree.body)


class _TestCell:
    def __init__(self, outline: Outline, item: Item) -> None:
        at = outline.tests[item.id]
        cell, nodes = outline.cells[at], outline.statements[at]
        self._most, self._rows = item.max, cell.source.split("\n")
        self._visible = set(student_source(cell).split("\n"))
        self._before = [
            (_compiled([step.node], "<above>") if step.own else None, step)
            for step in outline.steps_before(item.id)
        ]
        # Jupyter shows the value of a last line, unless it ends in a semicolon.
        last = (
            nodes[-1]
            if nodes and not self._rows[(nodes[-1].end_lineno or 1) - 1].rstrip().endswith(";")
            else None
        )
        self._value = (
            compile(ast.Expression(last.value), _FILE, "eval") if isinstance(last, ast.Expr) else None
        )
        self._code = _compiled(nodes[:-1] if self._value else nodes, _FILE)
        said = (
            ast.get_docstring(ast.Module(nodes, []))
            if nodes and self._rows[nodes[0].lineno - 1] in self._visible
            else ""
        )
        self.description = " ".join((said or f"The test cell {item.id}").partition("\n\n")[0].split())

    def run(self, names: Namespace, program: Program) -> None:
        for code, step in self._before:
            if code and not _has_run(step, program):
                with contextlib.suppress(Exception):  # That is the other cell's failure.
                    exec(code, names.own, names)
            else:
                for name in step.names:
                    names.own.pop(name, None)
        try:
            exec(self._code, names.own, names)
            self._judge(eval(self._value, names.own, names) if self._value else None)
        except BaseException as error:
            self._annotate(error)
            raise

    def _judge(self, value: Any) -> None:
        is_number = issubclass(type(value), numbers.Real) and type(value) is not bool
        if is_number and math.isfinite(value) and 0 <= (mark := Fraction(str(float(value)))) < self._most:
            raise PartialCredit(mark, self._most)

    def _annotate(self, error: BaseException) -> None:
        if isinstance(error, NameError) and not place_of(error):  # The reference has that name.
            object.__setattr__(error, "_place_", Place())
        lines = [
            line
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_code.co_filename == _FILE
        ]
        if lines:
            row = self._rows[lines[0] - 1]
            is_shown = row in self._visible and row.lstrip().startswith("assert")
            object.__setattr__(error, TEST_LINE, TestLine(lines[0], row.strip()[:200], is_shown))


def _has_run(step: Step, program: Program) -> bool:
    """Among the student's cells, which needed what it makes. It must not change their names twice."""
    lines = program.cells.get(step.changes_in, range(0))
    kept = (node for node in program.trees[NOTEBOOK].body if node.lineno in lines)
    return bool(lines) and ast.dump(step.node) in map(ast.dump, kept)


def _compiled(nodes: list[ast.stmt], file: str) -> CodeType:
    tree = ast.Module(copy.deepcopy(nodes), [])
    rewrite_asserts(tree)
    return compile(tree, file, "exec", dont_inherit=True, optimize=0)
