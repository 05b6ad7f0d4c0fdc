"""Reading a settings file into a typed record, with errors that name the file, the key and the fix."""

import difflib
import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from autograder.errors import UserError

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
}


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A table in a settings file. A misspelt key is an error, never a silent default."""


def read_toml(path: Path, kind: type[T]) -> T:
    table = _parse(path)
    version = table.pop("format", FORMAT)
    if version != FORMAT:
        raise UserError(
            f"{path}: format = {version!r} is not one that this Deckmark reads. Upgrade Deckmark."
        )
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        raise UserError(f"{path}: {_explain(str(error), kind)}") from None


def read_text(path: Path) -> str:
    """One of the course's own files, as any editor may have saved it."""
    try:
        data = path.read_bytes()
        encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        return re.sub(r"\r\n?", "\n", data.decode(encoding))
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None


def _parse(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}. Correct that line.") from None


def _explain(message: str, kind: type) -> str:
    problem, _, where = message.partition(" - at `$.")
    where = where.rstrip("`")
    place = re.sub(r"\[(\d+)\]", lambda index: f" number {int(index[1]) + 1}", where)
    place = place.replace("[...]", "").replace(".", ", key ")
    prefix = f"in {place}: " if place else ""
    if found := re.fullmatch(r"Object contains unknown field `(.*)`", problem):
        keys = [field.encode_name for field in _type_at(kind, where).fields]
        close = difflib.get_close_matches(found[1], keys, 1)
        fix = f"Did you mean `{close[0]}`?" if close else f"The keys are: {', '.join(keys)}."
        return f"{prefix}`{found[1]}` is not a known key. {fix}"
    if found := re.fullmatch(r"Object missing required field `(.*)`", problem):
        return f"{prefix}the key `{found[1]}` is missing. Add it."
    if found := re.fullmatch(r"Invalid enum value (.*)", problem):
        choices = ", ".join(map(repr, _type_at(kind, where).values))
        return f"{prefix}{found[1]} is not allowed. Use one of {choices}."
    worded = re.sub(r"`(\w+)(?: \| null)?`", lambda name: _WORDS.get(name[1], name[0]), problem)
    return f"{prefix}{worded[0].lower()}{worded[1:]}. Correct that value."


def _type_at(kind: type, where: str) -> Any:
    """The declared type at a path such as `item[2].kind`."""
    info: Any = msgspec.inspect.type_info(kind)
    for step in re.findall(r"\[[^]]*\]|[^.[]+", where):
        if step.startswith("["):
            info = getattr(info, "item_type", None) or info.value_type
        else:
            info = next(field.type for field in info.fields if field.encode_name == step)
        info = getattr(info, "types", [info])[0]
    return info
