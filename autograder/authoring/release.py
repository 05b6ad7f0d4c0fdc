"""`release`: the students' handout, as a folder and a zip, built from a list of what is public."""

import hashlib
import json
import os
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import msgspec
import tomli_w

from autograder.authoring.file_checks import stale_stubs, unrun_cells
from autograder.authoring.leaks import find_leaks
from autograder.authoring.limits import fitted_rubrics
from autograder.authoring.wheel import engine_wheel
from autograder.course import given
from autograder.course.layout import SETTINGS, Course, Part, load_course
from autograder.errors import UserError
from autograder.files import files_under, refuse_to_replace, write_atomically, write_zip
from autograder.reports.pages import render
from autograder.reports.start import START, start_notebook

MANIFEST = ".deckmark-release.json"
_MOST_LEAKS = 8


class _Manifest(msgspec.Struct):
    format: int
    name: str
    # The fingerprint of each file as it was last written, which tells an edited file from an old one.
    files: dict[str, str]


@dataclass(frozen=True)
class Release:
    folder: Path
    zip: Path
    files: tuple[str, ...]
    # Edited in the folder, and so left as they are. The zip has the course's version.
    kept: tuple[str, ...]
    # In a public folder, but not of a kind that is released.
    left_out: tuple[str, ...]


def release(name: str, out: Path | str, *, course: Path | str | None = None) -> Release:
    """Write the handout to the folder `out`, and to a zip of that name beside it."""
    loaded = load_course(course)
    folder = Path(os.path.abspath(out))  # noqa: PTH100, since resolving a link would rename the zip
    archive = folder.parent / f"{folder.name}.zip"
    if unrun := [finding for part in loaded.parts(name) for finding in unrun_cells(part)]:
        listed = "".join(f"\n  {finding}" for finding in unrun)
        raise UserError(
            f"Nothing was released, because a test cell would give its points to everybody:{listed}"
        )
    require_solutions(loaded, name)
    files, left_out = _public_files(loaded, name)
    before = _earlier_release(folder, name, loaded)
    refuse_to_replace(archive, "release", name)
    if leaks := find_leaks(loaded, files):
        more = [f"and {len(leaks) - _MOST_LEAKS} more"] if len(leaks) > _MOST_LEAKS else []
        listed = "".join(f"\n  {leak}" for leak in leaks[:_MOST_LEAKS] + more)
        raise UserError(f"Nothing was released, because a secret would go out:{listed}\nRemove that code.")
    files |= fitted_rubrics(loaded, name)
    wheel, files[wheel] = engine_wheel(files)
    files[SETTINGS.as_posix()] = cut_settings(loaded, name)
    files[START] = start_notebook(loaded, [name])
    values = {"title": loaded.settings.title, "parts": loaded.parts(name)}
    files["README.md"] = render("start.md", name=name, wheel=wheel, **values).encode()
    kept = _update(folder, name, files, before)
    write_zip(archive, {f"{name}/{file}": data for file, data in files.items()}, "release", name)
    return Release(folder, archive, tuple(sorted(files)), kept, left_out)


def require_solutions(course: Course, name: str) -> None:
    for part in course.parts(name):
        if part.has_code and not part.reference.is_file():
            raise UserError(f"{part.reference} is missing. Run this in the staff's copy of the course.")
        # Students' test cells and rubric would not be the ones that they are marked by.
        if part.is_notebook and any(stale_stubs(part)):
            raise UserError(f"{part.stub} is not up to date. Run `autograder stubs {part.name}`.")


def cut_settings(course: Course, name: str) -> bytes:
    """course.toml with this assignment alone, and none of the staff's comments."""

    assignment = msgspec.to_builtins(course.assignment(name), builtin_types=[datetime])
    stated = {key: value for key, value in assignment.items() if value is not None}
    head = {"format": 1, "title": course.settings.title, "timezone": course.settings.timezone}
    return tomli_w.dumps(head | {"assignment": [stated]}).encode()


def _public_files(course: Course, name: str) -> tuple[dict[str, bytes], tuple[str, ...]]:
    parts, notebooks = course.parts(name), course.root / "notebooks"
    paths = [path for part in parts for path in files_under(part.public)]
    if lessons := list(filter(None, map(course.lesson_of, parts))):
        # A folder of the walkthrough that is named after another part belongs to that part's lesson.
        others = set(course.part_names) - {part.name for part in parts}
        shared = files_under(notebooks / "walkthrough")
        paths += lessons + [path for path in shared if path.relative_to(notebooks).parts[1] not in others]
    files, left_out = {}, []
    for path in paths:
        inside = path.relative_to(course.root).as_posix()
        if path.resolve() != path:
            raise UserError(
                f"Nothing was released, because {inside} is a link to {path.resolve()}, which may be secret. "
                "Remove it, or put a copy in its place."
            )
        if not (
            given.is_released(path, "")
            or any(path.is_relative_to(part.public) and part.releases(path) for part in parts)
        ):
            left_out.append(inside)
        else:
            files[inside] = _without_outputs(path) if path.suffix == ".ipynb" else path.read_bytes()
    for part in parts:
        if part.has_code:
            files[(part.public / given.LIST).relative_to(course.root).as_posix()] = _given_list(part)
    return files, tuple(left_out)


def _given_list(part: Part) -> bytes:
    stubs = {file: part.given(part.public / file) for file in part.modules.values()}
    return msgspec.json.encode(given.GivenList(1, part.given_digests, part.modules, stubs))


def _without_outputs(path: Path) -> bytes:
    """Staff may have run a lesson on the reference, and its outputs would show the answers."""
    try:
        notebook = json.loads(path.read_bytes())
        notebook["metadata"].pop("widgets", None)
        for cell in notebook["cells"]:
            if cell["cell_type"] == "code":
                cell.update(outputs=[], execution_count=None)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UserError(f"{path} is not a readable notebook. Open it in Jupyter and save it again.") from None
    return (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode()


def _earlier_release(folder: Path, name: str, course: Course) -> dict[str, str]:
    if any(
        folder.resolve().is_relative_to(course.root / own) for own in ("coursework", "solutions", "notebooks")
    ):
        raise UserError(
            f"{folder} is among the course's own files. Give --out a new folder, such as handout."
        )
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return {}
    try:
        manifest = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=_Manifest)
    except (OSError, msgspec.MsgspecError):
        raise UserError(f"{folder} holds something that is not a handout. Give --out a new folder.") from None
    if manifest.format != 1:
        raise UserError(f"{folder} was released by a newer Deckmark. Upgrade, or give --out a new folder.")
    if manifest.name != name:
        raise UserError(f"{folder} holds the handout of {manifest.name}. Give --out a new folder.")
    return manifest.files


def _update(folder: Path, name: str, files: dict[str, bytes], before: dict[str, str]) -> tuple[str, ...]:
    """Write what is new, remove what is no longer released, and touch nothing that was edited."""

    def remember(fingerprints: dict[str, str]) -> None:
        write_atomically(folder / MANIFEST, msgspec.json.encode(_Manifest(1, name, fingerprints)))

    # Written first, so that a release that is cut short can be run again.
    remember(before)
    after = {file: hashlib.sha256(data).hexdigest() for file, data in files.items()}
    kept = []
    for file in sorted(before.keys() | after.keys()):
        path = folder / file
        now = hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
        if now not in (None, before.get(file), after.get(file)):
            kept.append(file)
        elif file not in after:
            if path.resolve().is_relative_to(folder.resolve()):
                path.unlink(missing_ok=True)
        elif now != after[file]:
            write_atomically(path, files[file])
    remember(after)
    return tuple(kept)
