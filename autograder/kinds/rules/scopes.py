"""What a name in a program means, by Python's rules of scope and across the program's own modules."""

import ast
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from autograder.source.bindings import imported_as
from autograder.source.definitions import FUNCTIONS, is_main_guard

CALLABLES = (*FUNCTIONS, ast.Lambda)
SCOPES = (*CALLABLES, ast.ClassDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_FILLING = {"append", "extend", "insert", "add", "update", "setdefault"}


# What a name means can depend on every line that sets it, so the work is counted. A program of 2,000 lines
# takes under a tenth of this.
MAX_STEPS = 2_000_000


class TooTangled(Exception):
    """Following the program's names would take too long."""


class _ScopedBinding(NamedTuple):
    node: ast.AST
    # A binding that replaces leaves nothing of the name's earlier bindings.
    replaces: bool
    guarded: bool


class Scopes:
    """The meanings of a program's names.

    A meaning is a definition, a parameter, a statement that sets the name, a module or a library's alias.
    """

    def __init__(self, modules: dict[str, ast.Module], packages: Collection[str] = ()) -> None:
        self.modules = modules
        trees = {tree: name for name, tree in modules.items()}
        self.parents = {
            child: node for tree in trees for node in ast.walk(tree) for child in ast.iter_child_nodes(node)
        }
        self._packages = {
            tree: name if name in packages else name.rpartition(".")[0] for tree, name in trees.items()
        }
        self._tables: dict[ast.AST, dict[str, list[_ScopedBinding]]] = {}
        self._following: set[ast.AST] = set()
        self._meanings: dict[ast.AST, list[ast.AST]] = {}
        self._steps = 0

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise TooTangled

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        """Yield the nodes that enclose this one, from its parent out to its module."""
        while node in self.parents:
            self.spend(1)
            yield (node := self.parents[node])

    def module_of(self, node: ast.AST) -> ast.AST:
        return [node, *self.around(node)][-1]

    def meanings(self, node: ast.AST) -> list[ast.AST]:
        """Give the meanings of a name, or of an attribute of a module or a class.

        Anything inside a library is represented by the alias that imports it.
        """
        if node not in self._meanings:
            self._meanings[node] = self._look_up(node)
        self.spend(1 + len(self._meanings[node]))
        return self._meanings[node]

    def _look_up(self, node: ast.AST) -> list[ast.AST]:
        if isinstance(node, ast.Attribute):
            return [member for owner in self.meanings(node.value) for member in self.member(owner, node.attr)]
        if not isinstance(node, ast.Name):
            return []
        inner: ast.AST = node
        in_function = False
        for scope in self.around(node):
            # Decorators, defaults and bases are outside the scope that they head.
            heads = isinstance(scope, SCOPES) and not isinstance(inner, ast.stmt) and inner is not scope.body
            inner = scope
            if heads or not isinstance(scope, (*SCOPES, *COMPREHENSIONS, ast.Module)):
                continue
            if not (in_function and isinstance(scope, ast.ClassDef)):
                in_order = not in_function and isinstance(scope, ast.Module)
                if found := self._bound(scope, node.id, node if in_order else None):
                    return found
            in_function = in_function or isinstance(scope, CALLABLES)
        return []

    def member(self, owner: ast.AST, name: str) -> list[ast.AST]:
        if isinstance(owner, ast.ClassDef):
            return next(filter(None, (self._bound(ancestor, name) for ancestor in self.lineage(owner))), [])
        if isinstance(owner, ast.Module):
            inner = self.modules.get(f"{self._packages[owner]}.{name}")
            return self._bound(owner, name) or ([inner] if inner else [])
        return [owner] if isinstance(owner, ast.alias) else []

    def lineage(self, kind: ast.ClassDef) -> list[ast.ClassDef]:
        """Give the class, and the program's own classes that it is derived from."""
        found = [kind]
        for derived in found:
            self.spend(len(found))
            bases = [base for node in derived.bases for base in self.meanings(node)]
            found += [base for base in bases if isinstance(base, ast.ClassDef) and base not in found]
        return found

    def names(self, scope: ast.AST) -> set[str]:
        return set(self._table(scope))

    def imported(self, alias: ast.alias) -> str:
        """Give the full name of what the alias imports, such as "os.path.join" or "math.*"."""
        statement = self.parents[alias]
        if not isinstance(statement, ast.ImportFrom):
            return alias.name
        package = self._packages[self.module_of(alias)] if statement.level else ""  # type: ignore[index]
        steps = [package.rsplit(".", max(statement.level - 1, 0))[0], statement.module, alias.name]
        return ".".join(filter(None, steps))

    def starred(self, module: ast.AST) -> list[str]:
        """Give the modules from which this module imports `*`."""
        aliases = [binding.node for binding in self._table(module).get("*", [])]
        self.spend(len(aliases))
        return [self.imported(alias)[:-2] for alias in aliases if isinstance(alias, ast.alias)]

    def _bound(self, scope: ast.AST, name: str, reader: ast.expr | None = None) -> list[ast.AST]:
        """Give the name's meanings in this scope. A top-level `reader` sees only what is bound above it."""
        bindings = self._table(scope).get(name, [])
        self.spend(len(bindings) or len(self._table(scope).get("*", [])))
        if reader:
            bindings = bindings[
                : bisect_left(bindings, _ends(reader), key=lambda binding: _ends(binding.node))
            ]
        # From under a main guard, the tests get only the definitions and imports that they would otherwise
        # lack.
        bindings = [binding for binding in bindings if not binding.guarded] or [
            binding for binding in bindings if isinstance(binding.node, (*SCOPES, ast.alias))
        ]
        if not isinstance(scope, CALLABLES):
            bindings = bindings[
                max((at for at, binding in enumerate(bindings) if binding.replaces), default=0) :
            ]
        nodes = [binding.node for binding in bindings or self._table(scope).get("*", [])]
        return [meaning for node in nodes for meaning in self._follow(node, name)]

    def _follow(self, node: ast.AST, name: str) -> list[ast.AST]:
        """Follow an import from one of the program's own modules to what it imports."""
        if not isinstance(node, ast.alias):
            return [node]
        if node in self._following:
            return []
        path = self.imported(node)
        if isinstance(self.parents[node], ast.Import):
            module = self.modules.get(path if node.asname else name)
            return [module or node]
        home, _, last = path.rpartition(".")
        if path in self.modules or home not in self.modules:
            return [] if last == "*" else [self.modules.get(path, node)]
        self._following.add(node)
        try:
            return self._bound(self.modules[home], name if last == "*" else last)
        finally:
            self._following.remove(node)

    def _table(self, scope: ast.AST) -> dict[str, list[_ScopedBinding]]:
        if scope not in self._tables:
            table, shared = defaultdict(list), set()
            for node in _parts(scope):
                shared |= set(node.names) if isinstance(node, ast.Global | ast.Nonlocal) else set()
                plain = self.parents[self.parents[node] if isinstance(node, ast.alias) else node] is scope
                guarded = isinstance(scope, ast.Module) and any(map(is_main_guard, self.around(node)))
                for name, replaces in _bound_by(node, isinstance(scope, ast.Module)).items():
                    table[name].append(_ScopedBinding(node, plain and replaces, guarded))
            shared = set() if isinstance(scope, ast.Module) else shared
            self._tables[scope] = {name: found for name, found in table.items() if name not in shared}
        return self._tables[scope]


def contents(node: ast.AST) -> Iterator[ast.AST]:
    """Walk like ast.walk, but skip annotations, a class's body, and the insides of nested definitions."""
    waiting = [node]
    while waiting:
        current = waiting.pop()
        yield current
        if current is node or not isinstance(current, SCOPES):
            for field, value in ast.iter_fields(current):
                is_class_body = field == "body" and isinstance(current, ast.ClassDef)
                if field not in ("annotation", "returns") and not is_class_body:
                    values = value if isinstance(value, list) else [value]
                    waiting += [inner for inner in values if isinstance(inner, ast.AST)]


def _parts(scope: ast.AST) -> Iterator[ast.AST]:
    """Yield the nodes that may bind a name in the scope, in order."""
    if isinstance(scope, COMPREHENSIONS):
        yield from scope.generators
    if isinstance(scope, CALLABLES):
        yield from (child for child in ast.iter_child_nodes(scope.args) if isinstance(child, ast.arg))
    if isinstance(scope, (*FUNCTIONS, ast.ClassDef, ast.Module)):
        yield from _statements(scope, whole_loops=isinstance(scope, ast.Module))


def _statements(block: ast.AST, whole_loops: bool) -> Iterator[ast.AST]:
    """Yield the block's statements.

    With `whole_loops` a loop is not split up, because all of a top-level loop goes into making the variables
    that it sets.
    """
    for node in ast.iter_child_nodes(block):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from node.names
        elif isinstance(node, ast.stmt | ast.withitem | ast.ExceptHandler | ast.match_case):
            yield node
            if not isinstance(node, (*SCOPES, ast.For, ast.While) if whole_loops else SCOPES):
                yield from _statements(node, whole_loops)


def _bound_by(node: ast.AST, top_level: bool) -> dict[str, bool]:
    """Map each name that the node sets, or fills at the top level, to whether it is set afresh."""
    if isinstance(node, ast.alias):
        return {imported_as(node): node.name != "*"}
    if isinstance(node, ast.arg):
        return {node.arg: True}
    if isinstance(node, (*FUNCTIONS, ast.ClassDef, ast.ExceptHandler)):
        return {node.name or "": True}
    if not (top_level and isinstance(node, ast.For | ast.While)):
        # The statements inside a block are handled separately, so only its head is read here.
        heads = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr | ast.pattern)]
        inner = [child for head in heads if not isinstance(head, SCOPES) for child in contents(head)]
    else:
        inner = list(contents(node))
    private = {
        name for child in inner if isinstance(child, ast.comprehension) for name in ast.walk(child.target)
    }
    filled = {name: False for child in inner if top_level and (name := _filled_by(child))}
    names = [_set_by(child) for child in inner if child not in private]
    return filled | dict.fromkeys(filter(None, names), isinstance(node, ast.Assign))


def _set_by(node: ast.AST) -> str:
    match node:
        case ast.Name(name, ast.Store()) | ast.MatchAs(name=str(name)) | ast.MatchStar(str(name)):
            return name
    return ""


def _filled_by(node: ast.AST) -> str:
    match node:
        case ast.Call(ast.Attribute(owner, method)) if method in _FILLING:
            pass
        case ast.Subscript(owner, _, ast.Store()):
            pass
        case _:
            return ""
    while isinstance(owner, ast.Subscript | ast.Attribute):
        owner = owner.value
    return getattr(owner, "id", "")


def _ends(node: ast.AST) -> tuple[int, int]:
    node = node.context_expr if isinstance(node, ast.withitem) else node
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)
