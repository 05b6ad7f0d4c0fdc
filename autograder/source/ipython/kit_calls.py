"""The lines by which a notebook checks itself with `autograder` or otter. They are no part of the work."""

import re
from collections.abc import Collection
from itertools import pairwise

from autograder.source.ipython.otter_calls import otter_names
from autograder.source.lines import COMMENT_OR_STRING, TOKEN, logical_lines

_FROM = re.compile(r"\bfrom autograder\b[\w.]*+ import\b[ \t]*+(\([^()]*+\)|[\w, *]*+)")
_DEFINES = re.compile(
    r"(?m)^(?: *+(?:def|class) +(\w+)|(\w++) *=|from (?!autograder\b)\S++ import ([^#\n]*))"
)
_MODULE = re.compile(r"autograder\b[\w.]*+(?: as (\w+))?")
_OPENS_A_BLOCK = re.compile(r"(?:if|elif|else|for|while|try|except|finally|with|async|def|class)\b|@")


def kit_names(text: str) -> set[str]:
    """Give the names that stand for the kit or for something in it, unless the student defines them too."""
    names = {"autograder", "check_question"}
    text = COMMENT_OR_STRING.sub("", text)
    if "autograder" in text:
        for listed in _FROM.findall(text):
            entries = (
                entry.split() for entry in re.sub(r"[()]", "", listed).replace("*", "check").split(",")
            )
            names |= {entry[-1] for entry in entries if entry}
        names |= set(re.findall(r"\bautograder\b[\w.]*+ as (\w+)", text))
    if any(name in text for name in names):
        names -= {word for found in _DEFINES.findall(text) for word in re.findall(r"\w+", " ".join(found))}
    return names | otter_names(text)


def only_calls_the_kit(cell: str) -> bool:
    """Say whether the cell is a check, and holds nothing else."""
    return bool(cell.strip()) and not without_kit(cell, kit_names(cell)).strip()


def without_kit(code: str, names: Collection[str]) -> str:
    """Remove the statements that use the kit. Every line keeps its place."""
    if not any(name in code for name in {"autograder", *names}):
        return code
    rows = code.split("\n")
    for line in logical_lines(code):
        if _OPENS_A_BLOCK.match(line.code):
            continue
        statements = _statements("\n".join(rows[line.start : line.stop]).strip())
        kept = [_without_kit(statement, names, nested=bool(line.indent)) for statement in statements]
        if kept != statements:
            empty = "pass" if line.indent else ""
            new = (line.indent + ("; ".join(filter(None, kept)) or empty)).split("\n")
            rows[line.start : line.stop] = new + [""] * (line.stop - line.start - len(new))
    return "\n".join(rows)


def _statements(line: str) -> list[str]:
    cuts = [-1, *(token.start() for token in TOKEN.finditer(line) if token[0] == ";"), len(line)]
    return [line[start + 1 : stop].strip() for start, stop in pairwise(cuts)]


def _without_kit(statement: str, names: Collection[str], nested: bool) -> str:
    if _FROM.match(statement):
        return ""
    if statement.startswith("import "):
        modules = [entry.strip() for entry in statement.partition("#")[0].removeprefix("import ").split(",")]
        others = [
            module
            for module in modules
            if not (_MODULE.fullmatch(module) or (module == "otter" and module in names))
        ]
        if others == modules:
            return statement
        return f"import {', '.join(others)}" if others else ""
    tokens = ["", *(token[0] for token in TOKEN.finditer(statement)), ""]
    # In a function, the name may be a parameter. There, only a call that stands alone is the kit's.
    for at in range(1, 2 if nested else len(tokens) - 1):
        if tokens[at] in names and tokens[at - 1] != "." and tokens[at + 1] in ("(", "."):
            return ""
    return statement
