"""Looking for the course's secrets in files that are about to go to students.

It catches accidents: code that was copied, whatever its layout and comments. A retelling needs a reader.
"""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from autograder.course.layout import Course, Part
from autograder.course.notebook import regions_of, role
from autograder.errors import UserError
from autograder.files import read_text, text_of
from autograder.python.definitions import functions_in
from autograder.python.ipython import writes_in

# For any text, since a secret may stand in a handout or inside a string.
_WORD = re.compile(r"#.*|^[ \t]*(?:>>>|\.\.\.) |(\w+|\S)", re.MULTILINE)
_REGION = re.compile(r"# *BEGIN (SOLUTION|HIDDEN).*\n([\s\S]*?)# *END \1", re.IGNORECASE)
# Shorter code, such as `return self.items.pop()`, turns up by chance, except in the stub's own function.
_LEAST_TOKENS = 16


def find_leaks(course: Course, files: Mapping[str, bytes]) -> list[str]:
    """A sentence for each secret in `files`, which are named by their path in the course."""
    texts = {name: _squashed(_text(name, data)) for name, data in files.items()}
    # By the public file and the code, since one body can be a function and a region, in several solutions.
    leaks: dict[tuple[str, str], str] = {}
    for part in map(course.part, course.part_names):
        stubs = [part.public / file for file in _module_files(part)]
        names = {stub: stub.relative_to(course.root).as_posix() for stub in stubs}
        released = {
            name: _bodies(text_of(files[name]), stub) for stub, name in names.items() if name in files
        }
        # A run of the solved notebook leaves these files behind, with the answers in them.
        written = {
            (part.public / file).relative_to(course.root).as_posix() for file in part.written_by_answers
        }
        for file, function, body in [*_notebook_secrets(part), *_secrets(part)]:
            holders = [
                name for name, text in texts.items() if body.count(" ") > _LEAST_TOKENS and body in text
            ]
            holders += [name for name, bodies in released.items() if bodies.get(function) == body]
            holders += [
                name for name in sorted(written & texts.keys()) if body.strip() and body in texts[name]
            ]
            source = file.relative_to(course.root).as_posix()
            for name in holders:
                leaks.setdefault((name, body), f"{name} holds {function} from {source}")
    return list(leaks.values())


def _module_files(part: Part) -> list[str]:
    return [file for file in part.modules.values() if file.endswith(".py")]


def _notebook_secrets(part: Part) -> Iterator[tuple[Path, str, str]]:
    for cell in part.reference_cells if part.is_notebook and part.reference.is_file() else ():
        regions = regions_of(cell, "SOLUTION", "HIDDEN TESTS", "MARK SCHEME")
        for text in regions or [cell.source] * (role(cell) == "answer"):
            code = next((write.text for write in writes_in([text])), text)
            yield part.reference, f"a secret of cell {cell.number}", _squashed(code)


def _secrets(part: Part) -> Iterator[tuple[Path, str, str]]:
    """The file, name and code of each function, marked region and file that students are not given."""
    own = [*_module_files(part), part.test_stub.name]
    given = {body for file in own for body in _given(part, part.secret / file, part.public / file)}
    tests = [part.model_tests, *sorted(part.hidden_tests.rglob("*.py"))]
    references = [part.secret / file for file in _module_files(part)]
    for file in filter(Path.is_file, [*references, *sorted((part.secret / "correct").rglob("*.py")), *tests]):
        for function, body in _bodies(read_text(file), file).items():
            # Public and hidden tests may share helpers.
            helper = file in tests and not function.rpartition(".")[2].startswith("test")
            if not helper and body not in given:
                yield file, function, body
    for file in filter(Path.is_file, references):
        source = read_text(file)
        for region in _REGION.finditer(source):
            line = source.count("\n", 0, region.start()) + 1
            yield file, f"the region at line {line}", _squashed(region[2])
        # A program need have no function.
        if part.public / file.relative_to(part.secret) not in part.generated_stubs and not _bodies(
            source, file
        ):
            yield file, "everything", _squashed(source)
    for file in filter(Path.is_file, [part.secret / "faults.toml", *part.hidden_tests.rglob("test_*.py")]):
        yield file, "everything", _squashed(read_text(file))


def _given(part: Part, secret: Path, stub: Path) -> set[str]:
    """The bodies that a stub is meant to share with its solution."""
    if not (secret.is_file() and stub.is_file()):
        return set()
    bodies = _bodies(part.given(stub), stub)
    if stub in part.generated_stubs:
        return set(bodies.values())
    # Without markers, what the stub holds is given unless it is marked, or is the whole solution.
    if bodies == _bodies(read_text(secret), secret):
        return set()
    return {body for name, body in bodies.items() if not any(item.covers(name) for item in part.items)}


def _bodies(source: str, file: Path) -> dict[str, str]:
    """Each function's code, without its docstring."""
    try:
        found = functions_in(ast.parse(source))
    except SyntaxError as error:
        raise UserError(f"{file}, line {error.lineno}: {error.msg}. Correct that syntax error.") from None
    lines, bodies = source.encode().split(b"\n"), {}
    for name, node in found.items():
        for first in node.body[ast.get_docstring(node) is not None :][:1]:
            code = b"\n".join(lines[first.lineno - 1 : node.end_lineno])[first.col_offset :]
            bodies[name] = _squashed(code.decode())
    return bodies


def _squashed(text: str) -> str:
    """The tokens, each between spaces, without comments or prompts, and with one kind of quote."""
    return " ".join(["", *filter(None, _WORD.findall(text.replace("'", '"'))), ""])


def _text(name: str, data: bytes) -> str:
    if name.endswith(".ipynb"):
        return "\n".join("".join(cell.get("source", "")) for cell in json.loads(data)["cells"])
    return text_of(data)
