"""Whether some source looks into functions and frames, by which it could read code that runs beside it.

Only what the code does counts. A word in a comment or a sentence does not, nor a name of the student's own.
"""

import ast
import re
from collections.abc import Iterator

from autograder.source.definitions import DEFINITIONS, last_word
from autograder.source.file import parse

# The private methods of a stand-in start with this prefix.
STAND_IN_PREFIX = "_stand_in_"
_OF_FUNCTIONS = {"__globals__", "__closure__", "__code__"}
_OF_FRAMES = {"f_back", "tb_frame", "gi_frame"}
_OF_LIBRARIES = {
    "gc": {"get_objects", "get_referents", "get_referrers"},
    "inspect": {"currentframe", "getclosurevars", "getmembers", "getmembers_static", "stack"},
    "logging": {"currentframe"},
    "sys": {"_current_frames", "_getframe", "setprofile", "settrace"},
    "threading": {"setprofile", "settrace"},
    "traceback": {"walk_stack"},
}
# So many programs use this name themselves that it counts only where it is plainly the library's.
_COMMON = {"stack"}
# With these, `eval` or `sys.modules`, code can get any library without naming it in an import.
_IMPORTERS = {"__import__", "import_module"}
_ANY_WORD = re.compile(
    "|".join(sorted(_OF_FUNCTIONS.union(_OF_FRAMES, [STAND_IN_PREFIX], *_OF_LIBRARIES.values())))
)
# This matches a field such as the one in "{0.__globals__}".
_FORMAT_FIELD = re.compile(r"\{([\w.\[\]]++)")


def introspection_in(code: str) -> str:
    """Give a word that shows that the code uses introspection, or "" if there is none."""
    # Most code has no such word, even in pieces, and need not be parsed.
    if not _ANY_WORD.search(re.sub(r"\W+", "", code)):
        return ""
    try:
        tree = parse(code)
    except (SyntaxError, RecursionError):
        return "code that cannot be read"
    return next(_Reader(tree).findings(), "")


class _Reader:
    def __init__(self, tree: ast.Module) -> None:
        self._nodes = nodes = list(ast.walk(tree))
        # This records what each imported name stands for, which may differ between files or functions.
        self._imported: dict[str, set[str]] = {}
        for alias in (node for node in nodes if isinstance(node, ast.alias)):
            self._imported.setdefault(alias.asname or alias.name, set()).add(alias.name)
        self._own_attributes = {
            node.name if isinstance(node, DEFINITIONS) else last_word(node)
            for node in nodes
            if isinstance(node, DEFINITIONS) or isinstance(getattr(node, "ctx", None), ast.Store)
        }
        self._loose_libraries = set(self._find_loose_libraries())

    def findings(self) -> Iterator[str]:
        for node in self._nodes:
            match node:
                case ast.Attribute(owner, name):
                    yield from self._check(name, self._libraries(owner))
                case ast.ImportFrom(str(library), aliases):
                    for alias in aliases:
                        yield from self._check(alias.name, {library})
                case ast.Name(name, ast.Load()) if name not in self._own_attributes and "*" in self._imported:
                    yield from self._check(name, set())
                case ast.MatchClass(kwd_attrs=names):
                    for name in names:
                        yield from self._check(name, set())
        for name in self._names_in_strings():
            yield from self._check(name, set())

    def _check(self, name: str, libraries: set[str]) -> Iterator[str]:
        """`name` is looked up on something, which is known to be one of `libraries` if there are any."""
        if name in _OF_FUNCTIONS or name in _OF_FRAMES - self._own_attributes:
            yield name
        if name.startswith(STAND_IN_PREFIX):
            yield STAND_IN_PREFIX
        possible = libraries if name in _COMMON else libraries | self._loose_libraries
        for library in possible & _OF_LIBRARIES.keys():
            if name in _OF_LIBRARIES[library]:
                yield f"{library}.{name}" if name in _COMMON else name

    def _libraries(self, node: ast.AST) -> set[str]:
        """Give the libraries that an expression such as `sys` or `os.sys` may stand for."""
        if isinstance(node, ast.Name):
            return self._imported.get(node.id, set())
        return {node.attr} if isinstance(node, ast.Attribute) and self._is_imported(node.value) else set()

    def _is_imported(self, node: ast.AST) -> bool:
        while isinstance(node, ast.Attribute):
            node = node.value
        return last_word(node) in self._imported

    def _find_loose_libraries(self) -> Iterator[str]:
        """Find the libraries that the code holds as values, as in `tool = gc`.

        Any object might be one of them.
        """
        attributes = [node for node in self._nodes if isinstance(node, ast.Attribute)]
        owners = {node.value for node in attributes if not node.attr.startswith("__")}
        for node in self._nodes:
            if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
                yield node.module or ""
            elif last_word(node) in _IMPORTERS or _runs_text(node) or "modules" in self._libraries(node):
                yield from _OF_LIBRARIES
            elif node not in owners:
                yield from self._libraries(node)

    def _names_in_strings(self) -> Iterator[str]:
        """Give the names in strings: names for `getattr`, templates for `format`, or code for `eval`."""
        runs_text = any(map(_runs_text, self._nodes))
        for text in _strings(self._nodes):
            is_code = runs_text or text.replace(".", "_").isidentifier()
            yield from re.findall(r"\w+", text if is_code else " ".join(_FORMAT_FIELD.findall(text)))


def _runs_text(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id in ("eval", "exec", "compile")


def _strings(nodes: list[ast.AST]) -> Iterator[str]:
    """Give the strings, joining those that `+` joins. Leave out docstrings and what is only printed."""
    texts: dict[ast.AST, str] = {}
    for node in reversed(nodes):  # The parts of an expression come before it.
        match node:
            case ast.Constant(str(text)):
                texts[node] = text
            case ast.BinOp(left, ast.Add(), right) if left in texts and right in texts:
                texts[node] = texts.pop(left) + texts.pop(right)
            case ast.Expr(value):
                texts.pop(value, None)
            case ast.Call(ast.Name("print"), arguments):
                for argument in arguments:
                    texts.pop(argument, None)
    yield from texts.values()
