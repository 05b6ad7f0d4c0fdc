"""The limits on the size of source, within which Python reads it in time that follows its length."""

import re
from collections.abc import Iterator
from functools import lru_cache

from autograder.source.lines import logical_lines
from autograder.source.tokens import COMMENT_OR_STRING

MAX_CHARACTERS = 500_000
MAX_LINES = 20_000
# Python takes quadratic time to compile many definitions or comprehensions that are alike.
MAX_SCOPES = 5_000
# So it does for the fields of one f-string, the keywords of one call and the names of one pattern.
MAX_IN_ONE = 1_000

_SCOPE = re.compile(r"\b(?:def|class|lambda|for)\b")
_F_PREFIX = re.compile(r"\b(?:f|rf|fr)\Z", re.IGNORECASE)
_BRACKET_OR_KEYWORD = re.compile(r"[][(){}]|(?<![=!<>:])=(?!=)")
_CASE = re.compile(r"case\b(?!\s*+[=.]).*:", re.DOTALL)
_CAPTURE = re.compile(r"(?<![\w.])[^\W\d]\w*+(?![.(])")


@lru_cache(maxsize=4)
def limit_passed(text: str) -> str:
    """The limit that this source is over, if any."""
    if len(text) > MAX_CHARACTERS:
        return f"{MAX_CHARACTERS:,} characters"
    if text.count("\n") > MAX_LINES:
        return f"{MAX_LINES:,} lines"
    if len(text) > 4 * MAX_SCOPES and len(_SCOPE.findall(text)) > MAX_SCOPES:
        return f"{MAX_SCOPES:,} functions, classes and loops"
    if text.count("{") > MAX_IN_ONE and max(_fields(text), default=0) > MAX_IN_ONE:
        return f"{MAX_IN_ONE:,} fields in one f-string"
    if text.count("=") > MAX_IN_ONE and max(_keywords(text), default=0) > MAX_IN_ONE:
        return f"{MAX_IN_ONE:,} named arguments in one call"
    if text.count(",") >= MAX_IN_ONE and "case" in text and max(_captures(text), default=0) > MAX_IN_ONE:
        return f"{MAX_IN_ONE:,} names in one `case`"
    return ""


def _fields(text: str) -> Iterator[int]:
    for found in COMMENT_OR_STRING.finditer(text):
        if found["comment"] is None and _F_PREFIX.search(text, max(found.start() - 2, 0), found.start()):
            yield found[0].replace("{{", "").count("{")


def _keywords(text: str) -> Iterator[int]:
    """Line by line, so that a bracket left open does not take in the assignments below it."""
    for line in logical_lines(text):
        counts = [0]
        for sign in _BRACKET_OR_KEYWORD.findall(line.code):
            if sign == "=":
                counts[-1] += 1
            elif sign in "([{":
                counts.append(0)
            elif counts[1:]:
                yield counts.pop()


def _captures(text: str) -> Iterator[int]:
    for line in logical_lines(text):
        if _CASE.match(line.code):
            yield len(_CAPTURE.findall(line.code)) - 1
