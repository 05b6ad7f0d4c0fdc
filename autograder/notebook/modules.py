"""The modules that students write beside a notebook or with `%%writefile`, as its test cells see them."""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from autograder.course.given import module_name
from autograder.course.part import Part
from autograder.files import read_text
from autograder.source.bindings import bound_by, imported_as
from autograder.source.ipython.translation import writes_in
from autograder.source.notebook import Cell
from autograder.source.rescue import rescued_tree

# A member is a module's name, with that of a function, class or variable at its top level.
Member = tuple[str, str]


@dataclass
class Modules:
    """The modules that students write.

    The course decides which they are, so no file of a student's can pass for a library in a test.
    """

    # These name the modules and the packages that hold them.
    names: frozenset[str] = frozenset()
    # The files beside the notebook define these members.
    beside: set[Member] = field(default_factory=set)
    # By `grade_id`, these hold what an answer cell writes, and what the rubric's `functions` gives to a test
    # cell.
    written: dict[str, set[Member]] = field(default_factory=dict)
    stated: dict[str, set[Member]] = field(default_factory=dict)

    @property
    def members(self) -> set[Member]:
        return self.beside.union(*self.written.values())

    def is_imported_by(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Import):
            return any(alias.name in self.names for alias in node.names)
        return isinstance(node, ast.ImportFrom) and node.module in self.names

    def named_in(self, code: Sequence[ast.stmt], notebook: Iterable[ast.stmt]) -> set[Member]:
        """Give the members that `code` names, by way of any import in the `notebook`."""
        imported = {
            imported_as(alias): alias.name
            for statement in notebook
            for node in ast.walk(statement)
            if isinstance(node, ast.Import | ast.ImportFrom) and self.is_imported_by(node)
            for alias in node.names
        }
        named = set()
        for node in ast.walk(ast.Module(list(code), [])):
            if isinstance(node, ast.Name) and (node.id in imported or "*" in imported):
                named.add(imported.get(node.id, node.id))
            elif isinstance(node, ast.Attribute) and ast.unparse(node).partition(".")[0] in imported:
                named.add(node.attr)
        return {(module, name) for module, name in self.members if name in named}


def modules_of(part: Part, cells: Iterable[Cell], public: bool) -> Modules:
    """Find the modules that students write. With `public`, go only by what the stubs tell."""
    found = Modules()
    names = list(part.further_modules)
    for module, file in part.further_modules.items():
        source = part.stub_sources[module] if public else read_text(part.secret / file)
        found.beside |= _members(module, source)
    for cell in cells:
        for write in writes_in([cell.source]):
            if cell.role == "answer" and (module := module_name(write.file)):
                names.append(module)
                found.written[cell.grade_id] = _members(module, write.text)
    for item in part.items:
        found.stated[item.id] = {(module, name.partition(".")[0]) for name, module in item.homes.items()}
    found.names = frozenset(name.rsplit(".", up)[0] for name in names for up in range(name.count(".") + 1))
    return found


def _members(module: str, source: str) -> set[Member]:
    statements = [
        node for node in rescued_tree(source).body if not isinstance(node, ast.Import | ast.ImportFrom)
    ]
    return {(module, name) for node in statements for name in bound_by(node)}
