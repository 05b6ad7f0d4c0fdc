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

from autograder.bridge.routines import find_callable
from autograder.course.part import Part
from autograder.course.rubric import CONSTRUCTS, Item
from autograder.intake.records import Work
from autograder.kinds.rules.constructs import Construct, constructs_in, libraries_of, new_constructs
from autograder.kinds.rules.scopes import SCOPES, Scopes, TooTangled
from autograder.kinds.rules.uses import Uses
from autograder.marking.programs import Module, modules_of
from autograder.marking.results import Failure, ItemResult, in_sentence, with_doubts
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
    # The failure's message names the rule.
    failure: Failure
    # This says why a person should look before the breach costs marks.
    doubt: str = ""


class RuleReviewer(Reviewer):
    def rubric_mistakes(self) -> list[str]:
        """Name the entries of `forbidden` that match no construct, library or function."""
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
        """Add a new result for each item that breaks a rule. It takes the place of the earlier one."""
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
    return {path.name.removesuffix(".py") for path in part.public.glob("*")}


class RuleChecker:
    """The rule check of one submission. It reads the source only if an item has such a rule."""

    def __init__(self, part: Part, work: Work, public: bool) -> None:
        self._part, self._work, self._public = part, work, public

    def charge(self, item: Item, result: ItemResult) -> Marked:
        """Give the result to put in place of this one, if the item breaks a rule."""
        try:
            breaches = (
                self.breaches(item) if result.score or result.plain_score or result.status == "passed" else []
            )
        except TooTangled:
            name = in_sentence(item)
            text = f"The code is too large to check against the rules of {name}, so staff will look."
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
        # A name that the item owns may simply be imported from a library.
        aliases = (root for root in roots if isinstance(root, ast.alias))
        found += [Construct(alias, "import", (self._scopes.imported(alias),)) for alias in aliases]
        own = set(roots)
        found.sort(key=lambda construct: (not self._is_in(construct.node, own), construct.node.lineno))
        for rule in (entry for entry in item.forbidden if entry not in item.watched):
            if first := next((construct for construct in found if self._breaks(construct, rule)), None):
                library = rule.partition(" ")[2] or "".join(first.libraries[:1]).partition(".")[0]
                what = _NOUNS.get(rule, f"an import of {library}")
                message = f"{in_sentence(item)} uses {what}, which earns nothing here."
                yield Breach(self._at(first.node, message))

    def _breaks(self, construct: Construct, rule: str) -> bool:
        if not construct.libraries:
            return construct.kind == rule
        if rule == "import":
            return not any(library.partition(".")[0] in self._allowed for library in construct.libraries)
        return all(f"import {library}.".startswith(f"{rule}.") for library in construct.libraries)

    def _recursion(self, item: Item, roots: list[ast.AST]) -> Iterator[Breach]:
        reached = self._uses.reach(roots, lambda use: True, self._others(item))
        own = (node for node in reached if node in self._owned[item.id] or not self._is_given(node))
        if any(map(self._uses.is_recursive, own)):
            return
        called = {use.target for node in reached for use in self._uses.of(node) if use.called}
        # The item may be meant to recurse through one of these items, and is not to blame for their mistakes.
        partners = [other for other in self._part.items if other.required and other is not item]
        partners = [partner for partner in partners if called.intersection(self._owned[partner.id])]
        loops = any(construct.kind in _LOOPS for construct in self._constructs(item, reached))
        if not loops and not all(map(self._recurs, partners)):
            return
        name, doubt = in_sentence(item), ""
        if partners:
            doubt = f"{name} has no recursion of its own, but it calls {in_sentence(partners[0])}, which may."
        elif unfinished := next(filter(is_unfinished, reached), None):
            doubt = f"The recursion of {name} may belong in {unfinished.name}, which is unfinished."
        functions = [root for root in roots if isinstance(root, FUNCTIONS) and root.name != "__init__"]
        message = f"{name} uses no recursion, and earns nothing without it."
        yield Breach(self._at([*functions, *roots][0], message), doubt=doubt)

    def _recurs(self, item: Item) -> bool:
        return any(map(self._uses.is_recursive, self._uses.reach(self._owned[item.id], lambda use: True)))

    def _roots(self, item: Item) -> list[ast.AST]:
        """Give the code that the item owns, or else the whole program except what serves other items."""
        if item.owns or self._part.is_notebook:
            return self._owned[item.id]
        main = self._scopes.modules[self._part.name]
        statements = [
            node
            for tree in dict.fromkeys(self._trees.values())
            for node in tree.body
            if tree is main or not is_main_guard(node)
        ]
        for_others = set(self._uses.reach(self._others(item), lambda use: True))
        return [node for node in _with_insides(statements) if not self._is_in(node, for_others)]

    def _others(self, item: Item) -> set[ast.AST]:
        return {node for nodes in self._owned.values() for node in nodes} - set(self._owned[item.id])

    def _constructs(self, item: Item, units: list[ast.AST]) -> list[Construct]:
        """Find the constructs that the student wrote, outside what other items own."""
        others = self._others(item)
        found = (construct for unit in units for construct in constructs_in(unit, self._scopes))
        return [
            construct
            for construct in found
            if construct.node in self._new and not self._is_in(construct.node, others)
        ]

    def _is_in(self, node: ast.AST, units: set[ast.AST]) -> bool:
        return not {node, *self._scopes.around(node)}.isdisjoint(units)

    def _is_given(self, function: ast.AST) -> bool:
        return isinstance(function, FUNCTIONS) and ast.dump(function) in self._given_functions

    def _at(self, node: ast.AST, message: str) -> Failure:
        tree, line = self._scopes.module_of(node), getattr(node, "lineno", 1)
        source = next(
            self._modules[name].source for name, candidate in self._trees.items() if candidate is tree
        )
        code = source.text.split("\n")[line - 1].strip(" \t")[:200]
        return Failure(test="", message=message, file=source.file, line=line, code=code)

    def _find(self, module: str, name: str) -> list[ast.AST]:
        """Find what an owned name stands for, even if the student misspelt it."""
        found: list[ast.AST] = [self._trees[module]] if module in self._trees else []
        taken = {owned.rpartition(".")[2] for owned in self._part.owners}
        for word in name.split("."):
            exact = [member for scope in found for member in self._scopes.member(scope, word)]
            others = [(scope, spelling) for scope in found for spelling in self._scopes.names(scope) - taken]
            like = [(scope, spelling) for scope, spelling in others if alike(word, spelling)]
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
        """Give the code of the notebook's answer cells that the item's test is about."""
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
        return {name: parse(module.source.code) for name, module in self._modules.items()}

    @cached_property
    def _scopes(self) -> Scopes:
        return self._scopes_of(self._trees)

    @cached_property
    def _stubs(self) -> Scopes:
        return self._scopes_of({name: parse(module.stub.code) for name, module in self._modules.items()})

    def _scopes_of(self, trees: dict[str, ast.Module]) -> Scopes:
        # The student's other modules may know the main one by the name of its file.
        aliases = {name: trees[self._part.name] for name in self._work.helpers if name not in trees}
        packages = [name for name, module in self._modules.items() if module.path.endswith("__init__.py")]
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
        """The libraries that the rule "import" allows: the stub's, and the course's own modules."""
        return libraries_of(self._stubs) | _modules_in(self._part)


def _with_insides(statements: list[ast.stmt]) -> Iterator[ast.AST]:
    """Yield each statement, and all that it defines."""
    for statement in statements:
        yield statement
        for node in ast.walk(statement):
            if isinstance(node, SCOPES):
                yield from [node, *node.body] if isinstance(node, ast.ClassDef) else [node]
