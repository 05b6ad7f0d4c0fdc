"""Secret code and prose, and the search for them in a file that goes out."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from autograder.authoring.leaks.markers import marked_regions
from autograder.authoring.leaks.texts import Section, as_code, as_prose
from autograder.course.part import Part
from autograder.errors import UserError
from autograder.files import files_under, read_text
from autograder.intake.own_folder import is_an_answer
from autograder.source.definitions import functions_in
from autograder.source.ipython.translation import writes_in
from autograder.source.notebook import Cell

# Shorter code, such as `return self.items.pop()`, turns up by chance, and so does a shorter sentence.
_LEAST_TOKENS, _LEAST_WORDS = 16, 10
# A shorter line, such as `import math`, does not show that a file was made from the notebook.
_LEAST_LINE = 12


class Passage(NamedTuple):
    file: Path
    # This is a function's name, or words such as "the region at line 12".
    what: str
    # The text is in the form that `as_code` or `as_prose` gives.
    text: str
    is_code: bool
    is_long: bool
    # Nothing marks this as an answer. It is secret only because its own part does not hand it out.
    may_be_given: bool = False


class Passages:
    """The secrets of the course in `root`, as they bear on a handout of the parts that are `going_out`."""

    def __init__(self, root: Path, going_out: Sequence[Part]) -> None:
        self._root = root
        self._secrets: list[tuple[Part | None, list[Passage]]] = [
            (part, secrets_in(part)) for part in going_out
        ]
        self._own_code = as_code("\n".join(map(_all_code_of, going_out)))

    def add_other(self, part: Part | None, secrets: Iterable[Passage]) -> None:
        """Add the secrets of a part that is not going out. `part` is None if it cannot be read.

        A draft often starts as a copy. Code that the two share is judged by the part that goes out, unless
        the other has it as an answer.
        """
        kept = [secret for secret in secrets if not (secret.may_be_given and secret.text in self._own_code)]
        self._secrets.append((part, [secret for secret in kept if secret.text]))

    def found_in(self, name: str, sections: Sequence[Section]) -> list[str]:
        """Report the secrets that a file holds. A short secret counts only where it cannot be chance."""
        path, text = self._root / name, "\n".join(section.text for section in sections)
        code, prose = as_code(text), as_prose(text)
        # Secrets are keyed by their text, since one body can be a function and a region, in several
        # solutions.
        found: dict[str, Passage] = {}
        for part, secrets in self._secrets:
            held = [secret for secret in secrets if secret.text in (code if secret.is_code else prose)]
            out_of_place = _out_of_place(part, path, sections, held) if part else []
            for secret in [*(secret for secret in held if secret.is_long), *out_of_place]:
                found.setdefault(secret.text, secret)
        return [
            f"{name} holds {secret.what} from {secret.file.relative_to(self._root).as_posix()}. Remove that."
            for secret in found.values()
        ]


def secrets_in(part: Part) -> list[Passage]:
    secrets = [*in_cells(part.reference, part.fullest_cells), *_in_modules(part), *_in_prose(part)]
    return [secret for secret in secrets if secret.text]


def _all_code_of(part: Part) -> str:
    modules = [file for file in files_under(part.secret) if file.suffix == ".py" and file.is_file()]
    cells = [cell.source for cell in [*part.fullest_cells, *part.stub_cells]]
    # A stub that was written by hand is left out, since anything may have been pasted into it.
    stubs = [text for stub, text in part.generated_stubs.items() if stub.suffix == ".py"]
    return "\n".join([*map(read_text, modules), *stubs, *cells])


def _out_of_place(part: Part, path: Path, sections: Sequence[Section], held: list[Passage]) -> list[Passage]:
    """Give those of the `held` secrets that must not be in this file, however short they are."""
    if not held:
        return []
    if path in [part.public / file for file in _module_files(part)]:
        bodies = {name: as_code(body) for name, body in bodies_in(sections[0].text, path).items()}
        return [secret for secret in held if bodies.get(secret.what) == secret.text]
    # A run of the solved notebook leaves these files behind, with the answers in them.
    if path in [part.public / file for file in part.written_by_answers]:
        return held
    if part.is_notebook and path != part.stub:
        return _in_an_export(part, sections, held)
    return []


def _in_an_export(part: Part, sections: Sequence[Section], held: list[Passage]) -> list[Passage]:
    """Give the answers in a file that was exported from the notebook.

    A file with most of the notebook's given code was made from it, and may hold no more than the stub.
    """
    shown = as_code("\n".join(section.text for section in sections if section.is_shown))
    code_lines = [line for cell in part.stub_cells if cell.kind == "code" for line in cell.source.split("\n")]
    given = {as_code(line) for line in code_lines if "NotImplementedError" not in line}
    given = {line for line in given if len(line) >= _LEAST_LINE}
    if 2 * sum(line in shown for line in given) <= len(given):
        return []
    stub = as_code("\n".join(cell.source for cell in part.stub_cells))
    answers = [secret for secret in held if secret.file == part.reference and secret.is_code]
    return [secret for secret in answers if secret.text in shown and secret.text not in stub]


def code_passage(file: Path, what: str, source: str, may_be_given: bool = False) -> Passage:
    tokens = re.findall(r"\w+|\S", re.sub(r"#.*", "", source))
    is_long = len(tokens) >= _LEAST_TOKENS
    return Passage(file, what, as_code(source), is_code=True, is_long=is_long, may_be_given=may_be_given)


def prose_passage(file: Path, what: str, source: str) -> Passage:
    words = re.findall(r"\w+", source)
    return Passage(file, what, as_prose(source), is_code=False, is_long=len(words) >= _LEAST_WORDS)


def in_cells(file: Path, cells: Sequence[Cell]) -> Iterator[Passage]:
    """Find the secrets in a notebook's cells.

    A notebook may teach some code and then ask for it, so what it shows above a question is no secret.
    """
    shown = ""
    for cell in cells:
        regions = [
            (kind, text) for _, kind, text in marked_regions(Section(cell.source, cell.kind == "code"))
        ]
        # Such a cell may have been copied from another part's stub, and not be answered yet.
        is_blank = not regions and "NotImplementedError" in cell.source
        if cell.role == "answer" and "BEGIN SOLUTION" not in cell.source:
            regions.append(("SOLUTION", cell.source))
        for kind, text in regions:
            what = f"the {kind.lower()} of cell {cell.number}"
            if cell.kind != "code" or kind == "MARK SCHEME":
                yield prose_passage(file, what, text)
            elif as_code(text) not in shown:
                code = next((write.text for write in writes_in([text])), text)
                yield code_passage(file, what, code, may_be_given=is_blank)
        if not regions:
            shown += as_code(cell.source)


def _in_modules(part: Part) -> Iterator[Passage]:
    """Find each function, marked region and file that students are not given."""
    own = [*_module_files(part), part.test_stub.name]
    given = {body for file in own for body in _given(part, part.secret / file, part.public / file)}
    tests = [part.model_tests, *sorted(part.hidden_tests.rglob("*.py"))]
    references = [part.secret / file for file in _module_files(part)]
    for file in filter(Path.is_file, [*references, *sorted((part.secret / "correct").rglob("*.py")), *tests]):
        for function, body in bodies_in(read_text(file), file).items():
            # Public and hidden tests may share helpers.
            helper = file in tests and not function.rpartition(".")[2].startswith("test")
            if not helper and as_code(body) not in given:
                is_owned = any(item.covers(function) for item in part.items)
                is_hidden = file.is_relative_to(part.hidden_tests)
                yield code_passage(file, function, body, may_be_given=not (is_owned or is_hidden))
    for file in filter(Path.is_file, references):
        source = read_text(file)
        for line, _, text in marked_regions(Section(source, is_code=True)):
            yield code_passage(file, f"the region at line {line}", text)
        # A program need have no function.
        has_markers = part.public / file.relative_to(part.secret) in part.generated_stubs
        if not has_markers and not bodies_in(source, file):
            yield code_passage(file, "everything", source, may_be_given=True)
    for file in filter(Path.is_file, [part.faults, *part.hidden_tests.rglob("test_*.py")]):
        yield code_passage(file, "everything", read_text(file))


def _in_prose(part: Part) -> Iterator[Passage]:
    """Find the model answers for the items that a person marks."""
    for file in files_under(part.secret):
        if file.suffix in (".md", ".txt") and is_an_answer(file.relative_to(part.secret).as_posix(), part):
            yield prose_passage(file, "the model answer", read_text(file))


def _module_files(part: Part) -> list[str]:
    return [file for file in part.modules.values() if file.endswith(".py")]


def _given(part: Part, secret: Path, stub: Path) -> set[str]:
    """Give the function bodies that a stub is meant to share with its solution."""
    if not (secret.is_file() and (stub.is_file() or stub in part.generated_stubs)):
        return set()
    bodies = {name: as_code(body) for name, body in bodies_in(part.given(stub), stub).items()}
    if stub in part.generated_stubs:
        return set(bodies.values())
    # Without markers, what the stub holds is given unless it is marked, or is the whole solution.
    if bodies == {name: as_code(body) for name, body in bodies_in(read_text(secret), secret).items()}:
        return set()
    return {body for name, body in bodies.items() if not any(item.covers(name) for item in part.items)}


def bodies_in(source: str, file: Path) -> dict[str, str]:
    """Give each function's code, without its docstring."""
    try:
        found = functions_in(ast.parse(source))
    except SyntaxError as error:
        line = error.lineno or 1
        raise UserError(f"{file}, line {line}: {error.msg}. Correct that syntax error.") from None
    lines = source.encode().split(b"\n")
    bodies = {}
    for name, node in found.items():
        statements = node.body if ast.get_docstring(node) is None else node.body[1:]
        if statements:
            code = b"\n".join(lines[statements[0].lineno - 1 : node.end_lineno])
            bodies[name] = code[statements[0].col_offset :].decode()
    return bodies
