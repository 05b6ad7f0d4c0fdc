"""A student's work with its misspelt names put right, and the stub's code put back."""

import ast
import copy
from collections.abc import Sequence
from dataclasses import replace

from autograder.bridge.messages import Mend
from autograder.course.part import Part
from autograder.intake.records import Work
from autograder.marking.contract import Contract, Slip
from autograder.marking.programs import program_of
from autograder.sandbox.program import Program
from autograder.source.bindings import bound_by, local_names
from autograder.source.definitions import FUNCTIONS, definitions, put_on_line


def mended_program(part: Part, work: Work, contract: Contract, slips: Sequence[Slip]) -> Program:
    def edit(tree: ast.Module) -> None:
        respell(tree, contract, slips)
        for slip in slips:
            if not slip.spelt:
                _put_back(tree, slip, contract.given)

    aliases = [
        Mend("alias", slip.name, _mangled(slip))
        for slip in slips
        if slip.spelt and not _is_respelt(slip, contract)
    ]
    return replace(program_of(part, work, edit), mends=tuple(aliases))


def respell(tree: ast.Module, contract: Contract, slips: Sequence[Slip]) -> None:
    """Correct top-level names, and the constants of given classes.

    Other members get an alias as the module loads.
    """
    for slip in (slip for slip in slips if slip.spelt and _is_respelt(slip, contract)):
        scope = slip.name.rpartition(".")[0]
        found = definitions(tree).get(scope, tree if not scope else None)
        for node in getattr(found, "body", ()):
            if getattr(node, "name", "") == slip.spelt:
                node.name = slip.word
            _rename(node, slip)
        for node in ast.walk(tree):
            match node:
                case ast.Attribute(ast.Name(owner), slip.spelt) if owner == scope:
                    node.attr = slip.word


def _is_respelt(slip: Slip, contract: Contract) -> bool:
    return "." not in slip.name or isinstance(contract.given.get(slip.name), ast.Assign)


def _mangled(slip: Slip) -> str:
    private = slip.spelt.startswith("__") and not slip.spelt.endswith("__")
    return f"_{slip.name.partition('.')[0]}{slip.spelt}" if private else slip.spelt


def _rename(node: ast.AST, slip: Slip) -> None:
    if isinstance(node, (*FUNCTIONS, ast.Lambda)) and slip.spelt in local_names(node):
        return
    if isinstance(node, ast.Name) and node.id == slip.spelt:
        node.id = slip.word
    elif isinstance(node, ast.Global):
        node.names = [slip.word if name == slip.spelt else name for name in node.names]
    for child in ast.iter_child_nodes(node):
        _rename(child, slip)


def _put_back(tree: ast.Module, slip: Slip, given: dict[str, ast.stmt]) -> None:
    """Put a given statement back in its own place, or else after the given statement before it."""
    scope = slip.name.rpartition(".")[0]
    home = definitions(tree).get(scope) if scope else tree
    if not isinstance(home, ast.Module | ast.ClassDef):
        return
    places = {name: at for at, node in enumerate(home.body) for name in bound_by(node)}
    statement = copy.deepcopy(given[slip.name])
    put_on_line(statement, slip.line or 1)
    if slip.word in places:
        home.body[places[slip.word]] = statement
        return
    siblings = [name.rpartition(".")[2] for name in given if name.rpartition(".")[0] == scope]
    before = [places[name] for name in siblings[: siblings.index(slip.word)] if name in places]
    home.body.insert(before[-1] + 1 if before else 0, statement)
