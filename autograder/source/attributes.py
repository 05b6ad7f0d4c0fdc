"""Attributes in the wrong case, such as `random.Shuffle`, `self.next` for `self.Next`, and `cards.Append`."""

import ast
import io
from collections.abc import Collection, Iterator
from functools import cache
from types import GeneratorType, ModuleType

from autograder.source.bindings import Binding, bindings
from autograder.source.definitions import FUNCTIONS, lines_of
from autograder.source.spelling import Misspelling, library, member_meant

_EVERYDAY = (str, list, dict, set, tuple)
_BUILT_IN = (*_EVERYDAY, int, float, bytes, range, slice, type, property, OSError, StopIteration)
_EVERYDAY_METHODS = {name for kind in _EVERYDAY for name in dir(kind)}
# A program that uses one of these can give an object any attribute.
_DYNAMIC = {"setattr", "__getattr__", "__getattribute__", "__dict__", "vars", "namedtuple"}


class Attributes:
    """The attributes of one program.

    No types are inferred, so a name is wrong only if no possible owner has it.
    """

    def __init__(self, nodes: list[ast.AST], own: Collection[str], given: Collection[str]) -> None:
        """`own` are the program's modules, and `given` the attributes of objects that come from outside."""
        self._own = own
        self._classes = [node for node in nodes if isinstance(node, ast.ClassDef)]
        uses = [node for node in nodes if isinstance(node, ast.Attribute)]
        added_to = {node.target for node in nodes if isinstance(node, ast.AugAssign)}
        self._stores = {node for node in uses if isinstance(node.ctx, ast.Store)} - added_to
        self._stored = {node.attr for node in self._stores}
        self._called = {node.func for node in nodes if isinstance(node, ast.Call)}
        self._read = {node.attr for node in uses if node not in self._stores}
        names = [node for node in nodes if isinstance(node, ast.Name)]
        functions = {node.name for node in nodes if isinstance(node, FUNCTIONS)}
        self._parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
        self._variables = {node.id for node in names if isinstance(node.ctx, ast.Store)} | functions
        self._is_dynamic = bool(_DYNAMIC & {*(node.id for node in names), *self._read, *functions})
        texts = {
            node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)
        }
        # `getattr`, `__slots__` and `SimpleNamespace(x=1)` name attributes in other ways.
        keywords = {node.arg or "" for node in nodes if isinstance(node, ast.keyword)} - self._parameters
        self._given = {*given, *texts, *keywords}
        self.mentioned = self._read | self._given | {node.id for node in names}
        imports = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
        imported = {name for node in imports for name in _modules_of(node)}
        self._imported = imported - set(own)
        if imported != self._imported:  # What one of its modules defines is an attribute of that module.
            self._given |= self._variables | {node.name for node in self._classes}
        self._members = self._members_of_classes()
        self._by_letters = {name.lower(): name for name in sorted(self._members)}

    def misspellings(self, nodes: list[ast.AST]) -> Iterator[Misspelling]:
        """Find the misspelt attributes in the nodes of one of the program's modules."""
        modules = {
            alias.asname or alias.name: alias.name
            for node in nodes
            if isinstance(node, ast.Import)
            for alias in node.names
        }
        for node in nodes:
            if not isinstance(node, ast.Attribute) or node.attr.startswith("_"):
                continue
            owner = getattr(node.value, "id", "")
            if owner not in modules:
                meant = self._meant(node)
            elif owner in self._variables or owner in self._parameters or node in self._stores:
                meant = ""
            else:
                module = library(modules[owner], self._own)
                meant = member_meant(module, node.attr) if module else ""
            if meant:
                yield Misspelling(node.end_lineno or node.lineno, node.attr, meant)

    def _members_of_classes(self) -> dict[str, str]:
        """Give each member's kind.

        One that is set outside `__init__` and never read may be the typo itself.
        """
        return {
            name: found.kind
            for node in self._classes
            for name, found in (bindings(node) | _declared(node)).items()
            if not found.within
            or (name in self._stored and (found.within == "__init__" or name in self._read))
        }

    def _meant(self, node: ast.Attribute) -> str:
        name = node.attr
        if name in self._members or name in self._given or self._is_dynamic:
            return ""
        meant = self._by_letters.get(name.lower(), "")
        if name in self._stored and self._members.get(meant) != "data":
            return ""
        if not meant and node in self._called and not name.islower() and name.lower() in _EVERYDAY_METHODS:
            meant = name.lower()
        return meant if meant and (self._is_ours(node) or not self._may_be_a_librarys(node)) else ""

    def _is_ours(self, node: ast.Attribute) -> bool:
        """Say whether this is an attribute of `self`, in a class that inherits nothing."""
        around = [definition for definition in self._classes if node.lineno in lines_of(definition)]
        plain = around and not any(definition.bases or definition.decorator_list for definition in around)
        return bool(plain) and getattr(node.value, "id", "") == "self"

    def _may_be_a_librarys(self, node: ast.Attribute) -> bool:
        modules = [library(name, ()) for name in self._imported]
        if None in modules:
            return True
        called = node in self._called
        return any(node.attr in _offered(module, called) for module in (None, *modules))


def _declared(node: ast.ClassDef) -> dict[str, Binding]:
    """Give the class's annotated names. Even without a value, an annotation promises an attribute."""
    return {
        statement.target.id: Binding("data", statement.lineno)
        for statement in node.body
        if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name)
    }


def _modules_of(node: ast.Import | ast.ImportFrom) -> list[str]:
    names = [node.module or ""] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
    return [name.partition(".")[0] for name in names]


@cache
def _offered(module: ModuleType | None, called: bool) -> frozenset[str]:
    """Give the attributes of the module and its classes, or of the built-in types if `module` is None.

    With `called`, give only those that can be called.
    """
    public = [value for name, value in vars(module).items() if not name.startswith("_")] if module else []
    held = public or [*_BUILT_IN, io.TextIOWrapper, GeneratorType]
    owners: list[object] = [base for value in held if isinstance(value, type) for base in value.__mro__]
    inner = [getattr(module, name, None) for name in ("path", "abc")]
    owners += [value for value in (module, *inner) if isinstance(value, ModuleType)]
    return frozenset(
        name
        for owner in owners
        for name, value in vars(owner).items()
        if not called or callable(value) or isinstance(value, classmethod)
    )
