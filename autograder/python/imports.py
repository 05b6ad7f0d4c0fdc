"""The modules that some source imports."""

import re
import sys
from collections.abc import Iterator

# Read from the text, so that it works on a file with syntax errors.
_IMPORT = re.compile(
    r"""(?m)(?:^|[;:"'])[ \t]*+"""
    r"(?:from[ \t]++([\w.]++)[ \t]*+)?\bimport\b[ \t]*+(\([^()]*+\)|(?:[\w., \t]|\\\n)*+)"
)


def imported_modules(code: str, package: str = "") -> Iterator[str]:
    """Every name that could be a module, each package before what is in it."""
    for origin, listed in _IMPORT.findall(code):
        if dots := len(origin) - len(origin.lstrip(".")):
            origin = f"{package.rsplit('.', dots - 1)[0]}.{origin[dots:]}".strip(".")
        entries = (entry.split() for entry in re.sub(r"#.*|[()\\]", "", listed).split(","))
        for name in [origin, *(f"{origin}.{entry[0]}" for entry in entries if entry)]:
            steps = name.strip(".").split(".")[:10]
            if all(step.isidentifier() for step in steps):
                yield from (".".join(steps[: end + 1]) for end in range(len(steps)))


def imported_libraries(code: str) -> set[str]:
    """The top-level names that are not the standard library's."""
    return {name for name in imported_modules(code) if "." not in name} - sys.stdlib_module_names
