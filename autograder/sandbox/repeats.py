"""Finding where an address or the clock could steer a student's code, for `child/repeatable.py` to step in.

Everywhere else `id` and the clock stay real, since code may time itself, or hand an `id` to `copy.deepcopy`.
"""

import ast
import re
from collections.abc import Iterable, Iterator

from autograder.bridge.constants import CLOCKS, REPEATABLE_CLASS, REPEATABLE_FUNCTION
from autograder.source.definitions import DEFINITIONS, last_word
from autograder.source.file import parse

_SEEDERS = {"seed", "Random", "RandomState", "default_rng", "SeedSequence"}
_SEED_KEYWORDS = {"seed", "random_state"}
_HASH_USERS = {"set", "frozenset", "Set", "WeakSet", "hash"}
# Code with none of these words has nothing to change, and its tree need not be walked.
_MAY_MATTER = re.compile(rf"\b(?:class|id|{'|'.join(_SEEDERS | _SEED_KEYWORDS)})\b")


def make_repeatable(tree: ast.Module, code: str, other_modules: Iterable[str] = ()) -> None:
    """Change `tree` so that memory addresses and the clock cannot steer it.

    `other_modules` is the code of the student's other files, which may make sets of this one's objects.
    """
    if not _MAY_MATTER.search(code):
        return
    nodes = list(ast.walk(tree))
    later = set(_made_dataclasses_later(nodes))
    classes = [node for node in nodes if isinstance(node, ast.ClassDef) and node.name not in later]
    # A hash that is written in Python is slower, so a class gets one only where its order can show.
    others = (node for other in other_modules for node in ast.walk(parse(other)))
    if classes and (any(map(_shows_hashes, nodes)) or any(map(_shows_hashes, others))):
        for kind in classes:
            start = kind.decorator_list[0] if kind.decorator_list else kind
            kind.decorator_list.insert(0, ast.copy_location(ast.Name(REPEATABLE_CLASS, ast.Load()), start))
    for node in nodes:
        if isinstance(node, ast.keyword) and node.arg == "key" and last_word(node.value) == "id":
            node.value = _repeatable(node.value)
    for call in {*_ids_that_order(nodes), *_calls_that_seed(nodes)}:
        call.func = _repeatable(call.func)


def _repeatable(function: ast.expr) -> ast.expr:
    call = ast.Call(ast.Name(REPEATABLE_FUNCTION, ast.Load()), [function], [])
    return ast.fix_missing_locations(ast.copy_location(call, function))


def _made_dataclasses_later(nodes: list[ast.AST]) -> Iterator[str]:
    """Yield the classes that a later call makes into dataclasses, such as `dataclass(frozen=True)(Point)`.

    That call would mistake the class's new hash for one that the student wrote.
    """
    for node in nodes:
        match node:
            case ast.Call(ast.Call(function) | function, [ast.Name(name)]):
                if last_word(function) == "dataclass":
                    yield name


def _shows_hashes(node: ast.AST) -> bool:
    if isinstance(node, ast.BinOp):  # `a.keys() - b.keys()` is a set.
        return any(last_word(getattr(side, "func", None)) == "keys" for side in (node.left, node.right))
    if isinstance(node, ast.Name | ast.Attribute):
        return last_word(node) in _HASH_USERS
    return isinstance(node, ast.Set | ast.SetComp)


def _ids_that_order(nodes: list[ast.AST]) -> Iterator[ast.Call]:
    """Yield the calls of `id` that give a sort key, a hash, or both sides of a `<`."""
    for node in nodes:
        match node:
            case ast.keyword("key", ast.Lambda(body=key)):
                yield from _ids_in(key)
            case ast.FunctionDef("__hash__", body=[*_, ast.Return(ast.expr() as value)]):
                yield from _ids_in(value)
            case ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()], [right]):
                if _ids_in(left) and _ids_in(right):
                    yield from _ids_in(left) + _ids_in(right)


def _ids_in(value: ast.expr) -> list[ast.Call]:
    """Find the calls of `id` that make up this value.

    A look-up such as `ranks[id(card)]` is left out, since that table holds real ids.
    """
    match value:
        case ast.Call(ast.Name("id")):
            return [value]
        case ast.Tuple(parts) | ast.Call(ast.Name("hash"), parts):
            return [call for part in parts for call in _ids_in(part)]
        case ast.UnaryOp(_, operand):
            return _ids_in(operand)
    return []


def _calls_that_seed(nodes: list[ast.AST]) -> Iterator[ast.Call]:
    """Yield the calls of `id` or a clock in a random seed, or in a variable that serves only as a seed."""
    seeds = [part for seed in _seeds(nodes) for part in ast.walk(seed)]
    if not seeds:
        return
    printed = (node for node in nodes if isinstance(node, ast.Call) and last_word(node.func) == "print")
    harmless = {*seeds, *(part for call in printed for part in ast.walk(call))}
    reads = (node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Load))
    other_uses = {last_word(node) for node in reads if node not in harmless} - _SEED_KEYWORDS
    variables = set(map(last_word, seeds)) - other_uses - {""}
    for node in nodes:
        match node:
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                if last_word(target) in variables:
                    seeds += ast.walk(value)
    aliases = (node for node in nodes if isinstance(node, ast.alias))
    names = {"id", *CLOCKS, *(alias.asname for alias in aliases if alias.name in CLOCKS)}
    yield from (node for node in seeds if isinstance(node, ast.Call) and last_word(node.func) in names)


def _seeds(nodes: list[ast.AST]) -> Iterator[ast.AST]:
    # A student's own `seed` method, say of a garden, may want the real time.
    seeders = _SEEDERS - {node.name for node in nodes if isinstance(node, DEFINITIONS)}
    for node in nodes:
        if isinstance(node, ast.keyword) and node.arg in _SEED_KEYWORDS:
            yield node.value
        elif isinstance(node, ast.Call):
            of_library = last_word(getattr(node.func, "value", None)) == "random"
            if last_word(node.func) in (_SEEDERS if of_library else seeders):
                yield from (*node.args, *node.keywords)
