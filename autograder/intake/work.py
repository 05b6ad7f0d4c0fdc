"""Choosing, from all that a student handed in, the files that answer one part."""

import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from autograder.course.layout import Part
from autograder.intake import names
from autograder.intake.candidates import Candidate, find_candidates, mentioning
from autograder.intake.helpers import Helpers
from autograder.intake.records import Submission, Work
from autograder.python.source import Note

RULE = (
    "a file with work in it, then the right name, then the most functions written, then the nearest the top"
)
MAX_LISTED = 5

# Folders of the handout whose files are the course's, not the student's.
HANDOUT = re.compile(r"(?:^|/)(?:public/(?:test_[^/]*|conftest\.py)$|notebooks/walkthrough/)")
_USES_ENGINE = re.compile(r"^(?:from|import) autograder\b", re.MULTILINE)


def find_work(submission: Submission, part: Part) -> Work:
    """The notes include the submission's own."""
    owned = {name for item in part.items for name in item.owns}
    wants_tests = part.items_of("tests")
    words = {name.partition(".")[0] for name in owned}
    files = {path: data for path, data in submission.files.items() if not HANDOUT.search(path)}
    candidates, notes = find_candidates(files, {*words, "test"} if wants_tests else words)
    mains = _rank_mains(candidates, part, owned, words)
    tests = _rank_tests(candidates, part, mains[:1], words) if wants_tests else []
    chosen = [*mains[:1], *tests[:1]]

    helpers = Helpers(candidates, part.name)
    if mains:
        helpers.follow(mains[0])
        notes += _choice(mains, part.stub, _owned_work(part, owned), list(helpers.found.values()))
    if tests:
        helpers.follow(tests[0])
        notes += _choice(tests, part.test_stub, _test_work(part), [])
        if conftest := _conftest(candidates, tests[0]):
            helpers.add("conftest", conftest)
    notes += _what_is_missing(submission, part, mains[:1], owned)
    if wants_tests and mains and not tests:
        notes.append(_no_tests(part, mains[0]))

    # An identical copy of the main file is the main file, whichever of them the tests import.
    used = {
        name: mains[0] if mains and each.text == mains[0].text else each
        for name, each in helpers.found.items()
    }
    notes += [*helpers.notes, *(note for each in [*chosen, *used.values()] for note in each.rescued[1])]
    return Work(
        main=mains[0].rescued[0] if mains else None,
        tests=tests[0].rescued[0] if tests else None,
        helpers={name: each.rescued[0] for name, each in used.items()},
        shadowed=tuple(helpers.shadowed),
        file_names=frozenset(map(names.base, [*submission.files, *dict(submission.skipped)]))
        | part.file_names,
        notes=tuple(dict.fromkeys([*submission.notes, *notes])),
    )


@lru_cache(maxsize=16)
def _stub(source: str) -> Candidate:
    return Candidate("", [source])


def _owned_work(part: Part, owned: set[str]) -> Callable[[Candidate], int]:
    # An item can own a whole class.
    return lambda file: sum(
        name in owned or name.partition(".")[0] in owned for name in file.written(_stub(part.stub_source))
    )


def _test_work(part: Part) -> Callable[[Candidate], int]:
    return lambda file: sum(
        name.rpartition(".")[2].startswith("test") for name in file.written(_stub(part.given(part.test_stub)))
    )


def _is_for_another_part(path: str, part: Part) -> bool:
    name = re.sub(r"^tests?_?|_?tests?$", "", names.plain(path))
    return name != part.name.lower() and name.isidentifier() and name[:100] in _part_names(part.public.parent)


def _part_names(coursework: Path) -> set[str]:
    return {rubric.parent.name.lower() for rubric in coursework.glob("*/rubric.toml")}


def _rank_mains(candidates: list[Candidate], part: Part, owned: set[str], words: set[str]) -> list[Candidate]:
    def fit(file: Candidate) -> int:
        name = names.plain(file.path)
        return 2 if name == part.name.lower() else int(part.name.lower() in name)

    named = [each for each in candidates if fit(each) == 2 and not each.from_notebook]
    named = [
        each for each in named if names.suffix(each.path) not in ("txt", "") or ".py" in each.path.lower()
    ]
    others = [
        each
        for each in mentioning([each for each in candidates if each not in named], words)
        if not names.is_test_name(each.path, part.name)
        and not _is_for_another_part(each.path, part)
        and (owned & each.functions.keys() or not each.comparable)
    ]
    return _rank(named + others, part.stub.name, fit, _owned_work(part, owned))


def _rank_tests(
    candidates: list[Candidate], part: Part, main: list[Candidate], words: set[str]
) -> list[Candidate]:
    def fit(file: Candidate) -> int:
        return int(names.is_test_name(file.path, part.name))

    named = [each for each in candidates if fit(each)]
    subject = re.compile(rf"\b(?:{'|'.join(map(re.escape, [part.name, *words]))})\b")
    others = [
        each
        for each in mentioning([each for each in candidates if each not in named + main], ["test"])
        if subject.search(each.text)
        and not _USES_ENGINE.search(each.text)
        and not _is_for_another_part(each.path, part)
        and not words & each.functions.keys()
        and _test_work(part)(each)
    ]
    return _rank(named + others, part.test_stub.name, fit, _test_work(part))


def _rank(
    files: list[Candidate], expected: str, fit: Callable[[Candidate], int], work: Callable[[Candidate], int]
) -> list[Candidate]:
    """Best first, by RULE. The sort is stable, and candidates come by depth and then by name."""
    if len(files) < 2:
        return files

    def merit(file: Candidate) -> tuple[int, ...]:
        count = work(file)
        loose = ".zip/" not in file.path.lower() and not file.from_notebook
        return bool(count), fit(file), loose, count, names.base(file.path) == expected

    return sorted(files, key=merit, reverse=True)


def _choice(
    ranked: list[Candidate], stub: Path, work: Callable[[Candidate], int], helpers: list[Candidate]
) -> list[Note]:
    """What there is to say about the file that was picked."""
    best = ranked[0]
    rivals = [
        each.path
        for each in ranked[1:]
        if each.text.strip() != best.text.strip()
        and each not in helpers
        and (work(each) or not each.comparable)
    ]
    if rivals:
        text = (
            f"{best.path} was used as {stub.name}, but it could also be {_listed(rivals)}. The rule: {RULE}."
        )
        return [Note(text=text, file=best.path, review=True)]
    if best.from_notebook:
        text = f"The code in {best.path} was used as {stub.name}. Line numbers count through its code cells."
    elif names.base(best.path) != stub.name:
        text = f"{best.path} was used as {stub.name}."
    else:
        return []
    return [Note(text=text, file=best.path)]


def _conftest(candidates: list[Candidate], tests: Candidate) -> Candidate | None:
    above = [
        each
        for each in candidates
        if names.plain(each.path) == "conftest"
        and tests.path.startswith(each.path.removesuffix(names.base(each.path)))
        and not _USES_ENGINE.search(each.text)
    ]
    return above[-1] if above else None


def _no_tests(part: Part, main: Candidate) -> Note:
    if re.search(r"^def test", main.text, re.MULTILINE):
        text = (
            f"{main.path} has tests in it, but they count only in a file of their own, {part.test_stub.name}."
        )
        return Note(text=text, file=main.path, review=True)
    return Note(text=f"There is no {part.test_stub.name}.")


def _what_is_missing(
    submission: Submission, part: Part, main: list[Candidate], owned: set[str]
) -> list[Note]:
    """Name the work that cannot be run. Staff must look if it may stand in place of the Python."""
    files = {path: b"" for path, _ in submission.skipped if not names.is_litter(names.base(path))}
    files |= submission.files
    kinds = {path: kind for path, data in files.items() if (kind := names.foreign_kind(path, data))}
    instead = bool(kinds) and not (main and _owned_work(part, owned)(main[0]))
    notes = [
        Note(text=f"{path} is {kind}, not Python source, so it was not run.", file=path, review=instead)
        for path, kind in list(kinds.items())[:MAX_LISTED]
    ]
    if main:
        empty = not main[0].text.strip()
        return [Note(text=f"{main[0].path} is empty.", file=main[0].path), *notes] if empty else notes
    if not files:
        return [] if submission.notes else [Note(text="The submission is empty.")]
    # Beside another part's source, a page or a program is what `pack` made.
    others = [path for path in files if _is_for_another_part(path, part)]
    unexplained = [path for path in files if path not in others and (not others or path in submission.files)]
    text = f"There is no {part.stub.name}, and its functions are not in {_listed(list(files))}."
    return [Note(text=text, review=bool(unexplained)), *notes]


def _listed(paths: list[str]) -> str:
    more = len(paths) - MAX_LISTED
    return ", ".join(paths[:MAX_LISTED]) + (f" and {more} more" if more > 0 else "")
