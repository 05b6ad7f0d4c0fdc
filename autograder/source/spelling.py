"""Names that cannot work as they are written, beside one that would: `true`, `import Random`, `_init_`.

These give hints. `marking/contract.py` finds the misspellings that marking puts right, and uses only `alike`.
"""

import ast
import builtins
import importlib
import keyword
import symtable
import sys
import warnings
from collections.abc import Collection, Iterable, Iterator
from importlib.machinery import PathFinder
from types import ModuleType
from typing import NamedTuple

from autograder.source.bindings import bindings, local_names
from autograder.source.definitions import FUNCTIONS, Function, lines_of
from autograder.source.returns import returns_a_value
from autograder.words import same_start

# These modules are imported here to see what they hold. A student's code must not cause any other import.
_HARMLESS = frozenset(
    """__future__ abc bisect collections contextlib copy csv dataclasses datetime decimal enum fractions
    functools heapq itertools json math operator os pathlib random re statistics string sys textwrap time
    typing""".split()  # noqa: SIM905
)
# Some exist only on Windows, in IPython or where `site` has run.
_ALWAYS_THERE = {*dir(builtins), *keyword.kwlist, "WindowsError", "In", "Out", "exit", "quit", "__file__"}
_SPECIAL = ("init", "str", "repr", "eq", "lt", "len", "iter", "next", "hash", "add", "contains", "getitem")
# No other special method is within one letter of these, but for `__int__`.
_DISTINCT = _SPECIAL[:3]
# The number of unknown names is limited, since each is compared with every name in scope.
_MOST_UNKNOWN = 50
# Shorter names that differ by a letter are other names.
_LEAST_LETTERS = 3


class Misspelling(NamedTuple):
    line: int
    written: str
    meant: str


def twin(name: str, names: Iterable[str]) -> str:
    """Give one of `names` that differs from `name` only in capitals, or else in capitals and underscores."""
    letters = _letters(name)
    fits = [other for other in names if other != name and letters and _letters(other) == letters]
    # An undefined `name` is no attempt at `__name__`.
    fits = [other for other in fits if other.startswith("_") == name.startswith("_")]
    return min(fits, key=lambda other: (other.lower() != name.lower(), other), default="")


def library(name: str, own: Collection[str]) -> ModuleType | None:
    return importlib.import_module(name) if name in _HARMLESS and name not in own else None


def in_imports(nodes: list[ast.AST], own: Collection[str]) -> Iterator[Misspelling]:
    """Find the misspelt imports. `own` are the modules beside this one.

    An import under `if` or `try` is skipped, since it may be meant for another Python.
    """
    found = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    optional = {line for node in nodes if isinstance(node, ast.If | ast.Try) for line in lines_of(node)}
    for node in found:
        if getattr(node, "level", 0) or node.lineno in optional:
            continue
        origin = getattr(node, "module", "")
        imported = [origin] if origin else [alias.name for alias in node.names]
        for name in imported:
            top = name.partition(".")[0]
            if top not in own and not is_installed(top):
                meant = top.lower() if is_installed(top.lower()) else twin(top, own)
                if meant:
                    yield Misspelling(node.lineno, top, meant)
        if module := library(origin, own):
            for alias in node.names:
                if meant := member_meant(module, alias.name):
                    yield Misspelling(alias.lineno, alias.name, meant)


def member_meant(module: object, name: str) -> str:
    public = [member for member in dir(module) if not member.startswith("_")]
    return "" if name.startswith("_") or name in public else twin(name, public)


def in_variables(code: str, nodes: list[ast.AST], own: Collection[str]) -> Iterator[Misspelling]:
    """Find the misspellings among the names that are read, and that nothing in scope defines."""
    with warnings.catch_warnings(action="ignore"):
        tables = list(_tables(symtable.symtable(code, "", "exec"), ()))
    symbols = [(table, around, symbol) for table, around in tables for symbol in table.get_symbols()]
    defined = _ALWAYS_THERE | {
        symbol.get_name()
        for table, around, symbol in symbols
        if (symbol.is_assigned() or symbol.is_imported()) and (not around or symbol.is_declared_global())
    }
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            if not (module := library(node.module or "", own)):
                return
            defined |= set(dir(module))
    unknown = [
        (table, around, symbol.get_name())
        for table, around, symbol in symbols
        if symbol.is_referenced()
        and symbol.is_global()
        and not symbol.is_assigned()
        and not symbol.is_parameter()
        if symbol.get_name() not in defined
    ]
    if not unknown or {"exec", "globals", "vars", "builtins"} & {symbol.get_name() for *_, symbol in symbols}:
        return
    read = _names_read(nodes)
    functions = [
        (range(node.body[0].lineno, (node.end_lineno or 0) + 1), local_names(node))
        for node in nodes
        if isinstance(node, FUNCTIONS)
    ]
    for table, around, name in unknown[:_MOST_UNKNOWN]:
        scopes = [
            scope for scope in (*around, table) if scope is table or isinstance(scope, symtable.Function)
        ]
        near = {symbol.get_name() for scope in scopes for symbol in scope.get_symbols() if symbol.is_local()}
        if not name.startswith("__") and (meant := twin(name, near) or twin(name, defined)):
            lines = [at for name_read, at in read if name_read == name and at >= table.get_lineno()]
            # A function that has a variable of this name is right to read it.
            bodies = [body for body, names in functions if name in names]
            for line in sorted(at for at in lines if not any(at in body for body in bodies))[:1]:
                yield Misspelling(line, name, meant)


def in_special_methods(nodes: list[ast.AST], mentioned: Collection[str]) -> Iterator[Misspelling]:
    """Find methods that nothing calls, in a class that lacks the special method which they resemble."""
    classes = [node for node in nodes if isinstance(node, ast.ClassDef)]
    known = {"object", "Exception", *(node.name for node in classes)}
    for node in classes:
        # A library's class may call what it likes.
        if all(ast.unparse(base) in known for base in node.bases):
            for method in node.body:
                if isinstance(method, FUNCTIONS) and method.name not in mentioned:
                    meant = _special_meant(method)
                    if meant and meant not in bindings(node):
                        yield Misspelling(method.lineno, method.name, meant)


def _special_meant(method: Function) -> str:
    name = method.name
    marked = name.startswith("_") and name.endswith("_")
    for word in _SPECIAL:
        if name != f"__{word}__" and (
            _letters(name) == word or (marked and word in _DISTINCT and alike(name, word))
        ):
            if word == "init" and (name == "__int__" or not marked):
                return "__init__" if _sets_up(method) else ""
            return f"__{word}__" if marked else ""
    return ""


def _sets_up(method: Function) -> bool:
    stores = any(isinstance(node, ast.Attribute) and type(node.ctx) is ast.Store for node in ast.walk(method))
    return stores and not returns_a_value(method) and not method.decorator_list


def _letters(name: str) -> str:
    return name.replace("_", "").lower()


def is_installed(name: str) -> bool:
    return name in sys.stdlib_module_names or name in sys.modules or bool(PathFinder.find_spec(name))


def _names_read(nodes: list[ast.AST]) -> list[tuple[str, int]]:
    """Give each name and its line, except in a variable's annotation or where a NameError is expected."""
    probes: list[ast.AST] = [node.annotation for node in nodes if isinstance(node, ast.AnnAssign)]
    for node in nodes:
        if isinstance(node, ast.Try) and any("NameError" in ast.dump(handler) for handler in node.handlers):
            probes.append(node)
    unread = {node for probe in probes for node in ast.walk(probe)}
    return [(node.id, node.lineno) for node in nodes if isinstance(node, ast.Name) and node not in unread]


def _tables(
    table: symtable.SymbolTable, around: tuple[symtable.SymbolTable, ...]
) -> Iterator[tuple[symtable.SymbolTable, tuple[symtable.SymbolTable, ...]]]:
    yield table, around
    for child in table.get_children():
        yield from _tables(child, (*around, table))


def alike(one: str, other: str) -> bool:
    """Say whether two names differ by at most one added, changed or swapped letter, ignoring case and `_`."""
    one, other = (name.replace("_", "").lower() for name in (one, other))
    if min(len(one), len(other)) < _LEAST_LETTERS:
        return one == other
    for _ in range(2):
        shared = same_start(one, other)
        one, other = one[shared:][::-1], other[shared:][::-1]
    return max(len(one), len(other)) <= 1 or (len(one) == 2 and one == other[::-1])
