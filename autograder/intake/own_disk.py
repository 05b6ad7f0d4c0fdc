"""A student's own folders, as `check` and `pack` see them. Links are followed: the student made them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from autograder.files import stamp
from autograder.intake.gathering import MAX_FILES
from autograder.intake.names import ENVIRONMENT_SIGNS, is_litter
from autograder.intake.trees import MAX_FOLDER_DEPTH, Node, disk_node
from autograder.words import folded

# These folders are the handout's, so a student's file beside them brings nothing along from them.
NOT_THEIRS = {"autograder", "coursework", "solutions", "public"}
_LEVELS_ALWAYS_SEARCHED = 3


def own_tree(path: Path, above: tuple[Path, ...] = ()) -> Node:
    """Give a file or folder, without the earlier packs in it.

    `above` are the real folders that lead to it.
    """
    node = disk_node(path)
    if not node.children:
        return node
    return replace(node, children=partial(_children, path, node, (*above, path.resolve())))


def _children(path: Path, folder: Node, above: tuple[Path, ...]) -> list[Node]:
    if not folder.children:
        return []
    children = []
    for child in folder.children():
        file = path / child.name
        if is_pack(file) or _leads_back(file, above):
            continue
        children.append(own_tree(file, above) if file.exists() else child)
    return children


def _leads_back(file: Path, above: tuple[Path, ...]) -> bool:
    """Say whether this is a link to a folder that holds the link. Following it would never end."""
    return file.is_dir() and any(folder.is_relative_to(file.resolve()) for folder in above)


def is_pack(file: Path) -> bool:
    return file.suffix.lower() == ".zip" and file.is_file() and stamp(file).startswith("Deckmark pack")


def files_near(folder: Path, text: str = "") -> Iterator[Path]:
    """Find the files in `folder` and two levels below it, and deeper in the folders that `text` mentions."""
    level, mentions = [folder], folded(text)
    for depth in range(1, MAX_FOLDER_DEPTH + 2):
        found = list(islice((path for parent in level for path in _visible_in(parent)), MAX_FILES))
        yield from filter(Path.is_file, found)
        level = [
            path
            for path in found
            if path.is_dir()
            and not _leads_back(path, (path.parent.resolve(), folder.resolve()))
            and (depth < _LEVELS_ALWAYS_SEARCHED or _is_mentioned(path.relative_to(folder), mentions))
        ]


def _is_mentioned(folder: Path, text: str) -> bool:
    """Say whether the text names the path's first step. Code that is given "data" can walk all below it."""
    step = folded(folder.parts[0])
    return any(f"{before}{step}{after}" in text for before in "'\"(</\\" for after in "'\"/\\")


def _visible_in(folder: Path) -> list[Path]:
    with suppress(OSError):
        paths = sorted(folder.iterdir())
        if not any(path.name in ENVIRONMENT_SIGNS for path in paths):
            return [path for path in paths if not is_litter(path.name) and path.name not in NOT_THEIRS]
    return []
