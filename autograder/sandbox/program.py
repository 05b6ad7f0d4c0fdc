"""A student's files, compiled one top-level statement at a time."""

import ast
import marshal
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import CodeType
from typing import Any

from autograder.python.introspection import introspection_in
from autograder.python.source import Source, parse
from autograder.sandbox.child.loader import Statement
from autograder.sandbox.child.mends import Mend
from autograder.sandbox.instrument import instrument
from autograder.sandbox.limits import Doubt, Place
from autograder.sandbox.statements import compile_statements, deep_recursion, open_guards

# A top-level statement: its module, and its number there. A line may hold several.
Where = tuple[str, int]


@dataclass(frozen=True)
class Program:
    main: str
    # Both by module name.
    sources: dict[str, Source]
    statements: dict[str, list[Statement]]
    # CPU time for one top-level statement, which no item pays for.
    load_seconds: float = 2
    # What any item forbids. Top-level code must find these watched already.
    watched: tuple[str, ...] = ()
    # Compiled statements, the names that they replace, and whether the student's __init__ runs first.
    stand_ins: tuple[list[CodeType], list[str], bool] | None = None
    mends: tuple[Mend, ...] = ()
    # Other names under which the student's files import the main module.
    aliases: tuple[str, ...] = ()
    trees: dict[str, ast.Module] = field(default_factory=dict)
    nodes: dict[Where, ast.stmt] = field(default_factory=dict)
    # The file and line of what had to be taken from under `if __name__ == "__main__":`.
    guarded: tuple[tuple[str, int], ...] = ()
    # The statements that did not run to their end, where that may be the grader's doing.
    unfinished: dict[Where, list[Doubt]] = field(default_factory=dict)

    @cached_property
    def plain(self) -> bool:
        """Its top level only defines things, so running that again is as good as a new process."""
        return all(each[1] != "action" for listed in self.statements.values() for each in listed)

    @cached_property
    def introspection(self) -> str:
        return introspection_in("\n".join(source.code for source in self.sources.values()))

    def place(self, where: Any) -> Place:
        """The line that a child names, if it is really one of the student's."""
        for source in self.sources.values():
            lines = source.text.split("\n")
            match where:
                case (source.file, int(line)) if 0 < line <= len(lines):
                    return Place(source.file, line, lines[line - 1].strip(" \t")[:200])
        return Place()

    def packed(self) -> bytes:
        """What a child needs in order to load it."""
        modules = {name: (self.sources[name].file, each) for name, each in self.statements.items()}
        return marshal.dumps(
            (
                [self.main, *self.aliases],
                modules,
                (self.stand_ins, self.mends),
                self.load_seconds,
                self.watched,
            )
        )

    def without(self, places: Collection[Where]) -> "Program":
        kept = {
            name: [each for each in listed if (name, each[0]) not in places]
            for name, listed in self.statements.items()
        }
        return replace(self, statements=kept)

    def restored(self, original: "Program", places: set[Where]) -> "Program":
        """With the statements at these places as they are in `original`."""
        now = {(name, each[0]): each for name, listed in self.statements.items() for each in listed}
        statements = {
            name: [
                each if (name, each[0]) in places else now[name, each[0]]
                for each in listed
                if (name, each[0]) in places or (name, each[0]) in now
            ]
            for name, listed in original.statements.items()
        }
        unfinished = {where: doubts for where, doubts in self.unfinished.items() if where not in places}
        return replace(self, statements=statements, unfinished=unfinished)


def compile_program(
    name: str,
    main: Source,
    helpers: dict[str, Source],
    wanted: Iterable[str] = (),
    preloaded: Collection[str] = (),
    edit: Callable[[ast.Module], None] | None = None,
    **settings: Any,
) -> Program:
    """`wanted` are the names that tests will look for, and `preloaded` the libraries that a child has.

    `edit` may change the main module's tree first.
    """
    aliases = tuple(alias for alias, helper in helpers.items() if helper.file == main.file)
    sources = {module: helper for module, helper in helpers.items() if module not in aliases} | {name: main}
    statements, trees, guarded = {}, {}, []
    nodes: dict[Where, ast.stmt] = {}
    for module, source in sources.items():
        with deep_recursion():
            trees[module] = tree = parse(source.code)
            if edit and module == name:
                edit(tree)
        guarded += [(source.file, line) for line in open_guards(tree, wanted if module == name else ())]
        instrument(tree, source.code, settings.get("watched", ()))
        numbered = list(enumerate(tree.body))
        statements[module] = compile_statements(numbered, source.file, {*preloaded, *sources, *aliases})
        nodes |= {(module, number): node for number, node in numbered}
    return Program(
        name, sources, statements, aliases=aliases, trees=trees, nodes=nodes, guarded=(*guarded,), **settings
    )
