"""`demo`: grading a made-up class, built from the course's own solutions and seeded faults."""

import ast
import shutil
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial
from itertools import chain, cycle, islice, repeat
from pathlib import Path

from autograder.course.faults import load_faults
from autograder.course.layout import load_course
from autograder.course.part import Part, Pieces
from autograder.course.stubs import without_markers
from autograder.errors import UserError
from autograder.files import read_text, write_atomically
from autograder.gradebook.run import Run
from autograder.grading.grade import grade
from autograder.grading.public_marks import refuse_mislaid_tests
from autograder.source.definitions import definitions

MARK = ".deckmark-demo"
_STUDENTS = 24
# Each pair is one student: which fault they make (some are commoner than others, as in a real class), and the
# percentage of the marks that they ran out of time for.
_MISTAKES = (
    (0, 0),
    (0, 0),
    (0, 10),
    (0, 20),
    (1, 0),
    (1, 10),
    (1, 20),
    (2, 10),
    (2, 35),
    (3, 20),
    (3, 50),
    (4, 0),
)


def demo(
    name: str | None = None,
    out: Path | str = "demo-results",
    *,
    course: Path | str | None = None,
    progress: bool = False,
) -> Run:
    """Write a made-up class to OUT/NAME-submissions, and grade it into OUT/NAME."""
    loaded = load_course(course)
    name = name or loaded.entries[0].name
    parts = loaded.parts(name)
    folder = Path(out)
    for part in parts:
        if part.has_code and not part.reference.is_file():
            if (loaded.root / "solutions").is_dir():
                raise UserError(f"{part.reference} is missing. The demo makes its class from the reference.")
            raise UserError(
                "The demo needs the course's solutions, which a handout lacks. "
                f"Try `autograder check {name}`."
            )
    refuse_mislaid_tests(parts)
    if folder.exists() and not (folder / MARK).exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} holds something that is not a demo. Give --out a new folder.")
    students = zip(*map(_made_up_work, parts), *map(_made_up_answers, parts), strict=True)
    write_atomically(folder / MARK, "format = 1\n")
    submissions = folder / f"{name}-submissions"
    for number, works in enumerate(students, 1):
        home = submissions / f"student-{number:02}"
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir(parents=True)
        for work in works:
            for file, data in work.items():
                write_atomically(home / file, data)
    times = None
    if deadline := loaded.assignment(name).deadline:
        # With no times, every mark would wait for its lateness.
        times = folder / f"{name}-times.csv"
        early = deadline - timedelta(days=1)
        rows = [f"student-{number:02},{early.isoformat()}\n" for number in range(1, _STUDENTS + 1)]
        write_atomically(times, "".join(["student,submitted\n", *rows]))
    return grade(name, submissions, folder / name, course=loaded.root, times=times, progress=progress)


def _made_up_work(part: Part) -> Iterator[dict[str, bytes]]:
    """Yield each student's files for one part. Every part gives the same number of students."""
    if not part.has_code:
        yield from repeat({}, _STUDENTS)
        return
    correct = [part.read_solution(path, markers=False) for path in part.correct_solutions]
    reference, other = correct[0], correct[-1]
    by_item = {fault.item: reference | {fault.piece: fault.source} for fault in reversed(load_faults(part))}
    faulty = [
        by_item[item.id] for item in sorted(part.items, key=lambda item: -item.marks) if item.id in by_item
    ]
    faulty = faulty or [reference]
    first = next((piece for piece, text in reference.items() if "def " in text), next(iter(reference), ""))

    def edited(solution: Pieces, edit: Callable[[str], str]) -> Pieces:
        return {piece: edit(part.as_python(text)) for piece, text in solution.items()}

    solutions = [
        *islice(cycle(correct), 3),
        other,
        edited(other, lambda text: ast.unparse(ast.parse(text))),  # This one is a disguised copy.
        *(
            edited(faulty[fault % len(faulty)], partial(_unfinished, part, percent=percent))
            for fault, percent in _MISTAKES
        ),
        *(reference | {first: text} for text in _accidents(part, part.as_python(reference.get(first, "")))),
        reference | {first: reference.get(first, "") + '\ninput("Press Enter to finish")\n'},
    ]
    # Tests of their own are what takes longest to mark, so only the first few students wrote any.
    tests = chain([_as_handed_in(part.model_tests)] * 3, [_as_handed_in(part.test_stub)] * 3, repeat({}))
    yield from (part.as_handed_in(solution) | next(tests) for solution in solutions)
    odd = part.as_handed_in(reference)
    if data := odd.pop(f"{part.name}.py", b""):
        odd[f"{part.name.title()} (1).PY"] = data.decode().replace("\n", "\r\n").encode("utf-16")
    yield odd
    yield part.as_handed_in(part.stub_pieces()) | _as_handed_in(part.test_stub)
    yield {f"{part.name}.pdf": b"%PDF-1.4\n%%EOF\n"}
    yield {}


def _made_up_answers(part: Part) -> list[dict[str, bytes]]:
    """If the solutions have a model written answer, one student hands it in, and another its first line."""
    files = [
        part.secret / name for item in part.items for name in item.answer if name.endswith((".md", ".txt"))
    ]
    models = {file.name: read_text(file).encode() for file in files if file.is_file()}
    begun = {name: text.partition(b"\n")[0] for name, text in models.items()}
    return [models, begun, *repeat({}, _STUDENTS - 2)]


def _unfinished(part: Part, source: str, percent: int) -> str:
    """Give `source` with its last items, worth at most `percent` of the marks, not yet written."""
    found = definitions(ast.parse(source))
    lines = source.split("\n")
    budget = part.rubric.total * percent / 100
    functions = []
    for item in reversed(part.items):
        if item.owns and (budget := budget - item.marks) >= 0:
            functions += [node for name in item.owns if isinstance(node := found.get(name), ast.FunctionDef)]
    for function in sorted(functions, key=lambda node: -node.lineno):
        keeps_docstring = ast.get_docstring(function) is not None and len(function.body) > 1
        first = function.body[1] if keeps_docstring else function.body[0]
        start = lines[first.lineno - 1][: first.col_offset]
        lines[first.lineno - 1 : function.end_lineno] = [f"{start}raise NotImplementedError"]
    return "\n".join(lines)


def _accidents(part: Part, reference: str) -> list[str]:
    """Give two versions of the reference: one with an endless loop, and one with a missing colon."""
    found = definitions(ast.parse(reference))
    quickest = sorted(part.items, key=lambda item: item.cpu_seconds)
    owned = [found.get(name) for item in quickest for name in item.owns]
    functions = [
        node for node in owned if isinstance(node, ast.FunctionDef) and node.body[0].lineno > node.lineno
    ]
    looping, broken = reference.split("\n"), reference.split("\n")
    if functions:
        # A loop in a constructor would use up the time of every item.
        looper = min(functions, key=lambda node: node.name == "__init__")
        last = looper.body[-1]
        header = functions[len(functions) // 2].lineno - 1
        indent = " " * last.col_offset
        looping.insert(last.lineno - 1, f"{indent}done = False\n{indent}while not done:\n{indent}    pass")
        broken[header] = broken[header].removesuffix(":")
    return ["\n".join(looping), "\n".join(broken)]


def _as_handed_in(file: Path) -> dict[str, bytes]:
    return {file.name: without_markers(read_text(file)).encode()} if file.is_file() else {}
