"""Telling syntax that a newer Python accepts from a mistake. Ruff's parser knows every version."""

import functools
import json
import subprocess
import sys
from collections.abc import Collection, Iterator

from autograder.source.file import Source
from autograder.source.outline import outline

VERSION = "{}.{}".format(*sys.version_info)


@functools.lru_cache(maxsize=8)
def newer_syntax(text: str) -> dict[int, str]:
    """Give a message, by line, for the syntax that this Python refuses although a later one accepts it."""
    command = [sys.executable, "-P", "-m", "ruff", "check", "--isolated", "--no-cache", "--select=E902"]
    command += [f"--target-version=py{VERSION.replace('.', '')}", "--output-format=json", "-"]
    found = json.loads(
        subprocess.run(command, input=text.encode(), capture_output=True, timeout=60).stdout or b"[]"
    )
    return {error["location"]["row"]: error["message"] for error in found if "added in" in error["message"]}


def newer_python(source: Source, needed: Collection[str] | None = None) -> Iterator[str]:
    """Describe the syntax errors that a later Python accepts, except in functions that are not `needed`."""
    functions = [block for block in outline(source.python) if block.head.kind == "def"]
    names = {
        at + 1: function.name
        for function in functions
        for at in range(function.lines[0].start, function.lines[-1].stop)
    }
    for line, why in newer_syntax(source.python).items():
        name = names.get(line, "")
        if needed is None or not name or name in needed:
            yield f"Line {line} of {source.file} needs a newer Python than the grader's: {why}."
