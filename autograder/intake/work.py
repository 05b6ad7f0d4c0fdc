"""Choosing, from all that a student handed in, the files that answer one part."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from typing import Protocol

from msgspec.structs import replace

from autograder.course.part import Part
from autograder.features import load
from autograder.intake import names
from autograder.intake.candidates import Candidate, find_candidates, mentioning
from autograder.intake.data import find_data, is_named
from autograder.intake.helpers import Helpers
from autograder.intake.modules import Measure, Wanted, as_candidate, choice_notes, is_for_another_part, rank
from autograder.intake.notes import merged_notes
from autograder.intake.records import Submission, Work
from autograder.source.file import Note
from autograder.source.imports import without_prose
from autograder.words import some_of

# The files in these folders of the handout are the course's, not the student's.
HANDOUT = re.compile(r"(?:^|/)(?:public/(?:test_[^/]*|conftest\.py)$|notebooks/walkthrough/)")
_USES_ENGINE = re.compile(r"^(?:from|import) autograder\b", re.MULTILINE)


class Sought(Protocol):
    """One file that a part asks for, and the candidates that could be it, the best first."""

    module: str
    file: str
    ranked: list[Candidate]

    def work(self, file: Candidate) -> int:
        """Count how much of the part is answered in that file."""


@dataclass
class Search:
    """What was found of the files that a part asks for."""

    wanted: Sequence[Sought]
    work: Work
    notes: Sequence[Note] = ()
    # These are the modules that the main file itself writes, by name.
    written: dict[str, Candidate] = field(default_factory=dict)
    # The tests may import these modules of the student's, although the main file does not.
    for_tests: Sequence[str] = ()


def search_for_modules(
    part: Part, work: Work, files: dict[str, bytes], candidates: list[Candidate]
) -> Search:
    """Search for each of the part's modules. A part of another form has its own search: `Feature.search`."""
    return Search([Wanted(part, module, candidates) for module in part.modules], work)


def find_work(submission: Submission, part: Part) -> Work:
    """Find what the submission holds for the part. The notes include the submission's own."""
    work = Work(
        handed_in=submission.files | submission.data,
        file_names=frozenset(map(names.base, [*submission.files, *dict(submission.skipped)]))
        | part.file_names,
    )
    work = _with_data(_with_code(work, submission, part), submission, part) if part.has_code else work
    return replace(work, notes=merged_notes([*submission.notes, *work.notes]))


def _with_code(work: Work, submission: Submission, part: Part) -> Work:
    words = part.top_level_names
    wants_tests = part.items_of("tests")
    files = {
        path: data
        for path, data in submission.files.items()
        if not HANDOUT.search(path) and not _is_given_text(path, part)
    }
    candidates, notes = find_candidates(
        files, {*words, "test"} if wants_tests else words, as_candidate(part.stub_source)
    )
    search = load(part.FEATURE.search) if part.FEATURE.search else search_for_modules
    found: Search = search(part, work, files, candidates)
    wanted, work, written = found.wanted, found.work, found.written
    notes += found.notes
    unread = {note.file for note in notes}
    chosen = _chosen(wanted) | {
        module: written[module] for module in part.further_modules if module in written
    }
    main = chosen.get(part.name)
    tests = _rank_tests(candidates, part, [main] if main else [], words) if wants_tests else []

    helpers = Helpers(candidates, part.name, {*part.modules, *part.given_modules})
    helpers.written = written
    helpers.start_with(chosen)
    if main and found.for_tests:
        helpers.look_for(found.for_tests, main)
    for sought in wanted:
        if sought.ranked:
            notes += choice_notes(sought.ranked, sought.file, sought.work, list(helpers.found.values()))
    if tests:
        helpers.follow(tests[0])
        notes += choice_notes(tests, part.test_stub.name, _test_work(part), [])
        if conftest := _conftest(candidates, tests[0]):
            helpers.add("conftest", conftest)
    has_work = any(sought.work(sought.ranked[0]) for sought in wanted if sought.ranked)
    notes += _what_is_missing(submission, part, main, has_work, unread)
    if wants_tests and main and not tests:
        notes.append(_no_tests(part, main))

    # An identical copy of the main file is the main file, whichever of them the tests import.
    used = {
        name: main
        if main and helper.text == main.text and name not in part.modules and main.text.strip()
        else helper
        for name, helper in helpers.found.items()
    }
    read = [*filter(None, [main]), *tests[:1], *used.values()]
    return replace(
        work,
        main=main.rescued[0] if main else None,
        tests=tests[0].rescued[0] if tests else None,
        is_begun=has_work,
        helpers={name: helper.rescued[0] for name, helper in used.items()},
        cells=main.notebook if main else (),
        shadowed=tuple(helpers.shadowed),
        notes=(*notes, *helpers.notes, *(note for file in read for note in file.rescued[1])),
    )


def _is_given_text(path: str, part: Part) -> bool:
    """Say whether this is a text file of the course's, such as words.txt beside words.py.

    Any other text file can be Python under a wrong name.
    """
    if names.suffix(path) not in ("txt", "") or re.search(r"(?i)\.(?:py|ipynb)", names.base(path)):
        return False
    given = [name for name in part.given_sizes if names.suffix(name) == names.suffix(path)]
    return names.plain(path) in map(names.plain, given)


def _chosen(wanted: Sequence[Sought]) -> dict[str, Candidate]:
    """Give the best file for each module. If any module is found, stubs stand in for the missing ones."""
    found = {sought.module: sought.ranked[0] for sought in wanted if sought.ranked}
    home = next((home_of(sought.ranked[0].path, sought.file) for sought in wanted if sought.ranked), None)
    for sought in wanted:
        if home is not None and not sought.ranked and isinstance(sought, Wanted):
            found[sought.module] = sought.in_its_place(home)
    return found


def home_of(path: str, expected: str) -> str:
    """Give the folder that the work runs in, with its slash, from the path of one of its files."""
    return "".join(f"{step}/" for step in path.split("/")[: -1 - expected.count("/")])


def _with_data(work: Work, submission: Submission, part: Part) -> Work:
    if not work.main:
        return work
    sources = [work.main, *work.helpers.values(), *filter(None, [work.tests])]
    cells = [cell.source for cell in work.cells if cell.kind == "code"]
    # These are the course's cells, since a student's copy lacks the hidden tests and may lack the others.
    tests = [cell.source for cell in part.fullest_cells if cell.role == "test"]
    code = "\n".join([*(source.text for source in sources), *cells, "\n".join(tests)])
    home = home_of(work.main.file, part.modules[part.name])
    data = find_data(submission, part, home, code, {source.file for source in sources})
    reasons = [*data.doubts, *_unread_data(submission, home, code)]
    doubts = (*work.doubts, *((0, reason) for reason in reasons))
    # A notebook with no code has no listing to show that it was read.
    used = tuple(data.used) if work.main.text else (*data.used, work.main.file)
    return replace(work, files=data.files, used=used, notes=(*work.notes, *data.notes), doubts=doubts)


def _unread_data(submission: Submission, home: str, code: str) -> list[str]:
    """Give a doubt if the code may need a file that was handed in but not put beside it.

    Code that lists a folder meets no error when a file is missing, so nothing else would hold its loss.
    """
    unread = [path for path in submission.checksums if path not in submission.data]
    named = [path for path in unread if is_named(path.removeprefix(home), code)]
    # A zip is opened like a folder, so the code does not get the zip itself.
    beside = [path.removeprefix(home) for path in submission.files | submission.data if path.startswith(home)]
    zips = sorted({path.partition(".zip/")[0] + ".zip" for path in beside if ".zip/" in path})
    named += [home + path for path in zips if is_named(names.base(path), code)]
    return [f"The code may need what was handed in but not put beside it: {some_of(named)}."] if named else []


def _test_work(part: Part) -> Measure:
    return lambda file: sum(
        name.rpartition(".")[2].startswith("test")
        for name in file.written(as_candidate(part.given(part.test_stub))) - file.variables.keys()
    )


def _rank_tests(
    candidates: list[Candidate], part: Part, main: list[Candidate], words: set[str]
) -> list[Candidate]:
    def fit(file: Candidate) -> int:
        return int(names.is_test_name(file.path, part.name))

    named = [candidate for candidate in candidates if fit(candidate)]
    subject = re.compile(rf"\b(?:{'|'.join(map(re.escape, [part.name, *words]))})\b")
    others = [
        file
        for file in mentioning(
            [candidate for candidate in candidates if candidate not in named + main], ["test"]
        )
        if subject.search(file.text)
        and not _USES_ENGINE.search(without_prose(file.text))
        and not is_for_another_part(file.path, part)
        and not words & (file.functions.keys() - file.variables.keys())
        and _test_work(part)(file)
    ]
    return rank(named + others, part.test_stub.name, fit, _test_work(part))


def _conftest(candidates: list[Candidate], tests: Candidate) -> Candidate | None:
    above = [
        candidate
        for candidate in candidates
        if names.plain(candidate.path) == "conftest"
        and tests.path.startswith(candidate.path.removesuffix(names.base(candidate.path)))
        and not _USES_ENGINE.search(without_prose(candidate.text))
    ]
    return above[-1] if above else None


def _no_tests(part: Part, main: Candidate) -> Note:
    if re.search(r"^def test(?![a-z])", without_prose(main.text), re.MULTILINE):
        text = (
            f"{main.path} has tests in it, but they count only in a file of their own, {part.test_stub.name}."
        )
        return Note(text=text, file=main.path, review=True)
    return Note(text=f"There is no {part.test_stub.name}.")


def _what_is_missing(
    submission: Submission, part: Part, main: Candidate | None, has_work: bool, unread: set[str]
) -> list[Note]:
    """Name the work that cannot be run. Staff must look if it may stand in place of the Python."""
    files = {path: b"" for path, _ in submission.skipped if not names.is_litter(names.base(path))}
    files |= submission.files
    kinds = {
        path: kind
        for path, data in files.items()
        if (kind := names.foreign_kind(path, data)) and not _is_due(path, part)
    }
    notes = [
        Note(text=f"{path} is {kind}, not Python source, so it was not run.", file=path, review=not has_work)
        for path, kind in kinds.items()
    ]
    if main:
        empty = not main.text.strip() and part.stub.suffix == ".py" and part.stub.stem != "__init__"
        return [Note(text=f"{main.path} is empty.", file=main.path), *notes] if empty else notes
    if not files:
        return [] if submission.notes else [Note(text="The submission is empty.")]
    # Beside another part's source, a page or a program is what `pack` made.
    others = [path for path in files if is_for_another_part(path, part)]
    unexplained = [path for path in files if path not in others and (not others or path in submission.files)]
    return [Note(text=_not_found(submission, part, unread), review=bool(unexplained)), *notes]


def _not_found(submission: Submission, part: Part, unread: set[str]) -> str:
    """Say that the work was not found, naming only the files that were searched: it may well be in a PDF."""
    read = {path: data for path, data in submission.files.items() if path not in unread}
    searched = [path for path, data in read.items() if not names.foreign_kind(path, data)]
    if not searched:
        return f"No Python was found for {part.modules[part.name]}."
    sought = "cells are" if part.is_notebook else "functions are"
    return f"There is no {part.modules[part.name]}, and its {sought} not in {some_of(searched)}."


def _is_due(path: str, part: Part) -> bool:
    """Say whether the course handed this file out, or asks for it."""
    patterns = [names.base(pattern).lower() for item in part.items for pattern in item.answer]
    name = names.base(path)
    return name in map(names.base, part.given_files) or any(
        fnmatch(name.lower(), pattern) for pattern in patterns
    )
