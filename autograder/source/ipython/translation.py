"""Cells that were written for IPython, as plain Python in which every line keeps its place."""

import ast
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from autograder.source.bindings import assignments
from autograder.source.file import find_problem, parse
from autograder.source.ipython import magics
from autograder.source.ipython.awaits import without_top_level_await
from autograder.source.ipython.kit_calls import kit_names, without_kit
from autograder.source.ipython.magics import Magic
from autograder.source.lines import LogicalLine, logical_lines

# IPython wants a cell magic on the first line. Here a comment above it is allowed.
CELL_MAGIC = re.compile(r"(?:[ \t]*+(?:#.*+)?\n)*+[ \t]*+%%(\w++)(?!\?)(.*+)\n?")

_PROMPT = re.compile(r">>>|(?:\[\w+\] )?In \[\d+\]:")
_MAYBE_MAGIC = re.compile(r"%%?[^\W\d]|!(?!=)|\?|[^=]*+=\s*+(?:%[^\W\d]|!)|.*\?$", re.DOTALL)
_TO_THE_SHELL = re.compile(
    r"\.run_(?:line|cell)_magic\(|get_ipython\(\)\.(?:run_cell|magic|system|getoutput|show_usage)\("
)
# This matches a use of an earlier cell's value by its number. The cell has another number in the grader's
# run.
_HISTORY = re.compile(r"=\s*+(?:Out\[\d+\]|_\d++$)")
_CAPTURED_AS = re.compile(r"(?:^|\s)([^\W\d]\w*)")
_KIT_COMMAND = re.compile(r"(?:\S+ -m )?autograder\b")
_CALL = re.compile(r"(?P<target>[^=]*+=\s*+)??get_ipython\(\)\.\w+\(.*", re.DOTALL)


class LeftOut(NamedTuple):
    text: str
    # The rest of the code does the same without it.
    harmless: bool


class Translated(NamedTuple):
    code: str
    # The keys are line numbers, counted from 1.
    left_out: dict[int, LeftOut]


class Write(NamedTuple):
    """What one `%%writefile` cell does."""

    file: str
    appends: bool
    text: str


def writes_in(cells: Iterable[str]) -> Iterator[Write]:
    for cell in cells:
        if (header := CELL_MAGIC.match(cell)) and header[1] in magics.WRITE_A_FILE:
            yield Write(*magics.file_written(Magic(header[1], header[2])), cell[header.end() :])


def translate_cells(cells: Sequence[str]) -> Iterator[Translated]:
    """Translate each cell as `translate` does, but knowing what the other cells define."""
    kit = kit_names("\n".join(cells))
    watching = any("%%timeit" in cell for cell in cells)
    assigned: set[str] = set()
    for cell in cells:
        translated = translate(cell, kit)
        names = set(assignments(translated.code)) if watching else set()
        header = CELL_MAGIC.match(cell)
        defines = any(line.kind for line in logical_lines(translated.code)) if names else False
        if header and header[1] == "timeit" and names & assigned and not defines:
            # In IPython a `%%timeit` cell has its own variables, so they must not replace the notebook's.
            line = cell.count("\n", 0, header.start(1)) + 1
            yield Translated("\n" * cell.count("\n"), {line: LeftOut("%%timeit", True)})
        else:
            assigned |= names
            yield translated


def translate(cell: str, kit: Collection[str] | None = None) -> Translated:
    """Translate one cell. This never raises, and leaves syntax errors as they are.

    `kit` are the names that mean `autograder`.
    """
    return _translate(cell, kit, runs_timed=False)


def translate_test(cell: str) -> Translated:
    """Translate a test cell. It must fail if a `%timeit` statement raises, so that statement is run once."""
    return _translate(cell, None, runs_timed=True)


def _translate(cell: str, kit: Collection[str] | None, runs_timed: bool) -> Translated:
    draft = _Draft(cell, runs_timed)
    draft.strip_margin()
    if draft.open_cell_magics():
        draft.replace_line_magics()
    code = without_kit("\n".join(draft.rows), kit_names(cell) if kit is None else kit)
    code, unfinished = without_top_level_await(code)
    rows = cell.split("\n")
    return Translated(code, draft.left_out | {at: LeftOut(rows[at - 1].strip(), False) for at in unfinished})


class _Draft:
    def __init__(self, cell: str, runs_timed: bool) -> None:
        self.rows = cell.split("\n")
        self._runs_timed = runs_timed
        self.left_out: dict[int, LeftOut] = {}

    def lines(self) -> list[LogicalLine]:
        return logical_lines("\n".join(self.rows))

    def strip_margin(self) -> None:
        """Remove pasted prompts, and the indentation of a cell that is indented as a whole."""
        lines = self.lines()
        if any(_PROMPT.match(line.code) for line in lines):
            self.rows = _without_prompts([row.removeprefix(lines[0].indent) for row in self.rows])
            lines = self.lines()
        if lines and (margin := lines[0].indent):
            rows = [row.removeprefix(margin) for row in self.rows]
            if all(line.indent.startswith(margin) for line in lines) or not find_problem("\n".join(rows)):
                self.rows = rows

    def open_cell_magics(self) -> bool:
        """Translate the cell magics at the top, and say whether there is Python below them."""
        text, start = "\n".join(self.rows), 0
        at = -1
        while header := CELL_MAGIC.match(text, start):
            at += text.count("\n", start, header.start(1)) + 1
            magic, start = Magic(header[1], header[2].strip()), header.end()
            if magic.name not in magics.RUN_THEIR_BODY:
                self._replace_cell(at, magic, text[start:])
                return False
            self.rows[at] = magics.statement_in(magic)
            if magic.name == "capture" and (name := _CAPTURED_AS.search(magic.arguments.partition("#")[0])):
                self.rows[at] = f"{name[1]} = __notebook__.kernel.capture()"
        if start:
            above, self.rows = self.rows[: at + 1], self.rows[at + 1 :]
            self.strip_margin()
            self.rows = above + self.rows
        return True

    def _replace_cell(self, at: int, magic: Magic, body: str) -> None:
        code = ""
        if magic.name not in magics.WRITE_A_FILE:
            self.left_out[at + 1] = LeftOut(self.rows[at].strip(), magics.is_harmless(magic, body))
        elif not (file := magics.file_written(magic))[0].endswith(".py"):  # A module is a source of its own.
            body = body.removesuffix("\n") + "\n"
            code = f"__notebook__.write_file({file[0]!r}, {body!r}, append={file[1]})"
        self.rows[at:] = [code, *[""] * (len(self.rows) - at - 1)]

    def replace_line_magics(self) -> None:
        lines = self.lines()
        for line in lines:
            written = "\n".join(self.rows[line.start : line.stop]).strip()
            if _lacks_its_percent(written, alone=len(lines) == 1):
                self._replace(line, written, "%" + written.lstrip("% "))
            elif _MAYBE_MAGIC.match(line.code) or _TO_THE_SHELL.search(line.code):
                self._replace(line, written, written)
            elif not line.indent and _HISTORY.search(line.code):
                self.left_out[line.start + 1] = LeftOut(written, False)

    def _replace(self, line: LogicalLine, written: str, text: str) -> None:
        code, harmless = _plain(text, nested=bool(line.indent), runs_timed=self._runs_timed)
        if harmless is not None:
            self.left_out[line.start + 1] = LeftOut(written.partition("\n")[0], harmless)
        if code != text:
            empty = "pass" if line.indent else ""
            rows = (line.indent + (code or empty)).split("\n")
            self.rows[line.start : line.stop] = rows + [""] * (line.stop - line.start - len(rows))


def _plain(text: str, nested: bool, runs_timed: bool, depth: int = 0) -> tuple[str, bool | None]:
    """Give a logical line as Python, and whether what was left out is harmless (None if nothing was)."""
    exported = _CALL.fullmatch(text)
    first, newline, rest = (text, "", "") if exported else text.replace("\\\n", " ").partition("\n")
    target, magic = _read_call(first if exported else _as_call(first))
    if not magic:
        return text, False if _TO_THE_SHELL.search(text) else None
    if magic.name == "system" and _KIT_COMMAND.match(magic.arguments):
        return "", None
    if runs_timed and magic.name == "timeit" and not target:
        code = magics.timed_once(magic)
    else:
        code = magics.python_for(magic, target, nested)
    if code is None or "\n" in code or "\r" in code:
        return "", code is None and not target and magics.is_harmless(magic)
    if any(_MAYBE_MAGIC.match(line.code) for line in logical_lines(code)):  # `%time !ls` nests two magics.
        return _plain(code, nested, runs_timed, depth + 1) if depth < 2 else ("", False)
    return code + newline + rest, None


def _lacks_its_percent(written: str, alone: bool) -> bool:
    """Say whether this is a magic such as `pip install numpy`, or `% time` (valid until IPython 7)."""
    found = re.match(r"(% +)?(\w+)(?: +[^\s=(]|$)", written)
    if not found or not magics.is_known(found[2]):
        return False
    return bool(found[1]) or (alone and bool(find_problem(written)))


def _without_prompts(rows: list[str]) -> list[str]:
    from IPython.core.inputtransformer2 import classic_prompt, ipython_prompt

    first = next(index for index, row in enumerate(rows) if row.strip()[:1] not in ("", "#"))
    stripped = ipython_prompt(classic_prompt([f"{row}\n" for row in rows[first:]]))
    # A prompt with nothing after it may take its line's end along.
    kept = [row.removesuffix("\n") for row in stripped]
    return rows[:first] + kept if first + len(kept) == len(rows) else rows


@lru_cache(maxsize=256)
def _as_call(line: str) -> str:
    """Give one line as IPython would run it, which is also how an export has it."""
    from IPython.core.inputtransformer2 import TransformerManager

    try:
        with warnings.catch_warnings(action="ignore"):
            # Below the top of a cell, `%%time` is still meant as a magic.
            return TransformerManager().transform_cell(re.sub(r"^%%", "%", line)).strip()  # type: ignore[no-untyped-call]
    except Exception:  # IPython's tokenizer raises several kinds of exception.
        return line


def _read_call(code: str) -> tuple[str, Magic | None]:
    """Give the target of the assignment, if there is one, and the magic."""
    found = _CALL.fullmatch(code)
    if not found or find_problem(code):
        return "", None
    target = found["target"] or ""
    match parse(code).body:
        case [ast.Expr(call) | ast.Assign([_], call) | ast.AnnAssign(value=call)]:
            match shell_call(call):
                case ["run_line_magic", name, arguments]:
                    return target, Magic(name, arguments)
                case ["magic", text]:
                    return target, Magic(*text.lstrip("%").partition(" ")[::2])
                case ["show_usage"]:
                    return target, Magic("quickref", "")
                case ["system" | "getoutput", command]:
                    return target, Magic("system", command)
    return "", None


def shell_call(node: ast.AST | None) -> list[str]:
    """Give the method's name and its arguments, for a call such as `get_ipython().method("a", "b")`."""
    match node:
        case ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), method), arguments, []):
            values = [argument.value for argument in arguments if isinstance(argument, ast.Constant)]
            texts = [value for value in values if isinstance(value, str)]
            return [method, *texts] if len(texts) == len(arguments) else []
    return []
