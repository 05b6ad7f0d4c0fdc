"""The loops, comprehensions, lambdas and uses of libraries in some code, and which of them a stub lacks."""

import ast
import builtins
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from autograder.kinds.rules.scopes import COMPREHENSIONS, Scopes, contents
from autograder.source.definitions import DEFINITIONS

_KINDS = {ast.For: "for", ast.AsyncFor: "for", ast.While: "while", ast.Lambda: "lambda"}
_KINDS |= dict.fromkeys(COMPREHENSIONS, "comprehension")


class Construct(NamedTuple):
    node: ast.stmt | ast.expr | ast.alias
    kind: str
    # For the kind "import", this is the full name of what is used, or several if it could be any of them.
    libraries: tuple[str, ...] = ()


def constructs_in(unit: ast.AST, scopes: Scopes) -> Iterator[Construct]:
    """Find the unit's constructs, except in functions that it defines. An import counts where it is used."""
    for node in contents(unit):
        if isinstance(node, ast.stmt | ast.expr) and (construct := _construct(node, scopes)):
            yield construct


def new_constructs(module: str, student: Scopes, stubs: Scopes) -> Iterator[ast.AST]:
    """Find the constructs that the stub lacks in that place. One that was only edited is not new."""
    given, own = _placed(module, stubs), _placed(module, student)
    spellings = set(given.values())
    room = Counter(key[:2] for key in given.values())
    wanted = Counter(key[:2] for key in own.values())
    for node, (place, kind, text) in own.items():
        edited = place and kind != "import" and wanted[place, kind] <= room[place, kind]
        if not edited and (place, kind, text) not in spellings:
            yield node


def libraries_of(scopes: Scopes) -> set[str]:
    return {scopes.imported(node).partition(".")[0] for node in scopes.parents if isinstance(node, ast.alias)}


def _placed(module: str, scopes: Scopes) -> dict[ast.AST, tuple[str, str, str]]:
    """Give each construct's function, kind and first line."""
    found: dict[ast.AST, tuple[str, str, str]] = {}
    for node in ast.walk(scopes.modules[module]):
        if isinstance(node, ast.stmt | ast.expr) and (construct := _construct(node, scopes)):
            names = [outer.name for outer in scopes.around(node) if isinstance(outer, DEFINITIONS)]
            heads = [getattr(node, field) for field in ("target", "iter", "test") if hasattr(node, field)]
            text = " ".join(construct.libraries or map(ast.dump, heads or [node]))
            found[node] = (".".join(names), construct.kind, text)
    return found


def _construct(node: ast.stmt | ast.expr, scopes: Scopes) -> Construct | None:
    if type(node) in _KINDS:
        return Construct(node, _KINDS[type(node)])
    libraries = _libraries(node, scopes)
    return Construct(node, "import", libraries) if libraries else None


def _libraries(node: ast.AST, scopes: Scopes) -> tuple[str, ...]:
    match node:
        case ast.Call(
            ast.Name("__import__" | "import_module") | ast.Attribute(_, "import_module"),
            [ast.Constant(str(name))],
        ):
            return () if name in scopes.modules else (name,)
        case ast.Name(ctx=ast.Load()) | ast.Attribute(ctx=ast.Load()):
            return _full_names(node, scopes)
    return ()


def _full_names(node: ast.expr, scopes: Scopes) -> tuple[str, ...]:
    """Give the full names that the node may stand for, such as "numpy.linalg.inv" for `np.linalg.inv`."""
    meanings = scopes.meanings(node)
    if isinstance(node, ast.Attribute) and (owners := _full_names(node.value, scopes)):
        return tuple(f"{owner}.{node.attr}" for owner in owners)
    if aliases := [meaning for meaning in meanings if isinstance(meaning, ast.alias)]:
        # `import os.path` gives the name `os` to all of os.
        return tuple(
            scopes.imported(alias) if alias.asname or "." not in alias.name else alias.name.partition(".")[0]
            for alias in aliases
        )
    if not isinstance(node, ast.Name) or meanings or hasattr(builtins, node.id):
        return ()
    if node.id.startswith("_") or node.id in ("display", "get_ipython", "exit", "quit"):
        return ()
    starred = scopes.starred(scopes.module_of(node))
    return tuple(f"{library}.{node.id}" for library in starred if library not in scopes.modules)
