"""Which lines belong to which function, class or statement, in a file whose indentation may be wrong."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from autograder.source.definitions import MAIN_GUARD
from autograder.source.lines import LogicalLine, logical_lines

MAX_CLASS_DEPTH = 10

_COMPOUND = re.compile(r"(?:if|elif|else|for|while|try|except|finally|with|async)\b")
_CLAUSE = re.compile(r"(?:elif|else|except|finally)\b")
_LEAVES = re.compile(r"(?:return|raise)\b")
_RETURNS = re.compile(r"\b(?:return|yield|await|nonlocal)\b")
_TAKES_SELF = re.compile(r"[^(]*\(\s*(?:self|cls)\b")
_ONE_LINER = re.compile(r"(?:\)\s*+(?:->[^:)]*+)?|^class\s+\w+\s*):\s*+\S")


@dataclass(frozen=True, slots=True)
class Scope:
    """The module, or the body of a class."""

    # The prefix is text such as "Stack.".
    prefix: str
    # The members should be indented by `indent`, and the header should have `outer_width`.
    indent: str
    outer_width: int

    def is_near(self, line: LogicalLine) -> bool:
        return 2 * line.width > self.outer_width + _width(self.indent)


@dataclass(slots=True)
class Block:
    """A function, a class's header, or any other statement, with its decorators."""

    lines: list[LogicalLine]
    head: LogicalLine
    scope: Scope
    # A class's header opens this scope.
    body: Scope | None = None
    # The block is outside a class that goes on below it.
    interrupts: bool = False

    @property
    def name(self) -> str:
        return self.scope.prefix + self.head.name


@lru_cache(maxsize=4)
def outline(text: str) -> list[Block]:
    """Split the text into blocks. The result is cached and shared, so no caller may change it."""
    lines = logical_lines(text)
    blocks: list[Block] = []
    scopes = [Scope("", "", -1)]
    start = 0
    while start < len(lines):
        head = start
        while head + 1 < len(lines) and lines[head].code.startswith("@") and lines[head + 1].defines:
            head += 1
        line, body = lines[head], None
        if line.kind:
            scope = _place_definition(lines, head, scopes, blocks)
        else:
            scope = _place_statement(line, scopes, blocks)
        if line.kind == "def":
            stop = function_end(lines, head, scope.indent)
        elif line.kind == "class" and len(scopes) <= MAX_CLASS_DEPTH and not _ONE_LINER.search(line.code):
            stop, body = head + 1, _class_scope(lines, head, scope)
            scopes.append(body)
        else:
            stop = _statement_end(lines, head)
        blocks.append(Block(lines[start:stop], line, scope, body))
        start = stop
    return blocks


def _width(indent: str) -> int:
    return len(indent.expandtabs(4))


def _next_width(lines: list[LogicalLine], index: int) -> int:
    return lines[index + 1].width if index + 1 < len(lines) else 0


def _place_definition(lines: list[LogicalLine], head: int, scopes: list[Scope], blocks: list[Block]) -> Scope:
    line = lines[head]
    while not scopes[-1].is_near(line):
        # A method whose header alone has slipped left still has its body where a method's is.
        outer, member = scopes[-1].outer_width, _width(scopes[-1].indent)
        in_place = _next_width(lines, head) >= 2 * member - outer
        if in_place and (line.width > outer or _TAKES_SELF.match(line.code)):
            break
        scopes.pop()
    scope = scopes[-1]
    for block in reversed(blocks):
        if block.head.kind or block.scope.outer_width >= scope.outer_width:
            break
        block.interrupts = True
    return scope


def _place_statement(line: LogicalLine, scopes: list[Scope], blocks: list[Block]) -> Scope:
    """Give a statement's scope. Once a statement has left a class, only a method can go back into it."""
    reached = (blocks[-1].body or blocks[-1].scope).outer_width if blocks else -1
    return next(scope for scope in reversed(scopes) if scope.outer_width <= reached and scope.is_near(line))


def _class_scope(lines: list[LogicalLine], head: int, outer: Scope) -> Scope:
    """Make a class's scope.

    It takes the commonest indent, so a slip in the first member costs only that one.
    """
    width = _width(outer.indent)
    counts: Counter[str] = Counter()
    first = 0
    for index in range(head + 1, len(lines)):
        line = lines[index]
        widest_outside = width + 1 if line.kind == "class" else width
        if line.kind and line.width <= widest_outside and not _TAKES_SELF.match(line.code):
            break
        if not first and line.width <= width and _is_compound(line) and not line.kind:
            break
        if line.width > width and (not first or (line.kind and line.width <= first + 2)):
            first = first or line.width
            counts[line.indent] += 1
    usable = [spaces for spaces in counts if spaces.startswith(outer.indent) and not spaces.strip(" \t")]
    style = lines[min(head + 2, len(lines) - 1)].indent[:1]
    indent = max(
        usable,
        key=lambda spaces: (counts[spaces], -(_width(spaces) % 4), -_width(spaces), spaces.startswith(style)),
        default=f"{outer.indent}    ",
    )
    return Scope(f"{outer.prefix}{lines[head].name}.", indent, width)


def _is_compound(line: LogicalLine) -> bool:
    return line.code.endswith(":") or bool(_COMPOUND.match(line.code))


def _statement_end(lines: list[LogicalLine], head: int) -> int:
    first, body = lines[head], _next_width(lines, head)
    if not _is_compound(first):
        return head + 1
    for index in range(head + 1, len(lines)):
        line = lines[index]
        if line.width == first.width and _CLAUSE.match(line.code):
            body = _next_width(lines, index)
        elif line.width <= first.width or (line.defines and line.width < body):
            return index
    return len(lines)


def function_end(lines: list[LogicalLine], head: int, indent: str) -> int:
    """Give the index after the last line of the function at `head`, whose header should have `indent`."""
    header, body = lines[head], _next_width(lines, head)
    one_liner = _ONE_LINER.search(header.code)
    if body <= header.width or (one_liner and lines[head + 1].defines):
        body = header.width + 4
    end = head + 1
    while end < len(lines) and _is_inside(lines, end, header, body):
        end += 1
    last = lines[end - 1]
    finished = (last.width == body and _LEAVES.match(last.code)) or (one_liner and last is header)
    return end if finished else _end_of_strays(lines, head, end, indent, body)


def _is_inside(lines: list[LogicalLine], index: int, header: LogicalLine, body: int) -> bool:
    line = lines[index]
    if line.width == header.width:
        # The line is inside if it has a tab under a header with spaces, or the reverse.
        return line.indent != header.indent and not line.defines and "\t" in line.indent + header.indent
    if line.width >= body:
        return True
    return 2 * line.width > header.width + body and (not line.defines or _next_width(lines, index) > body + 3)


def _end_of_strays(lines: list[LogicalLine], head: int, end: int, indent: str, body: int) -> int:
    """Take in the lines of a function that lost their indentation, and the rest of the function below them.

    In doubt they are left alone: a slip in top-level code must not cost the function above it.
    """
    header = lines[head]
    limit = end
    while limit < len(lines) and not (lines[limit].defines and lines[limit].width < body):
        limit += 1
    # No statement can stand further left than the method that follows it.
    least = min(_width(indent), lines[limit].width // 2 * 2) if limit < len(lines) else 0
    index = stop = end
    while index < limit and not lines[index].code.startswith(MAIN_GUARD):
        line, after = lines[index], _statement_end(lines, index)
        misplaced = line.indent != indent and (not least <= line.width < _width(indent) or line.width % 2)
        # Left in a class, these would run there and bring it down.
        unindented_body = indent and end == head + 1 and index == stop and not line.after_blank
        if misplaced or unindented_body or _needs_function(lines[index:after], body):
            stop = after
        elif line.after_blank and index > stop:
            break
        index = after
    return stop if stop > end and _reads_on(header, lines[end:stop], body) else end


def _needs_function(statement: list[LogicalLine], body: int) -> bool:
    first = statement[0]
    if len(statement) == 1:
        return bool(_RETURNS.search(first.code) or _CLAUSE.match(first.code)) or first.code in (
            "break",
            "continue",
        )
    too_deep = statement[1].width > body
    if too_deep and (
        _CLAUSE.match(first.code) or any(line.width < statement[1].width for line in statement[1:])
    ):
        return True
    returns = any(_RETURNS.search(line.code) for line in statement) and not any(
        line.kind for line in statement
    )
    return returns and (too_deep or not first.after_blank)


def _reads_on(header: LogicalLine, strays: list[LogicalLine], body: int) -> bool:
    """Say whether the lines read as more of this function, rather than as a script that uses it."""
    if not strays[0].after_blank or (_is_compound(strays[0]) and _next_width(strays, 0) > body):
        return True
    code = " ".join(line.code for line in strays)
    words = set(re.findall(r"\w+", code))
    parameters = re.findall(r"[(,*]\s*(\w+)", header.code)
    return bool(_RETURNS.search(code)) or (header.name not in words and not words.isdisjoint(parameters))


def rows_of(text: str, blocks: list[Block], name: str) -> range:
    """Give the rows where `name` is written, counting from 0. `blocks` is the outline of `text`."""
    assigns = re.compile(rf"{re.escape(name)}\s*+(?::|=(?!=))")
    lines = [
        line
        for block in blocks
        if f"{block.name}.".startswith(f"{name}.")
        or (not block.scope.prefix and assigns.match(block.head.code))
        for line in block.lines
    ]
    if not lines:
        return range(0)
    rows, start, stop = text.split("\n"), lines[0].start, lines[-1].stop
    while start and rows[start - 1].lstrip().startswith("#"):
        start -= 1
    while stop < len(rows) and rows[stop].lstrip().startswith("#"):
        stop += 1
    return range(start, stop)
