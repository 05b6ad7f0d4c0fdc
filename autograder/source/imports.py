"""The modules that some source imports."""

import re
import sys
from collections.abc import Iterator

from autograder.source.lines import COMMENT_OR_STRING

# Imports are read from the text, so that a file with syntax errors can be read too. An import may stand in a
# string, as it does in a notebook's JSON or for `exec`.
_IMPORT = re.compile(
    r"""(?m)(?:^|[;:"'])[ \t]*+"""
    r"(?:from[ \t]++([\w.]++)[ \t]*+)?\bimport\b[ \t]*+(\([^()]*+\)|(?:[\w., \t]|\\\n)*+)"
)


def imported_modules(code: str, package: str = "") -> Iterator[str]:
    """Give every imported name that could be a module, with each package before what is in it."""
    for origin, listed in _IMPORT.findall(without_prose(code)):
        if dots := len(origin) - len(origin.lstrip(".")):
            origin = f"{package.rsplit('.', dots - 1)[0]}.{origin[dots:]}".strip(".")
        entries = (entry.split() for entry in re.sub(r"#.*|[()\\]", "", listed).split(","))
        # In a sentence such as "import your data first", more words follow the name.
        names = [entry[0] for entry in entries if entry and entry[1:2] in ([], ["as"])]
        for name in [origin, *(f"{origin}.{name}" for name in names)]:
            steps = name.strip(".").split(".")[:10]
            if all(step.isidentifier() for step in steps):
                yield from (".".join(steps[: end + 1]) for end in range(len(steps)))


def without_prose(code: str) -> str:
    """Remove the comments and docstrings, so that their words cannot switch anything on or off."""
    return COMMENT_OR_STRING.sub(_unless_prose, code)


def _unless_prose(token: re.Match[str]) -> str:
    """Give "" for a comment, or for a long string that starts its line like a docstring.

    Keep other tokens.
    """
    if token["quotes"]:
        before = token.string[max(token.start() - 200, 0) : token.start()].rstrip(" \tr")
        return "" if not before or before.endswith("\n") else token[0]
    return token[0] if token["comment"] is None else ""


def imported_libraries(code: str) -> set[str]:
    """Give the top-level imported names that are not in the standard library."""
    return {name for name in imported_modules(code) if "." not in name} - sys.stdlib_module_names
