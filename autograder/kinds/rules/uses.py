"""Which code uses which, for rules that take marks away.

`CallGraph` goes by names alone, and so reaches too much. Here a use that is sure is kept apart from a call
that is only possible, so that a rule can take whichever reading is kinder to the student.
"""

import ast
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Container, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from autograder.kinds.rules.scopes import CALLABLES, COMPREHENSIONS, Scopes, contents
from autograder.source.definitions import FUNCTIONS, Function, last_word
from autograder.source.written import without_placeholders

_COLLECTIONS = (ast.List, ast.Dict, ast.Set, *COMPREHENSIONS)
_LITERALS = (*_COLLECTIONS, ast.Tuple, ast.JoinedStr, ast.Constant)
_CONTAINERS = {"list", "dict", "set", "str", "tuple", "sorted", "deque", "defaultdict", "counter"}
_BUILT_IN_METHODS = {name for kind in (list, dict, set, str, deque) for name in dir(kind)}
_CONSTRUCTORS = ("__new__", "__init__", "__post_init__")
# These built-ins look at a function that they are given, and do not call it.
_LOOKING = {"print", "str", "repr", "type", "id", "isinstance", "callable", "hasattr", "getattr", "setattr"}
_OPERATORS = {"NotEq": "eq", "LtE": "le", "GtE": "ge", "Mult": "mul", "Div": "truediv"}
# The search for an object's class follows this many assignments.
_STEPS = 3


class Use(NamedTuple):
    target: ast.AST
    # A sure use is of that very code, and not of something else with the same name.
    sure: bool
    # The target may be called, and is not just mentioned.
    called: bool


class Uses:
    """`tested` are the names of the classes whose objects the tests may pass to any function."""

    def __init__(self, scopes: Scopes, tested: Container[str]) -> None:
        self._scopes, self._tested = scopes, tested
        self._uses: dict[ast.AST, list[Use]] = {}

    def reach(
        self, roots: Iterable[ast.AST], by: Callable[[Use], bool], without: Container[ast.AST] = ()
    ) -> list[ast.AST]:
        found = list(dict.fromkeys(roots))
        seen = set(found)
        for node in found:
            for use in filter(by, self.of(node)):
                if use.target not in seen and use.target not in without:
                    seen.add(use.target)
                    found.append(use.target)
        return found

    def is_recursive(self, node: ast.AST) -> bool:
        """Say whether, as far as can be told, a call of this function may lead to another call of it."""
        called = [use.target for use in self.of(node) if use.called] if isinstance(node, CALLABLES) else []
        return node in self.reach(called, lambda use: use.called) or any(map(_passes_itself, contents(node)))

    def of(self, node: ast.AST) -> list[Use]:
        if node not in self._uses:
            found = (use for inner in contents(node) for use in self._used_at(inner, node))
            self._uses[node] = [
                use for use in dict.fromkeys(found) if not isinstance(use.target, ast.Module | ast.arg)
            ]
        self._scopes.spend(len(self._uses[node]))
        return self._uses[node]

    def _used_at(self, node: ast.AST, user: ast.AST) -> Iterator[Use]:
        if isinstance(node, ast.Lambda) and node is not user:
            yield Use(node, True, True)
        for owner, method in _special_calls(node):
            yield from (Use(target, sure, True) for target, sure in self._methods(owner, method, user))
        if not isinstance(node, ast.Name | ast.Attribute) or not isinstance(node.ctx, ast.Load):
            return
        found = [(meaning, True) for meaning in self._scopes.meanings(node)]
        if not found and isinstance(node, ast.Attribute):
            found = self._methods(node.value, node.attr, user)
        mentioned = self._is_only_mentioned(node, user)
        for target, sure in found:
            if isinstance(target, FUNCTIONS):
                yield Use(target, sure, not mentioned or _is_property(target))
            elif not isinstance(target, ast.ClassDef):
                yield Use(target, sure, True)
            elif not mentioned:
                made = [member for name in _CONSTRUCTORS for member in self._scopes.member(target, name)]
                yield from (Use(piece, sure, True) for piece in [target, *made])

    def _is_only_mentioned(self, node: ast.AST, user: ast.AST) -> bool:
        match parent := self._scopes.parents[node]:
            case ast.Call(ast.Name(function) as callee):
                return node is not callee and function in _LOOKING
            case ast.Assign():  # If the variable is ever used, that use leads to the node.
                return parent is not user and all(isinstance(target, ast.Name) for target in parent.targets)
            case ast.Tuple():
                return self._is_only_mentioned(parent, user)
        looks = ast.Attribute | ast.Expr | ast.Return | ast.Compare | ast.FormattedValue | ast.ClassDef
        return isinstance(parent, looks)

    def _methods(self, owner: ast.expr, name: str, user: ast.AST) -> list[tuple[ast.AST, bool]]:
        """Give what `owner.name` may be, and whether each possibility is sure."""
        if not (namesakes := self._members.get(name)):
            return []
        self._scopes.spend(len(namesakes))
        if (kinds := self._classes_of(owner, _STEPS)) is not None:
            found = [member for kind in kinds for member in self._scopes.member(kind, name)]
            # `super()` never leads back down to a subclass.
            above = () if _callee(owner) == "super" else kinds
            below = [member for member, kind in namesakes if set(above) & set(self._scopes.lineage(kind))]
            return [(member, member in found) for member in [*found, *below]]
        (only, kind), *others = namesakes
        if others:
            return [(member, False) for member, _ in namesakes]
        if only is user and _only_passes_on(user, owner):
            return []
        at_hand = kind.name in self._tested or kind is self._class_around(owner)
        return [(only, at_hand and name not in _BUILT_IN_METHODS)]

    def _classes_of(self, node: ast.AST, steps: int) -> list[ast.ClassDef] | None:
        """Give the program's classes that the node may be an instance of.

        The result is empty for something like a list, and None if there is no telling.
        """
        match node:
            case ast.Call(ast.Name("super")) if kind := self._class_around(node):
                return self._scopes.lineage(kind)[1:]
            case ast.Call(function):
                made = [
                    meaning
                    for meaning in self._scopes.meanings(function)
                    if isinstance(meaning, ast.ClassDef)
                ]
                return made or ([] if _is_container(function) else None)
            case ast.BoolOp(values=[one, other]) | ast.IfExp(_, one, other) if any(
                isinstance(option, _COLLECTIONS) for option in (one, other)
            ):
                return [kind for option in (one, other) for kind in self._classes_of(option, steps) or ()]
            case ast.Name() | ast.Attribute() if steps:
                return self._classes_held_by(node, steps - 1)
        return [] if isinstance(node, _LITERALS) else None

    def _classes_held_by(self, node: ast.Name | ast.Attribute, steps: int) -> list[ast.ClassDef] | None:
        setters = self._scopes.meanings(node)
        if not setters and isinstance(node, ast.Attribute):
            setters = self._setters[node.attr] + [member for member, _ in self._members.get(node.attr, ())]
        elif not setters:
            return []  # The name is a built-in, as in `list.pop(self)`.
        self._scopes.spend(len(setters))
        setters = [setter for setter in setters if not _sets_none(setter)]
        found = [self._classes_set_by(setter, steps) for setter in setters]
        return None if not found or None in found else [kind for classes in found for kind in classes or ()]

    def _classes_set_by(self, node: ast.AST, steps: int) -> list[ast.ClassDef] | None:
        if isinstance(node, ast.alias) or _is_container(getattr(node, "annotation", None)):
            return []
        match node:
            case ast.arg("self" | "cls") if kind := self._class_around(node):
                return [kind]
            case ast.Assign([ast.Name() | ast.Attribute()], value) | ast.AnnAssign(value=ast.expr() as value):
                return self._classes_of(value, steps)
        return None

    def _class_around(self, node: ast.AST) -> ast.ClassDef | None:
        return next((outer for outer in self._scopes.around(node) if isinstance(outer, ast.ClassDef)), None)

    @cached_property
    def _members(self) -> dict[str, list[tuple[ast.AST, ast.ClassDef]]]:
        """The members of every class by name, each with its class."""
        found: dict[str, list[tuple[ast.AST, ast.ClassDef]]] = defaultdict(list)
        for kind in (node for node in self._scopes.parents if isinstance(node, ast.ClassDef)):
            for name in sorted(self._scopes.names(kind)):
                found[name] += [(member, kind) for member in self._scopes.member(kind, name)]
        return found

    @cached_property
    def _setters(self) -> dict[str, list[ast.AST]]:
        """The statements that set an attribute of any object, by the attribute's name."""
        found: dict[str, list[ast.AST]] = defaultdict(list)
        for node, parent in self._scopes.parents.items():
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                found[node.attr] += [] if isinstance(parent, ast.AugAssign) else [parent]
        return found


def _special_calls(node: ast.AST) -> Collection[tuple[ast.expr, str]]:
    """Give the special methods that an operator or a built-in function calls, each with its object."""
    match node:
        case ast.Call(ast.Name(function), [owner, *_]):
            words = [function, "repr" if function == "str" else "iter"]
        case ast.Subscript(owner, _, context):
            words = [{ast.Load: "getitem", ast.Store: "setitem"}.get(type(context), "delitem")]
        case ast.Compare(_, [ast.In() | ast.NotIn()], [owner]):
            words = ["contains"]
        case ast.Compare(owner, [operator]) | ast.BinOp(owner, operator):
            words = [_OPERATORS.get(name := type(operator).__name__, name.lower())]
        case ast.For(iter=owner) | ast.comprehension(iter=owner) | ast.YieldFrom(owner) | ast.Starred(owner):
            words = ["iter"]
        case ast.FormattedValue(owner):
            words = ["str", "repr"]
        case ast.Call(ast.Attribute(_, "format"), owners):
            return [(owner, method) for owner in owners for method in ("__str__", "__repr__")]
        case _:
            return ()
    return [(owner, f"__{word}__") for word in words]


def _only_passes_on(function: ast.AST, owner: ast.expr) -> bool:
    """Say whether the whole body is like `return self.items.pop()`.

    Such a function could never end if that were a call of itself.
    """
    body = function.body if isinstance(function, FUNCTIONS) else []
    match without_placeholders(body):
        case [ast.Return(ast.Call() as call) | ast.Expr(ast.Call() as call)]:
            return owner is getattr(call.func, "value", None) or (
                call.args == [owner] and _callee(call) == "len"
            )
    return False


def _passes_itself(node: ast.AST) -> bool:
    """Say whether the node is like `f(f, n - 1)`, which is how a function without a name recurses."""
    match node:
        case ast.Call(ast.Name(function), arguments):
            return any(getattr(argument, "id", "") == function for argument in arguments)
    return False


def _callee(node: ast.AST) -> str:
    return last_word(node.func) if isinstance(node, ast.Call) else ""


def _is_container(kind: ast.AST | None) -> bool:
    return last_word(kind.value if isinstance(kind, ast.Subscript) else kind).lower() in _CONTAINERS


def _is_property(function: Function) -> bool:
    return any(last_word(decorator).endswith(("property", "setter")) for decorator in function.decorator_list)


def _sets_none(node: ast.AST) -> bool:
    value = getattr(node, "value", None)
    return isinstance(value, ast.Constant) and value.value is None
