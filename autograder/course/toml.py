"""Reading a settings file into a typed record, with errors that name the file, the key and the fix."""

import difflib
import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from autograder.errors import UserError
from autograder.files import read_text

FORMAT = 1
T = TypeVar("T")

_WORDS = {
    "int": "a whole number",
    "float": "a number",
    "str": "text in quotes",
    "bool": "true or false",
    "array": "a list in [brackets]",
    "object": "a table",
    "datetime": "a date and time such as 2031-03-04T17:00:00",
    "date": "a date alone",
}
_REWORDED = (
    ("matching regex", "Expected one word of letters, digits and _"),
    ("RFC3339", "Expected `datetime`"),
    ("of length >= 1", "Expected at least one entry"),
)
# Each pair has a pattern for a line that is not TOML, and the fix.
_SLIPS = (
    ("Cannot overwrite|twice", "That key is given twice: delete one."),
    ("[\u2018\u2019\u201c\u201d]", 'Use straight quotes: "text".'),
    (r"[^\S \t]", "It holds a special space: type the line again."),
    (r"\d{4}-\d\d-\d\d|\d/\d+/\d", "Write a time in full, such as 2031-03-04T17:00:00."),
    (r"= *[^\W\d]", 'Put text in quotes: "text".'),
    (r"= *\d+,\d", "Write a decimal with a point, such as 2.5."),
)


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A table in a settings file. A misspelt key is an error, never a silent default."""


def read_toml(path: Path, kind: type[T]) -> T:
    return as_record(read_table(path), kind, path)


def as_record(table: dict[str, Any], kind: type[T], path: Path, first_number: int = 1) -> T:
    """`first_number` is the place in the file of a list's first table, if those before it are left out."""
    table = dict(table)
    version = table.pop("format", FORMAT)
    if version != FORMAT:
        newer = isinstance(version, int) and version > FORMAT
        fix = "Upgrade Deckmark." if newer else f"Write format = {FORMAT}."
        raise UserError(f"{path}: format = {version!r} is not one that this Deckmark reads. {fix}")
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        raise UserError(f"{path}: {_explain(str(error), kind, table, first_number)}") from None


def read_table(path: Path) -> dict[str, Any]:
    text = read_text(path).rstrip() + "\n"
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, where = str(error).partition(" (at ")
        if not (found := re.match(r"line (\d+)", where)):
            raise UserError(f"{path} is not valid TOML: {cause}. Close each quote and bracket.") from None
        line = text.split("\n")[int(found[1]) - 1].strip()[:100]
        fix = next((fix for sign, fix in _SLIPS if re.search(sign, f"{cause} {line}")), "Correct that line.")
        raise UserError(f"{path}, line {found[1]}: `{line}` is not valid TOML ({cause}). {fix}") from None


def _explain(message: str, kind: type, table: dict[str, Any], first_number: int) -> str:
    problem, _, where = message.partition(" - at `$.")
    where = where.rstrip("`")
    prefix = f"in {_place(where, table, first_number)}: " if where else ""
    if found := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        keys = _keys(kind, where)
        close = difflib.get_close_matches(found[1].lower(), keys, 1)
        fix = f"Did you mean `{close[0]}`?" if close else f"The keys are: {', '.join(keys)}."
        if found[1] in ("format", *_keys(kind, "")):
            fix = "Move it to the top of the file, above the first line in [brackets]."
        return f"{prefix}`{found[1]}` is not a known key. {fix}"
    if found := re.fullmatch(r"Object missing required field `(.*)`", problem):
        return f"{prefix}the key `{found[1]}` is missing. Add it."
    if found := re.fullmatch(r"Invalid enum value (.*)", problem):
        choices = ", ".join(map(repr, _type_at(kind, where).values))
        return f"{prefix}{found[1]} is not allowed. Use one of {choices}."
    if problem == "Expected `array`, got `object`" and where in _keys(kind, ""):
        return f"[{where}] has single brackets. Write [[{where}]] above each one."
    if problem.startswith(("Expected", "Invalid")):
        problem = next((words for sign, words in _REWORDED if sign in problem), problem)
        worded = re.sub(r"`(\w+)(?: \| null)?`", lambda name: _WORDS.get(name[1], name[0]), problem)
        return f"{prefix}{worded[0].lower()}{worded[1:]}. Correct that value."
    return f"{prefix}{problem}."  # A record's own check raised this, and it names the key and the fix.


def _place(where: str, table: dict[str, Any], first_number: int) -> str:
    """Put a path into words: `item[1].marks` becomes "item number 2 (area), key `marks`"."""
    places: list[str] = []
    for key, index in re.findall(r"(\w+)(?:\[(\d+)\])?", where):
        entry = table[key][int(index)] if index and not places else None
        label = entry.get("id") or entry.get("name") or entry.get("within") if isinstance(entry, dict) else ""
        named = f" ({label})" if label else ""
        places.append(f"key `{key}`" if entry is None else f"{key} number {int(index) + first_number}{named}")
    return ", ".join(places)


def _keys(kind: type, where: str) -> list[str]:
    return [field.encode_name for field in _type_at(kind, where).fields]


def _type_at(kind: type, where: str) -> Any:
    """Give the declared type at a path such as `item[2].kind`."""
    info: Any = msgspec.inspect.type_info(kind)
    for step in re.findall(r"\[[^]]*\]|[^.[]+", where):
        if step.startswith("["):
            info = getattr(info, "item_type", None) or info.value_type
        else:
            info = next(field.type for field in info.fields if field.encode_name == step)
        info = getattr(info, "types", [info])[0]
    return info
