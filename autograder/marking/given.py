"""The files of a student's program, each beside the stub that it started from."""

from functools import lru_cache
from typing import NamedTuple

from autograder.course.part import Part
from autograder.intake.records import Work
from autograder.source.file import Source
from autograder.source.imports import imported_modules
from autograder.source.rescue import read_python


class Module(NamedTuple):
    # Where Python would look for it, whatever the student's file is called.
    path: str
    source: Source
    stub: Source


def modules_of(part: Part, work: Work) -> dict[str, Module]:
    """By name: the main file and the student's modules that it imports; not those that only tests use."""
    if not work.main:
        return {}
    homes = [name for name in part.modules if name in work.helpers]
    sources = {part.name: work.main} | {name: work.helpers[name] for name in homes}
    found, waiting = {}, list(sources)
    for name in waiting:
        source = sources[name]
        is_package = source.file.endswith("__init__.py")
        path = name.replace(".", "/") + ("/__init__.py" if is_package else ".py")
        stub = part.stub_source if name == part.name else part.given(part.public / path)
        found[name] = Module(path, source, _read(stub))
        for other in imported_modules(source.code, name if is_package else name.rpartition(".")[0]):
            if other not in sources and other in work.helpers and work.helpers[other].file != work.main.file:
                sources[other] = work.helpers[other]
                waiting.append(other)
    return found


@lru_cache(maxsize=64)
def _read(stub: str) -> Source:
    return read_python("", stub)[0]
