"""Whose work each file is, where no LMS has named them: one student, or a class in folders and files."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from autograder.course.part import Part
from autograder.intake import names
from autograder.intake.lms import Upload
from autograder.intake.modules import is_named_for
from autograder.intake.records import Student, Submission
from autograder.intake.trees import Node, Unreadable

# One student may have folders with these names, which are nobody's name.
_OWN_FOLDER = re.compile(r"coursework|notebooks|src|lib|tests?|public|old|backups?|drafts?|final|v\d|\.?venv")


def is_one_student(nodes: list[Node], parts: Sequence[Part], zipped: bool) -> bool:
    """Say whether this is one student's work.

    A pack shows that it is, as does a file or folder with a part's name, unless students' folders lie beside
    it.
    """
    own = any(_is_own(node, parts) or node.name == names.TEST_DOCUMENT for node in nodes)
    # Nobody zips a class of one, but students do zip a copy of their work.
    most_students = 1 if zipped else 0
    return own and count_students(nodes, parts) <= most_students


def named_like_a_part(nodes: list[Node], parts: Sequence[Part]) -> list[Node]:
    """Give the folders that could be either one student's or the whole class's. A package is a student's."""
    modules = {"__init__.py", *(names.base(file) for part in parts for file in part.further_modules.values())}
    return [
        node
        for node in nodes
        if node.children and _is_own(node, parts) and not any(file.name in modules for file in visible(node))
    ]


def count_students(nodes: list[Node], parts: Sequence[Part]) -> int:
    """Count the folders and zips that look like a student's work: 0, 1, or 2 for more."""
    others = (
        node for node in nodes if not _is_own(node, parts) and not _OWN_FOLDER.fullmatch(node.name.lower())
    )
    return len(
        list(islice((node for node in others if not _is_source(node) and _holds_work(node, parts)), 2))
    )


def students_in(nodes: list[Node], parts: Sequence[Part]) -> list[Upload]:
    """Make an upload of each folder, and of each file that could be a student's work."""
    loose = [
        node for node in nodes if not node.children and not _is_own(node, parts) and "/" not in node.name
    ]
    folders = [node for node in nodes if node.children]
    # Beside many folders, a PDF is more likely the handout than someone's work.
    mostly_files = len(folders) <= sum(_is_source(node) or names.suffix(node.name) == "zip" for node in loose)
    files = [node for node in loose if _could_be_work(node, mostly_files)]
    # "ann_stack.py" and "ann_queue.py" are one student's.
    notebooks = [part.stub.stem for part in parts if part.is_notebook]
    words = "|".join(map(re.escape, [*(part.name for part in parts), *notebooks]))
    part_name = re.compile(rf"[-_ ](?:tests?_)?(?:{words})$|^(?:tests?_)?(?:{words})[-_ ]", re.IGNORECASE)
    owners = [part_name.sub("", names.stem(node.name)) or node.name for node in files]
    if max(Counter(owners).values(), default=0) == 1:
        owners = [names.stem(node.name) for node in files]
    pairs = [*((node.name, node) for node in folders), *zip(owners, files, strict=True)]
    return [Upload(node.name, Submission(student=Student(id=student)), node) for student, node in pairs]


def visible(node: Node) -> list[Node]:
    """Give what a folder holds besides litter, as far as it can be read."""
    try:
        return (
            [child for child in node.children() if not names.is_litter(child.name)] if node.children else []
        )
    except Unreadable:
        return []


def _could_be_work(node: Node, mostly_files: bool) -> bool:
    if node.refused:
        return names.suffix(node.name) in {"zip", *names.SOURCE_SUFFIXES}
    return (
        _is_source(node)
        or names.suffix(node.name) == "zip"
        or (mostly_files and bool(names.foreign_kind(node.name)))
    )


def _is_source(node: Node) -> bool:
    return not node.children and bool(re.search(r"\.(?:py|ipynb)(?:\.txt)?$", node.name, re.IGNORECASE))


def _is_own(node: Node, parts: Sequence[Part]) -> bool:
    if node.children and node.name == "coursework":
        return True
    named = any(is_named_for(node.name, part) or names.is_test_name(node.name, part.name) for part in parts)
    return named and (bool(node.children) or _is_source(node))


def _holds_work(node: Node, parts: Sequence[Part], depth: int = 4) -> bool:
    if node.children:
        return depth > 0 and any(_holds_work(child, parts, depth - 1) for child in visible(node))
    if names.suffix(node.name) == "zip":
        # A zip with a part's name beside the sources is the student's own pack.
        return depth < 4 or not any(part.name.lower() in node.name.lower() for part in parts)
    return _is_own(node, parts)
