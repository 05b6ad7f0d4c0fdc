"""Changing an assignment's entry in course.toml, and leaving the rest as staff wrote it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit

from autograder.course.layout import SETTINGS
from autograder.files import decode, encode_as, tidy, write_atomically


@contextmanager
def entry_of(root: Path, name: str, parts: Collection[str] = ()) -> Iterator[Any]:
    """Give the assignment's table to change. It is added if need be, and so is the file.

    If staff have renamed the assignment, it is known by its `parts`.
    """
    path = root / SETTINGS
    start = tomlkit.dumps({"format": 1, "title": root.name}).encode()
    saved = decode(path.read_bytes() if path.exists() else start)
    document = tomlkit.parse(tidy(str(saved)).rstrip() + "\n")
    entries = document.setdefault("assignment", tomlkit.aot())
    found = [entry for entry in entries if entry.get("name") == name]
    found += [entry for entry in entries if any(part in parts for part in entry.get("parts", []))]
    if not found:
        found = [tomlkit.table().add("name", name)]
        found[0].trivia.indent = "\n"  # This is the blank line above its heading.
        entries.append(found[0])
    before = tomlkit.dumps(document)
    yield found[0]
    text = tomlkit.dumps(document)
    if text != before:
        write_atomically(path, encode_as(saved, text.replace("\n", "\r\n") if "\r\n" in str(saved) else text))
