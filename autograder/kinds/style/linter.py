"""Running ruff with a course's settings, and keeping only the problems that are the student's own doing."""

import json
import keyword
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from autograder.errors import UserError
from autograder.files import read_text
from autograder.marking.programs import Module
from autograder.marking.results import Failure
from autograder.source.file import Source, changed_rows
from autograder.source.newer import VERSION

_OPTIONS = ("--no-cache", "--no-fix", "--no-fix-only", "--no-force-exclude", "--ignore-noqa", "--exit-zero")
_SECONDS = 60
# No module can have this folder's name.
_STUBS = "the-stubs"
# Each pattern below matches the start of a rule's code. These rules are about the file on disk, or about a
# `noqa`.
_NEVER = re.compile(r"EXE|INP|N999|E902|RUF10")
# Where lines were left out, these rules may be about the gap, or about a name that was in it.
_GAPS, _NAMES = re.compile(r"E30|W391|I001|D1"), re.compile(r"F401|F405|F82[12]|F841|ARG|B007|RUF059|TC0")
# In cells it is right to import late or again, to end with a value or a semicolon, and to have no layout.
_CELLS = re.compile(r"E402|F404|F811|I001|B01[58]|E703|E30|W292|W391|D100")
_IPYTHON = re.compile(r"Undefined name `(display|get_ipython|In|Out|_+\d*)`")
_ISORT = re.compile(r"^([^#\n]*+#.*\bisort):", re.MULTILINE)
_DEFINITION = re.compile(r"\s*(?:async +)?(?:def|class) +(\w+)")


class _Problem(NamedTuple):
    line: int
    rule: str
    message: str


class Linter:
    """A runner of ruff. Ruff sees only a folder made for it, so no settings but these can count."""

    def __init__(self, settings: Path) -> None:
        self._path = settings

    def try_settings(self) -> None:
        done = self._run({"empty.py": ""})[0]
        if done.returncode and self._settings is not None:
            cause = done.stderr.rpartition("Cause:")[2].strip()[:500]
            raise UserError(f"{self._path} has settings that ruff cannot use. Correct them:\n{cause}")

    def problems(self, modules: list[Module]) -> list[Failure]:
        files = {module.path: module.source.code for module in modules}
        files |= {f"{_STUBS}/{module.path}": module.stub.code for module in modules if module.stub.code}
        done, folder = self._run(files)
        if done.returncode:
            raise RuntimeError(f"ruff failed: {done.stderr[-500:]}")
        found = defaultdict(list)
        for report in json.loads(done.stdout):
            # Syntax errors have no such code.
            if re.fullmatch(r"[A-Z]+\d+", report["code"] or ""):
                path = Path(report["filename"]).resolve().relative_to(folder).as_posix()
                found[path].append(_Problem(report["location"]["row"], report["code"], report["message"]))
        return [
            failure
            for module in modules
            for failure in _fair(
                _new(sorted(found[module.path]), found[f"{_STUBS}/{module.path}"], module), module.source
            )
        ]

    @cached_property
    def _settings(self) -> str | None:
        if not self._path.is_file():
            return None
        try:
            settings = tomllib.loads(text := read_text(self._path))
        except tomllib.TOMLDecodeError as error:
            raise UserError(f"{self._path} is not valid TOML: {error}. Correct it.") from None
        if "extend" in settings:
            raise UserError(f"{self._path}: `extend` is not followed. Copy those settings into this file.")
        return text

    def _run(self, files: dict[str, str]) -> tuple[subprocess.CompletedProcess[str], Path]:
        command = [sys.executable, "-P", "-m", "ruff", "check", *_OPTIONS, "--output-format=json"]
        command.append("--isolated" if self._settings is None else "--config=ruff.toml")
        if "target-version" not in tomllib.loads(self._settings or ""):
            command.append(f"--target-version=py{VERSION.replace('.', '')}")
        # `--ignore-noqa` leaves isort's comments in force.
        texts = {path: _ISORT.sub(r"\1;", text) for path, text in files.items()}
        with tempfile.TemporaryDirectory(prefix="deckmark-") as name:
            folder = Path(name).resolve()
            for path, text in (texts | {"ruff.toml": self._settings or ""}).items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(text.encode())
            environment = {key: value for key, value in os.environ.items() if not key.startswith("RUFF_")}
            done = subprocess.run(
                [*command, *files],
                cwd=folder,
                env=environment,
                capture_output=True,
                encoding="utf-8",
                timeout=_SECONDS,
            )
        done.stderr = done.stderr.replace(f"{folder}{os.sep}", "")
        return done, folder


def _new(problems: list[_Problem], given: list[_Problem], module: Module) -> list[_Problem]:
    """Leave out the problems that the stub has too, on the same line of code or else in the same function."""
    for places in (_rows, _functions):
        student, stub = places(module.source.code), places(module.stub.code)
        unmatched = defaultdict(list)
        for problem in given:
            unmatched[problem.rule, problem.message, stub[problem.line]].append(problem)
        left = []
        for problem in problems:
            if same := unmatched.get((problem.rule, problem.message, student[problem.line])):
                same.pop()
            else:
                left.append(problem)
        problems = left
        given = [problem for same in unmatched.values() for problem in same]
    return problems


def _rows(code: str) -> dict[int, str]:
    """Map each line number to its text. Ruff may name a line past the end, which gives ""."""
    return defaultdict(str, enumerate(map(str.strip, code.split("\n")), 1))


def _functions(code: str) -> dict[int, str]:
    """Map each line number to the name of the last definition so far."""
    names, name = {}, ""
    for line, row in _rows(code).items():
        if found := _DEFINITION.match(row):
            name = found[1]
        names[line] = name
    return defaultdict(lambda: name, names)


def _fair(problems: list[_Problem], source: Source) -> Iterator[Failure]:
    """Turn problems into failures, leaving out those caused by how the file was read."""
    written, run = _rows(source.text), _rows(source.code)
    changed = changed_rows(source.text, source.code)
    gone = _words("\n".join(changed.values()))
    may_need_them = cache(lambda line: "*" in gone or not gone.isdisjoint(_words(run[line])))
    has_gaps = source.code.rstrip() != source.text.rstrip()
    for line, rule, message in problems:
        if _NEVER.match(rule) or (source.ipython and (_CELLS.match(rule) or _IPYTHON.match(message))):
            continue
        if has_gaps and (
            line in changed or _GAPS.match(rule) or (_NAMES.match(rule) and may_need_them(line))
        ):
            continue
        yield Failure(
            test="", message=f"{rule} {message}"[:300], file=source.file, line=line, code=written[line][:200]
        )


def _words(code: str) -> set[str]:
    return set(re.findall(r"\w+|(?<=import )\*", code)).difference(keyword.kwlist)
