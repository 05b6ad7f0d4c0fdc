"""Why a loss of marks may be the grader's doing. Each reason holds the result until a person has looked."""

import ast
import sys
from collections.abc import Collection, Iterable, Iterator

from autograder.bridge.constants import MISPLACED, REFUSED
from autograder.intake.records import Work
from autograder.marking.outcomes import SLOW_STOPS, Attempt
from autograder.marking.results import in_sentence
from autograder.sandbox.limits import Doubt
from autograder.sandbox.program import Program
from autograder.source.bindings import changed_names, imported_as, local_names
from autograder.source.calls import CallGraph
from autograder.source.definitions import DEFINITIONS, FUNCTIONS, definitions
from autograder.source.newer import newer_python
from autograder.words import folded

_MOST_DOUBTS = 5
# This limits statements times characters. Following each statement through a larger program would take too
# long.
_MOST_FOLLOWED = 20_000_000


def doubts_about(attempt: Attempt, work: Work, others: Iterable[Attempt] = ()) -> tuple[str, ...]:
    """Give the doubts about an attempt that lost marks. `others` are the attempts at the other items."""
    doubts = [doubt for outcome in attempt.outcomes if outcome.passed is False for doubt in outcome.doubts]
    # After an endless loop the other tests get little time, so only the first stop is evidence.
    if next((outcome.stop for outcome in attempt.outcomes if outcome.stop in SLOW_STOPS), "") == "slow":
        doubts.append(Doubt("Each call ended, but the tests make more than the item's `cpu_seconds` allow."))
    doubts += top_level_doubts(attempt, work.shadowed)
    doubts += [Doubt(text) for line, text in work.doubts if line < attempt.program.until]
    file_names = set(map(folded, work.file_names))
    texts = [doubt.text for doubt in doubts if not doubt.file or folded(doubt.file) in file_names]
    if not any(REFUSED in text for text in texts):
        texts = [*_refusals(attempt, others), *texts]
    return tuple(dict.fromkeys(texts))[:_MOST_DOUBTS]


def _refusals(attempt: Attempt, others: Iterable[Attempt]) -> Iterator[str]:
    """Give a sentence for everything that was refused or misplaced before this loss.

    Any of them may be the cause, since its effect is on a file and cannot be followed by a name.
    """
    program = attempt.program
    for where, doubts in program.unfinished.items():
        place = f"line {program.nodes[where].lineno} of {program.sources[where[0]].file}"
        for doubt in doubts:
            for start in (REFUSED, MISPLACED):
                if start in doubt.text:
                    yield f"{doubt.text[doubt.text.index(start) :]} That was on {place}."
    for tried in (attempt, *others):
        # What a later cell of a notebook does cannot have caused this loss.
        if tried.program.until <= program.until:
            for outcome in tried.outcomes:
                for doubt in outcome.doubts:
                    if doubt.text.startswith(REFUSED):
                        yield f"{doubt.text} That was in a test of {in_sentence(tried.item)}."


def top_level_doubts(attempt: Attempt, shadowed: Collection[str] = ()) -> Iterator[Doubt]:
    """Give a doubt for each piece of the program that the item needs, but that was left out or replaced."""
    program = attempt.program
    for source in program.sources.values():
        for line, magic in source.left_out.items():
            if line < program.until or source is not program.sources[program.main]:
                yield Doubt(f"`{magic}` in {source.file} was left out, and this item may need it.")
    rescued = [source for source in program.sources.values() if source.code != source.python]
    if not (program.unfinished or rescued or shadowed):
        return
    calls = CallGraph(program.trees.values())
    touched = {spelling for name in attempt.touched for spelling in (name, f".{name}")}
    needed = calls.reach(touched.union(*map(calls.members, attempt.item.owns)))
    yield from _unfinished_lines(program, calls, needed)
    for source in rescued:
        yield from map(Doubt, newer_python(source, needed))
    for name in sorted(needed.intersection(shadowed)):
        yield Doubt(f"The library's {name} was used in place of the student's {name}.py.")


def _unfinished_lines(program: Program, calls: CallGraph, needed: set[str]) -> Iterator[Doubt]:
    if len(program.nodes) * sum(len(source.code) for source in program.sources.values()) > _MOST_FOLLOWED:
        yield from (doubt for doubts in program.unfinished.values() for doubt in doubts)
        return
    functions = {name: node for tree in program.trees.values() for name, node in definitions(tree).items()}
    # These names may be missing or wrong, for these reasons. The doubts spread to the lines that use them.
    spoilt: dict[str, list[Doubt]] = {}
    for where, node in program.nodes.items():
        defines = isinstance(node, (*FUNCTIONS, ast.ClassDef))
        reached = set() if defines else calls.reached_by(node)
        doubts = [
            *program.unfinished.get(where, ()),
            *(doubt for name in sorted(reached) for doubt in spoilt.get(name, ())),
        ]
        if doubts:
            called = [functions[name] for name in reached if isinstance(functions.get(name), FUNCTIONS)]
            changed = {
                name for function in called for name in changed_names(function) - local_names(function)
            } - functions.keys()
            for name in _names_at_stake(node) | (changed - sys.stdlib_module_names):
                spoilt[name] = list(dict.fromkeys([*spoilt.get(name, ()), *doubts]))
    yield from (doubt for name in sorted(spoilt.keys() & {*needed, "*"}) for doubt in spoilt[name])


def _names_at_stake(statement: ast.stmt) -> set[str]:
    """Give the names that may be missing or wrong if the statement does not run in full."""
    if isinstance(statement, DEFINITIONS):
        return {statement.name}
    imported = {imported_as(node) for node in ast.walk(statement) if isinstance(node, ast.alias)}
    return imported | (changed_names(statement) - sys.stdlib_module_names)
