"""Rules about the source: the constructs and imports that an item forbids, and the recursion it requires."""

import ast
import importlib.util
import re
import sys
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from autograder.bridge.shared import find_callable
from autograder.course.part import Part
from autograder.course.rubric import CONSTRUCTS, Item
from autograder.intake.records import Work
from autograder.kinds.rules.constructs import Construct, constructs_in, libraries_of, new_constructs
from autograder.kinds.rules.scopes import SCOPES, Scopes, TooTangled
from autograder.kinds.rules.uses import Uses
from autograder.marking.programs import Module, modules_of
from autograder.marking.results import Failure, ItemResult, with_doubts
from autograder.marking.seams import Marked, Reviewer, flagging
from autograder.sandbox.statements import deep_recursion
from autograder.source.definitions import FUNCTIONS, is_main_guard
from autograder.source.file import Note, parse
from autograder.source.spelling import alike
from autograder.source.written import is_unfinished

_NOUNS = {
    "for": "a for loop",
    "while": "a while loop",
    "comprehension": "a comprehension",
    "lambda": "a lambda",
}
_LOOPS = ("for", "while", "comprehension")


class Breach(NamedTuple):
    # Its message names the rule.
    failure: Failure
    # Why a person should look before it costs marks.
    doubt: str = ""


class RuleReviewer(Reviewer):
    def rubric_mistakes(self) -> list[str]:
        """Name the entries of `forbidden` that are nothing real."""
        rubric = self.part.public / "rubric.toml"
        return [
            f"{rubric}: `forbidden` of {item.id} has {name!r}, which is no library function "
            'or method, library or construct. Use a form such as "random.shuffle", "*.shuffle", "list.sort", '
            f'"import numpy" or one of {", ".join(CONSTRUCTS)}. If it is spelt right, install its library.'
            for item in self.part.items
            for name in item.forbidden
            if not _is_real(name, self.part)
        ]

    def review(self, work: Work, marked: Marked) -> None:
        """An item's later result takes the place of its earlier one."""
        checker = RuleChecker(self.part, work, self.public)
        results = {result.id: result for result in marked.items}
        for item in self.part.items:
            if item.id in results:
                with flagging(marked, self.part, [item]):
                    marked.add(checker.charge(item, results[item.id]))


def _is_real(name: str, part: Part) -> bool:
    if library := re.fullmatch(r"import (\w+)(\.\w+)*", name):
        known = {*sys.stdlib_module_names, *sys.modules, *_modules_in(part)}
        return library[1] in known or bool(importlib.util.find_spec(library[1]))
    return bool(name in CONSTRUCTS or re.fullmatch(r"\*\.\w+", name) or find_callable(name))


def _modules_in(part: Part) -> set[str]:
    return {each.name.removesuffix(".py") for each in part.public.glob("*")}


class RuleChecker:
    """For one submission. It reads the source only if an item has such a rule."""

    def __init__(self, part: Part, work: Work, public: bool) -> None:
        self._part, self._work, self._public = part, work, public

    def charge(self, item: Item, result: ItemResult) -> Marked:
        """The result to put in place of this one, if any."""
        try:
            breaches = (
                self.breaches(item) if result.score or result.plain_score or result.status == "passed" else []
            )
        except TooTangled:
            text = f"The code is too large to check against the rules of {item.id}, so staff will look."
            return Marked(notes=[Note(text=text, review=True)])
        if not breaches:
            return Marked()
        charged = replace(
            result,
            score=Fraction(),
            status="failed",
            feedback=" ".join(breach.failure.message for breach in breaches),
            passed=0,
            failures=tuple(breach.failure for breach in breaches),
            details=(f"Apart from that, it passes {result.passed} of {result.tests} tests.",),
            uses=(),
            given=(),
            doubts=(),
            plain_score=None,
        )
        doubts = [breach.doubt for breach in breaches]
        return Marked([with_doubts(charged, doubts if all(doubts) else (), self._public)])

    def breaches(self, item: Item) -> list[Breach]:
        has_rules = item.required or item.forbidden != item.watched
        if item.kind != "code" or not has_rules or not self._work.main:
            return []
        with deep_recursion():
            if not (roots := self._roots(item)):
                return []
            return [*self._forbidden(item, roots), *(self._recursion(item, roots) if item.required else ())]

    def _forbidden(self, item: Item, roots: list[ast.AST]) -> Iterator[Breach]:
        found = self._constructs(item, self._uses.reach(roots, lambda use: use.sure, self._others(item)))
        # What it owns may be imported as it stands.
        aliases = (each for each in roots if isinstance(each, ast.alias))
        found += [Construct(alias, "import", (self._scopes.imported(alias),)) for alias in aliases]
        own = set(roots)
        found.sort(key=lambda each: (not self._is_in(each.node, own), each.node.lineno))
        for rule in (each for each in item.forbidden if each not in item.watched):
            if first := next((each for each in found if self._breaks(each, rule)), None):
                library = rule.partition(" ")[2] or "".join(first.libraries[:1]).partition(".")[0]
                what = _NOUNS.get(rule, f"an import of {library}")
                message = f"{item.id} uses {what}, which earns nothing here."
                yield Breach(self._at(first.node, message))

    def _breaks(self, construct: Construct, rule: str) -> bool:
        if not construct.libraries:
            return construct.kind == rule
        if rule == "import":
            return not any(each.partition(".")[0] in self._allowed for each in construct.libraries)
        return all(f"import {each}.".startswith(f"{rule}.") for each in construct.libraries)

    def _recursion(self, item: Item, roots: list[ast.AST]) -> Iterator[Breach]:
        reached = self._uses.reach(roots, lambda use: True, self._others(item))
        own = (each for each in reached if each in self._owned[item.id] or not self._is_given(each))
        if any(map(self._uses.is_recursive, own)):
            return
        called = {use.target for each in reached for use in self._uses.of(each) if use.called}
        # The item may be meant to recur through one of these, whose mistake is not its own.
        partners = [each for each in self._part.items if each.required and each is not item]
        partners = [each for each in partners if called.intersection(self._owned[each.id])]
        loops = any(each.kind in _LOOPS for each in self._constructs(item, reached))
        if not loops and not all(map(self._recurs, partners)):
            return
        doubt = ""
        if partners:
            doubt = f"{item.id} has no recursion of its own, but it calls {partners[0].id}, which may."
        elif unfinished := next(filter(is_unfinished, reached), None):
            doubt = f"The recursion of {item.id} may belong in {unfinished.name}, which is unfinished."
        functions = [each for each in roots if isinstance(each, FUNCTIONS) and each.name != "__init__"]
        message = f"{item.id} uses no recursion, and earns nothing without it."
        yield Breach(self._at([*functions, *roots][0], message), doubt=doubt)

    def _recurs(self, item: Item) -> bool:
        return any(map(self._uses.is_recursive, self._uses.reach(self._owned[item.id], lambda use: True)))

    def _roots(self, item: Item) -> list[ast.AST]:
        """What it owns, or else all of the program but what is there for other items."""
        if item.owns or self._part.is_notebook:
            return self._owned[item.id]
        main = self._scopes.modules[self._part.name]
        statements = [
            node
            for tree in dict.fromkeys(self._trees.values())
            for node in tree.body
            if tree is main or not is_main_guard(node)
        ]
        theirs = set(self._uses.reach(self._others(item), lambda use: True))
        return [node for node in _with_insides(statements) if not self._is_in(node, theirs)]

    def _others(self, item: Item) -> set[ast.AST]:
        return {node for nodes in self._owned.values() for node in nodes} - set(self._owned[item.id])

    def _constructs(self, item: Item, units: list[ast.AST]) -> list[Construct]:
        """Those that the student wrote, outside what other items own."""
        others = self._others(item)
        found = (each for unit in units for each in constructs_in(unit, self._scopes))
        return [each for each in found if each.node in self._new and not self._is_in(each.node, others)]

    def _is_in(self, node: ast.AST, units: set[ast.AST]) -> bool:
        return not {node, *self._scopes.around(node)}.isdisjoint(units)

    def _is_given(self, function: ast.AST) -> bool:
        return isinstance(function, FUNCTIONS) and ast.dump(function) in self._given_functions

    def _at(self, node: ast.AST, message: str) -> Failure:
        tree, line = self._scopes.module_of(node), getattr(node, "lineno", 1)
        source = next(self._modules[name].source for name, each in self._trees.items() if each is tree)
        code = source.text.split("\n")[line - 1].strip(" \t")[:200]
        return Failure(test="", message=message, file=source.file, line=line, code=code)

    def _find(self, module: str, name: str) -> list[ast.AST]:
        """What an owned name stands for, also where it is misspelt."""
        found: list[ast.AST] = [self._trees[module]] if module in self._trees else []
        taken = {each.rpartition(".")[2] for each in self._part.owners}
        for word in name.split("."):
            exact = [each for scope in found for each in self._scopes.member(scope, word)]
            others = [(scope, each) for scope in found for each in self._scopes.names(scope) - taken]
            like = [(scope, each) for scope, each in others if alike(word, each)]
            found = self._scopes.member(*like[0]) if len(like) == 1 and not exact else exact
        return [
            *found,
            *(statement for node in found if isinstance(node, ast.ClassDef) for statement in node.body),
        ]

    @cached_property
    def _owned(self) -> dict[str, list[ast.AST]]:
        return {
            item.id: [
                node for name in item.owns for node in self._find(item.homes.get(name, self._part.name), name)
            ]
            or self._in_cells(item)
            for item in self._part.items
        }

    def _in_cells(self, item: Item) -> list[ast.AST]:
        """In a notebook, an item has the answer cells that its test is about."""
        spans = (
            []
            if item.owns
            else [self._work.lines[cell] for cell in self._part.cells_tested_by(item, self._public)]
        )
        body = self._trees[self._part.name].body
        return list(_with_insides([node for node in body if any(node.lineno in span for span in spans)]))

    @cached_property
    def _modules(self) -> dict[str, Module]:
        return modules_of(self._part, self._work)

    @cached_property
    def _trees(self) -> dict[str, ast.Module]:
        return {name: parse(each.source.code) for name, each in self._modules.items()}

    @cached_property
    def _scopes(self) -> Scopes:
        return self._scopes_of(self._trees)

    @cached_property
    def _stubs(self) -> Scopes:
        return self._scopes_of({name: parse(each.stub.code) for name, each in self._modules.items()})

    def _scopes_of(self, trees: dict[str, ast.Module]) -> Scopes:
        # The student's other modules may know the main one by the name of its file.
        aliases = {name: trees[self._part.name] for name in self._work.helpers if name not in trees}
        packages = [name for name, each in self._modules.items() if each.path.endswith("__init__.py")]
        return Scopes(aliases | trees, packages)

    @cached_property
    def _uses(self) -> Uses:
        return Uses(self._scopes, self._part.top_level_names)

    @cached_property
    def _new(self) -> set[ast.AST]:
        return {node for name in self._modules for node in new_constructs(name, self._scopes, self._stubs)}

    @cached_property
    def _given_functions(self) -> set[str]:
        return {ast.dump(node) for node in self._stubs.parents if isinstance(node, FUNCTIONS)}

    @cached_property
    def _allowed(self) -> set[str]:
        """Under "import": what the stub imports, and the course's own modules."""
        return libraries_of(self._stubs) | _modules_in(self._part)


def _with_insides(statements: list[ast.stmt]) -> Iterator[ast.AST]:
    """Each statement, and all that it defines."""
    for statement in statements:
        yield statement
        for node in ast.walk(statement):
            if isinstance(node, SCOPES):
                yield from [node, *node.body] if isinstance(node, ast.ClassDef) else [node]
