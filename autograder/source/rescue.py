"""Making a student's file runnable, so that a syntax error costs only the function that holds it."""

import ast
import keyword
import re
from collections.abc import Sequence

from autograder.files import tidy
from autograder.source.file import (
    MAX_CHARACTERS,
    Note,
    Source,
    SyntaxProblem,
    find_problem,
    limit_passed,
    parse,
)
from autograder.source.lines import LogicalLine, logical_lines
from autograder.source.outline import Block, Scope, function_end, outline

MAX_NOTES = 30
# Errors that show only in the whole file, such as a late `global`, take one more compile each.
MAX_ROUNDS = 20

_BASES = re.compile(r"\w+\s+\w+\s*\(([\w\s.,=\[\]]*+)(?:\)|:?$)")
_ACCESSOR = re.compile(r"@\w+\.(?:setter|getter|deleter)")
_FIRST_WORD = re.compile(r"\s*([A-Z][A-Za-z]+)\b(?!\s*[=.,])")
_STATEMENTS = set(keyword.kwlist) - {"and", "as", "in", "is", "lambda", "not", "or"}
_ASSIGNED = re.compile(r"(\w+)\s*=(?!=)")


def read_python(file: str, text: str) -> tuple[Source, tuple[Note, ...]]:
    """Give the file as it can be run, and a note for each thing that had to be left out."""
    return read_cells(file, [text])


def rescued_tree(text: str) -> ast.Module:
    """Parse all of the text that can be read. A stub may have syntax errors if someone has worked in it."""
    return parse(read_python("", text)[0].code)


def read_cells(file: str, cells: Sequence[str]) -> tuple[Source, tuple[Note, ...]]:
    """Do as `read_python` does for source in pieces, such as cells. An error never reaches past its piece."""
    cells = [tidy(cell) for cell in cells]
    text = "\n".join(cells)
    if limit := limit_passed(text):
        return _refuse(file, text, f"is over the limit of {limit}")
    if not (problem := find_problem(text)):
        return Source(file=file, text=text, code=text), ()
    rescue = _Rescue(file)
    for cell in cells:
        rescue.add(cell)
    if not rescue.drop_clashes():
        return _refuse(file, text, f"has too many syntax errors, the first on line {problem.line}")
    if not rescue.notes:
        rescue.note(problem, "It is outside any function, and costs nothing.")
    notes = sorted(rescue.notes, key=lambda note: note.line or 0)
    if more := notes[MAX_NOTES:]:
        notes[MAX_NOTES:] = [Note(text=f"There are {len(more)} more syntax errors.", file=file)]
    return Source(file=file, text=text, code="\n".join(rescue.code), broken=rescue.broken), tuple(notes)


def _refuse(file: str, text: str, why: str) -> tuple[Source, tuple[Note, ...]]:
    note = Note(text=f"{file} {why}, so it was not run.", file=file, review=True)
    return Source(file=file, text=text[:MAX_CHARACTERS], code="", refused=note.text), (note,)


class _Rescue:
    """A rescue in progress. It compiles each block by itself, and replaces the ones that fail."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.code: list[str] = []
        self.broken: dict[str, Note] = {}
        self.broken_methods: dict[str, list[str]] = {}
        self.notes: list[Note] = []
        # `rows` holds the current piece, and `offset` counts the lines before it.
        self.rows: list[str] = []
        self.offset = 0

    def add(self, cell: str) -> None:
        self.rows, self.offset = cell.split("\n"), len(self.code)
        blocks = outline(cell)
        kept = [""] * len(self.rows)
        failed = False
        filled = {id(block.scope) for block in blocks if not block.interrupts}
        for block in blocks:
            if block.body:
                self._class(block, has_members=id(block.body) in filled)
                failed = False
            elif block.head.kind == "def":
                failed = self._function(block)
            else:
                failed = self._statement(block, quiet=failed and not block.head.after_blank)
            span = slice(block.lines[0].start, block.lines[-1].stop)
            kept[span] = self.rows[span]
        self.code += kept

    def drop_clashes(self) -> bool:
        """Leave out the statements that are wrong only because of the rest of the file."""
        lines: list[LogicalLine] = []
        for _ in range(MAX_ROUNDS):
            code = "\n".join(self.code)
            if not (problem := find_problem(code)):
                return True
            lines = lines or logical_lines(code)
            line = next((line for line in lines if line.stop >= problem.line), None)
            if not line or not re.match(r"[\\\s]*(?:global\b|from\s+__future__)", line.code):
                break
            self.code[line.start : line.stop] = [f"{line.indent}pass", *[""] * (line.stop - line.start - 1)]
            self.note(problem, "That statement was left out.")
        return False

    def note(self, problem: SyntaxProblem, outcome: str, where: str = "") -> Note:
        message = problem.message if problem.message.endswith("?") else f"{problem.message.rstrip('.')}."
        message += self._keyword_meant(problem.line)
        text = f"Syntax error{where and f' in {where}'} on line {problem.line}: {message} {outcome}"
        self.notes.append(Note(text=text, file=self.file, line=problem.line, mistake=True))
        return self.notes[-1]

    def _keyword_meant(self, line: int) -> str:
        """Give a hint for a statement that starts with a capitalised keyword, such as `If` or `Return`."""
        rows = self.rows[line - self.offset - 1 : line - self.offset] if line > self.offset else []
        found = _FIRST_WORD.match("".join(rows))
        if found and found[1].lower() in _STATEMENTS:
            return f" Capital letters matter: write `{found[1].lower()}`, not `{found[1]}`."
        return ""

    def _function(self, block: Block) -> bool:
        accessor = any(_ACCESSOR.fullmatch(line.code) for line in block.lines)
        if not (problem := self._check(block.lines, block.scope)):
            if not accessor:
                self._redefine(block.name)
            return False
        if not block.head.name:
            self.note(problem, "That function was left out.")
            self._replace(block.lines, block.scope.indent and f"{block.scope.indent}pass")
            return True
        self._placeholder(block, problem)
        return True

    def _placeholder(self, block: Block, problem: SyntaxProblem) -> None:
        note = self.note(
            problem, f"Only {block.name} is affected: it cannot run until this is fixed.", block.name
        )
        self.broken[block.name] = note
        self.broken_methods.setdefault(block.scope.prefix, []).append(block.name)
        indent = block.scope.indent
        self._replace(block.lines, "")
        message = f"line {problem.line} of {self.file}: {problem.message}"
        self.rows[block.head.start] = (
            f"{indent}def {block.head.name}(*args, **kwargs): raise SyntaxError({message!a})"
        )
        # A property must stay one, or its other half would bring the whole class down.
        for line in block.lines[: block.lines.index(block.head)]:
            if "property" in line.code:
                self.rows[line.start] = f"{indent}@property"
            elif accessor := re.search(r"\.(setter|getter|deleter)\b", line.code):
                self.rows[line.start] = f"{indent}@{block.head.name}{accessor[0]}"

    def _class(self, block: Block, has_members: bool) -> None:
        self._redefine(block.name)
        head, indent = block.head, block.scope.indent
        if not (problem := self._check(block.lines, block.scope, f"\n{indent} pass" if has_members else "")):
            return
        self.note(problem, "Its methods still count.", f"the header of class {block.name}".strip())
        # Only what is written is kept: the name, and the bases and decorators if they can be read.
        bases = found[1] if (found := _BASES.match(head.code)) else ""
        bases = "" if find_problem(f"class _({bases}): pass") else " ".join(bases.split())
        decorators = [
            line
            for line in block.lines[:-1]
            if not self._check([line], block.scope, f"\n{indent}class _: pass")
        ]
        written = [self.rows[line.start : line.stop] for line in decorators]
        self._replace(block.lines, "")
        for line, rows in zip(decorators, written, strict=True):
            self.rows[line.start : line.stop] = rows
        self.rows[head.start] = f"{indent}class {head.name or '_'}({bases}):{'' if has_members else ' pass'}"

    def _statement(self, block: Block, quiet: bool) -> bool:
        problem = self._check(block.lines, block.scope)
        if block.interrupts:
            problem = SyntaxProblem(
                "this line is not indented, but the class goes on below it", self._number(block.head)
            )
        elif problem and self._replace_inner_functions(block):
            problem = self._check(block.lines, block.scope)
        if not problem:
            assigned = _ASSIGNED.match(block.head.code)
            self._redefine(block.scope.prefix + (assigned[1] if assigned else block.head.name))
            return False
        indent = block.scope.indent
        self._replace(block.lines, f"{indent}pass" if indent and not block.interrupts else "")
        if block.head.name:
            self.broken[block.name] = self.note(problem, "That class was left out.", f"class {block.name}")
        elif not quiet:
            self.note(problem, "That statement was left out.")
        return True

    def _replace_inner_functions(self, block: Block) -> bool:
        """Rescue the functions that are defined under an `if` or a `try`."""
        index, replaced = 1, False
        while index < len(block.lines):
            line, stop = block.lines[index], index + 1
            if line.kind == "def" and line.name and not line.indent.strip(" \t"):
                stop = function_end(block.lines, index, line.indent)
                inner = Block(block.lines[index:stop], line, Scope(block.scope.prefix, line.indent, 0))
                if problem := self._check(inner.lines, inner.scope):
                    self._placeholder(inner, problem)
                    replaced = True
            index = stop
        return replaced

    def _redefine(self, name: str) -> None:
        """Forget an earlier broken definition of this name, since the last definition wins."""
        for replaced in [name, *self.broken_methods.pop(f"{name}.", [])]:
            self.broken.pop(replaced, None)

    def _check(self, lines: list[LogicalLine], scope: Scope, ending: str = "") -> SyntaxProblem | None:
        code = "\n".join(self.rows[lines[0].start : lines[-1].stop]) + ending
        # A backslash may join a blank line, but not the end of the file.
        code += "\n" if lines[-1].stop < len(self.rows) else ""
        # A first member fixes the indent that the block must have, tabs included.
        before = f"class _:\n{scope.indent}pass\n" if scope.indent else ""
        first, last = self._number(lines[0]), self.offset + lines[-1].stop
        problem = find_problem(before + code, first - before.count("\n"))
        # A line with too little indentation would compile, by ending the class.
        outside = next((line for line in lines if not line.indent.startswith(scope.indent)), None)
        if not problem and outside:
            return SyntaxProblem("this line is not indented like the ones beside it", self._number(outside))
        return problem and SyntaxProblem(problem.message, min(max(problem.line, first), last))

    def _number(self, line: LogicalLine) -> int:
        return self.offset + line.start + 1

    def _replace(self, lines: list[LogicalLine], row: str) -> None:
        start, stop = lines[0].start, lines[-1].stop
        self.rows[start:stop] = [row, *[""] * (stop - start - 1)]
