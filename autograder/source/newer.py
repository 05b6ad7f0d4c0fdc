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
    """By line, what this Python refuses although a later one does not."""
    command = [sys.executable, "-P", "-m", "ruff", "check", "--isolated", "--no-cache", "--select=E902"]
    command += [f"--target-version=py{VERSION.replace('.', '')}", "--output-format=json", "-"]
    found = json.loads(
        subprocess.run(command, input=text.encode(), capture_output=True, timeout=60).stdout or b"[]"
    )
    return {each["location"]["row"]: each["message"] for each in found if "added in" in each["message"]}


def newer_python(source: Source, needed: Collection[str] | None = None) -> Iterator[str]:
    """Syntax errors that are none in a later Python, unless they are in a function that is not `needed`."""
    functions = [each for each in outline(source.python) if each.head.kind == "def"]
    names = {
        at + 1: function.name
        for function in functions
        for at in range(function.lines[0].start, function.lines[-1].stop)
    }
    for line, why in newer_syntax(source.python).items():
        name = names.get(line, "")
        if needed is None or not name or name in needed:
            yield f"Line {line} of {source.file} needs a newer Python than the grader's: {why}."
