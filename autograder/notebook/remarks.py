"""What a test cell's author says to a student who fails it or passes it, in comments of the cell."""

import re


def on_failing(source: str) -> str:
    return _remark(source, "FAILS")


def on_passing(source: str) -> str:
    return _remark(source, "PASSES")


def _remark(source: str, outcome: str) -> str:
    """A remark may go on over several lines."""
    lines = re.findall(rf"^[ \t]*#+ IF IT {outcome}:(.*)", source, re.MULTILINE)
    return " ".join(" ".join(lines).split())
