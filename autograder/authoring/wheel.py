"""A wheel of the engine alone, for a handout or Gradescope. The staff wheel would carry the solutions."""

import base64
import contextlib
import hashlib
import re
from collections.abc import Collection, Mapping
from importlib import metadata

from autograder.course.layout import ENGINE
from autograder.files import files_under, text_of, zipped
from autograder.source.imports import imported_libraries
from autograder.source.notebook import read_notebook

_NAME = "deckmark"
_WHEEL = b"Wheel-Version: 1.0\nGenerator: deckmark\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def engine_wheel(course_files: Mapping[str, bytes], only: Collection[str] | None = None) -> tuple[str, bytes]:
    """Give the wheel's name and bytes.

    It depends on the kit's libraries (or `only` those), and on what the course imports.
    """
    version = metadata.version(_NAME)
    head = ["Metadata-Version: 2.1", f"Name: {_NAME}", f"Version: {version}"]
    head.append(f"Requires-Python: {metadata.metadata(_NAME)['Requires-Python']}")
    head += [f"Requires-Dist: {requirement}" for requirement in _requirements(course_files, only)]
    info = f"{_NAME}-{version}.dist-info"
    files = _engine_files() | {
        f"{info}/METADATA": "\n".join([*head, ""]).encode(),
        f"{info}/WHEEL": _WHEEL,
        f"{info}/entry_points.txt": b"[console_scripts]\nautograder = autograder.cli:main\n",
    }
    record = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items()]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    return f"{_NAME}-{version}-py3-none-any.whl", zipped(files)


def _engine_files() -> dict[str, bytes]:
    """Give the engine's files, without the course that `new` starts from, which holds a solution."""
    names = {file.relative_to(ENGINE.parent).as_posix(): file for file in files_under(ENGINE)}
    return {name: file.read_bytes() for name, file in names.items() if "/template/" not in name}


def _requirements(course_files: Mapping[str, bytes], only: Collection[str] | None) -> list[str]:
    """Give the wheel's dependencies.

    A library of one of the kit's extras keeps its version bounds too, if the course imports it.
    """
    listed = {re.split(r"[^\w.-]", line)[0].lower(): line for line in metadata.requires(_NAME) or ()}
    bounds = {name: re.sub(r"; *extra ==.*", "", line) for name, line in listed.items()}
    own = [name for name in listed if bounds[name] == listed[name]]
    code = "\n".join(_code_in(name, data) for name, data in course_files.items())
    local = {step.removesuffix(".py") for name in course_files for step in name.split("/")}
    modules = imported_libraries(code) - local
    providers = metadata.packages_distributions()
    imported = {name.lower() for module in modules for name in providers.get(module, ())} - {_NAME}
    return sorted(bounds.get(name, name) for name in imported.union(own if only is None else only))


def _code_in(name: str, data: bytes) -> str:
    if name.endswith(".ipynb"):
        with contextlib.suppress(ValueError):
            return "\n".join(cell.source for cell in read_notebook(text_of(data)) if cell.kind == "code")
    return text_of(data) if name.endswith(".py") else ""


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
