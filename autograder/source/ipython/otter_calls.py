"""The lines by which a notebook that was begun under otter checks itself. They are no part of the work."""

import re

_MAKES_GRADER = re.compile(r"^(\w+) *= *otter\.Notebook\(", re.MULTILINE)
_CALLS_GRADER = re.compile(r"^grader\.(?:check|check_all|export)\(", re.MULTILINE)
_CHECK = re.compile(r"""^grader\.check\(\s*["']([^"'\n]+)["']""", re.MULTILINE)


def otter_names(code: str) -> set[str]:
    """Give the names that stand for otter. A student's own `otter` or `grader` is left alone."""
    if graders := _MAKES_GRADER.findall(code):
        return {"otter", *graders}
    is_own = re.search(r"\bgrader *=|\b(?:as|import) grader\b", code)
    return {"grader"} if _CALLS_GRADER.search(code) and not is_own else set()


def questions_checked(cell: str) -> list[str]:
    return _CHECK.findall(cell)
