"""One of otter's questions as our cells: its text, its answers, and a test cell for each test."""

import ast
import re
from collections.abc import Sequence
from fractions import Fraction

from msgspec.structs import replace

from autograder.course.rubric import exact
from autograder.course.settings import as_name
from autograder.importing.otter.blocks import NotUnderstood, QuestionBlock
from autograder.importing.otter.hidden_files import with_hidden_paths
from autograder.importing.otter.points import points_of_tests
from autograder.importing.otter.prompts import region, with_regions, without_ignored
from autograder.importing.otter.settings import AssignmentConfig, question_config
from autograder.importing.otter.tests import OtterTest, code_of, read_test
from autograder.source.notebook import Cell

# A written answer that still says this, in a notebook that otter handed out, has not been begun.
_WRITE_HERE = "_Type your answer here, replacing this text._"


def outside_a_solution(cell: Cell) -> Cell:
    """Translate a cell of the master's own. otter would hand out a solution here, but nobody means that."""
    if cell.kind != "code":
        return replace(cell, source="\n".join(without_ignored(cell)))
    source = with_regions(cell)
    return _answer(cell, source) if "### BEGIN SOLUTION" in source else replace(cell, source=source)


class TranslatedQuestion:
    def __init__(self, block: QuestionBlock, assignment: AssignmentConfig, included: set[int]) -> None:
        """`included` has the numbers of the cells that are tagged to be handed out even in a solution."""
        self._block, self._assignment, self._included = block, assignment, included
        self._config = config = question_config(block.opening)
        self.name = as_name(str(config.name))
        self._tests = [read_test(cell, assignment.tests.ok_format) for cell in block.cells_in("TESTS")]
        stated = exact(config.points) if isinstance(config.points, float) else Fraction()
        # otter's autograder gives the points to the tests, even where a person looks at the answer too.
        self.manual_points = (Fraction() if self._tests else stated) if config.manual else None
        self.is_unmarked = bool(stated) and not (config.manual or self._tests)
        self.cells = self._named(self._text_and_answers())
        self.test_cells = self._test_cells() if self._tests else []
        has_answer = bool(block.cells_in("SOLUTION") or block.cells_in("PROMPT"))
        self.is_run_last = not has_answer and all(test.hidden for test in self._tests)

    def _text_and_answers(self) -> list[Cell]:
        written = [
            cell
            for cell in self._block.cells_in("SOLUTION")
            if cell.kind != "code" and cell.number not in self._included
        ]
        model = [line for cell in written for line in (*without_ignored(cell), "")][:-1]
        prompts = [cell for cell in self._block.cells_in("PROMPT") if cell.kind != "code"]
        cells = []
        for block, cell in self._block.cells:
            if block == "PROMPT":
                solved = model if prompts and cell is prompts[-1] else []
                cells.append(_answer(cell, "\n".join(region(solved, without_ignored(cell)))))
            elif cell in written:
                if self._config.manual and cell is written[0] and not prompts:
                    answer = replace(cell, kind="markdown", id="")
                    cells.append(_answer(answer, "\n".join(region(model, [_WRITE_HERE]))))
            elif block == "SOLUTION" and cell.kind == "code":
                source = with_regions(cell)
                if "### BEGIN SOLUTION" not in source:
                    # Students get all of it, as they did from otter. It is still theirs to change.
                    source = "\n".join([source, *region([], [])])
                cells.append(_answer(cell, source))
            elif block != "TESTS":
                cells.append(outside_a_solution(cell))
        return cells

    def _named(self, cells: list[Cell]) -> list[Cell]:
        """Give each answer an id. Where a person marks the question, its first answer is the item."""
        if self.manual_points is None:
            return cells
        item = f"{self.name}-by-hand" if self._tests else self.name
        graded = {"grade": True, "grade_id": item, "points": _number(self.manual_points)}
        answers = [cell for cell in cells if cell.role == "answer"]
        if not answers:
            task = Cell(kind="markdown", source="Answer in new cells below this one.")
            return [*cells, replace(task, nbgrader=graded | {"grade": False, "task": True})]
        added = {id(cell): {"part_of": item} for cell in answers} | {id(answers[0]): graded}
        return [replace(cell, nbgrader=cell.nbgrader | added.get(id(cell), {})) for cell in cells]

    def _test_cells(self) -> list[Cell]:
        try:
            points = points_of_tests(self._config, [test.config.points for test in self._tests])
        except ValueError as mistake:
            raise NotUnderstood(self._block.opening, f"{mistake}. Make them agree.") from None
        if self._config.all_or_nothing or len(self._tests) == 1:
            return [self._test_cell(self.name, self._tests, sum(points, Fraction()))]
        return [
            self._test_cell(f"{self.name}-{number}", [test], share)
            for number, (test, share) in enumerate(zip(self._tests, points, strict=True), 1)
        ]

    def _test_cell(self, name: str, tests: Sequence[OtterTest], points: Fraction) -> Cell:
        function = "test_" + re.sub(r"\W", "_", name)
        public = [self._code(test, function, len(tests) == 1) for test in tests if not test.hidden]
        hidden = [self._code(test, function, len(tests) == 1) for test in tests if test.hidden]
        lines = public or ["# This test is hidden. It is run when your work is marked."]
        if hidden:
            lines += ["### BEGIN HIDDEN TESTS", *hidden, "### END HIDDEN TESTS"]
        graded = {"grade": True, "grade_id": name, "locked": True, "points": _number(points)}
        return Cell(kind="code", source="\n".join(lines), nbgrader=graded)

    def _code(self, test: OtterTest, function: str, is_alone: bool) -> str:
        statements = with_hidden_paths(test.statements, self._assignment.autograder_files)
        remarks = {"PASSES": test.config.success_message, "FAILS": test.config.failure_message}
        if not is_alone and (message := remarks.pop("FAILS")):
            # A remark is about its whole cell, and this message is about one of the cell's tests.
            for node in ast.walk(ast.Module(statements, [])):
                if isinstance(node, ast.Assert):
                    node.msg = ast.Constant(message)
        comments = [
            f"### IF IT {outcome}: {line}" for outcome, text in remarks.items() for line in text.splitlines()
        ]
        return "\n".join([*comments, code_of(statements, function)])


def _answer(cell: Cell, source: str) -> Cell:
    return replace(cell, source=source, nbgrader={"solution": True})


def _number(points: Fraction) -> int | float:
    return int(points) if points == int(points) else float(points)
