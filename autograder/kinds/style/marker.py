"""A mark for style, from the problems that ruff finds in what the student wrote."""

import ast
from collections import Counter
from fractions import Fraction
from functools import cached_property
from math import ceil

from msgspec.structs import replace

from autograder.course.part import Part
from autograder.course.rubric import Item, exact
from autograder.intake.records import Work
from autograder.kinds.style.linter import Linter
from autograder.marking.programs import Module, modules_of
from autograder.marking.results import Failure, ItemResult, show_mark, without_tests
from autograder.marking.seams import Conditions, Marked, PartMarker
from autograder.sandbox.statements import deep_recursion
from autograder.source.definitions import FUNCTIONS, named_statements
from autograder.source.file import parse
from autograder.source.rescue import read_python
from autograder.source.written import differs_from, is_placeholder, is_written

_MAX_LISTED = 10
# Style needs code to show in, so full marks need this share of the rubric's functions. For a whole program
# they need this share of the size of the reference, or this many names and values.
_WORK_SHARE, _SIZE_SHARE, _ENOUGH = Fraction(1, 2), Fraction(1, 4), 20


class StyleMarker(PartMarker):
    def __init__(self, part: Part, conditions: Conditions) -> None:
        super().__init__(part, conditions)
        self._linter = Linter(part.public / "ruff.toml")
        self._linter.try_settings()

    def mark(self, work: Work, items: list[Item]) -> Marked:
        if not work.main:
            return self.missing(work, items, self.part.stub)
        modules = list(modules_of(self.part, work).values())
        with deep_recursion():
            share = self._work_share(modules)
        if not share:
            return self.untested(items, "unwritten", "There is no code of yours to mark for style yet.")
        problems = self._linter.problems(modules)
        details = []
        if share < 1:
            details.append(f"Only a little is written, so style can earn {float(share):.0%} of its marks.")
        return Marked([self._result(item, share, problems, details) for item in items])

    def _result(self, item: Item, share: Fraction, problems: list[Failure], details: list[str]) -> ItemResult:
        cost = exact(item.deduction)
        score = max(item.max * share - cost * len(problems), Fraction())
        said = f"Style problems that ruff finds: {len(problems)}, at {show_mark(cost)} each."
        listed = [
            f"Line {problem.line} of {problem.file}: {problem.message}" for problem in problems[1:_MAX_LISTED]
        ]
        more = [f"And {len(problems) - _MAX_LISTED} more."] if len(problems) > _MAX_LISTED else []
        return replace(
            without_tests(
                self.part.name, item, "failed", said if problems else "Ruff finds no style problems."
            ),
            score=score,
            status="passed" if share == 1 and not problems else "partial" if score else "failed",
            failures=tuple(problems[:1]),
            details=(*listed, *more, *details),
        )

    def _work_share(self, modules: list[Module]) -> Fraction:
        """Give the share of the marks that this much work can earn.

        `check` is for work in progress, and asks only that there is some.
        """
        owned = set(self.part.owners)
        written = sum(_written(module, owned) for module in modules)
        share = Fraction(written, max(ceil(len(owned) * _WORK_SHARE), 1))
        if not owned or not all(item.owns for item in self.part.items_of("code")):
            size = sum(_size(module.source.code, module.stub.code) for module in modules)
            # What was left out for a syntax error cannot be measured.
            whole = all(module.source.code == module.source.python for module in modules)
            share = max(share, Fraction(size, self._wanted_size if whole else 1))
        if self.conditions.public:
            return Fraction(1) if share else Fraction()
        return min(share, Fraction(1))

    @cached_property
    def _wanted_size(self) -> int:
        if self.conditions.public or not self.part.reference.is_file():
            return 1
        codes = (
            "\n".join(read_python("", self.part.as_python(text))[0].code for text in pieces.values())
            for pieces in (self.part.read_solution(self.part.reference), self.part.stub_pieces())
        )
        return min(max(ceil(_size(*codes) * _SIZE_SHARE), 1), _ENOUGH)


def _written(module: Module, owned: set[str]) -> int:
    """Count the functions and owned variables that hold the student's work, even with a syntax error."""
    given = named_statements(module.stub.tree)
    count = 0
    for name, node in named_statements(module.source.tree).items():
        if isinstance(node, FUNCTIONS) and name not in module.source.broken:
            is_work = is_written(node, given.get(name))
        else:
            is_work = differs_from(node, given.get(name)) and (name in module.source.broken or name in owned)
        if is_work:
            count += 1
    return count


def _size(code: str, stub: str) -> int:
    """Count the names and values that the code has beyond those of the stub."""

    def words(text: str) -> Counter[str]:
        nodes = list(ast.walk(parse(text)))
        idle = {inner for node in nodes if is_placeholder(node) for inner in ast.walk(node)}
        return Counter(
            ast.dump(node) for node in nodes if isinstance(node, ast.Name | ast.Constant) and node not in idle
        )

    return (words(code) - words(stub)).total()
