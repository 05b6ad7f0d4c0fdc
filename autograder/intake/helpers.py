"""The student's own modules that their main file or tests import."""

import sys
from collections.abc import Callable, Container, Iterable

from autograder.intake import names
from autograder.intake.candidates import Candidate
from autograder.source.file import Note
from autograder.source.imports import imported_modules
from autograder.source.spelling import is_installed

MAX_HELPERS = 50

_NEVER_THEIRS = {*sys.stdlib_module_names, "autograder", "pytest"}


class Helpers:
    """A search that follows imports. `found` may hold the main file, under a name that tests use."""

    def __init__(self, candidates: list[Candidate], main: str, taken: Container[str]) -> None:
        """`taken` are the modules that the part asks for or gives."""
        self.found: dict[str, Candidate] = {}
        self.notes: list[Note] = []
        self.shadowed: list[str] = []
        # The main notebook writes these modules, which replace any file of the same name.
        self.written: dict[str, Candidate] = {}
        self._main, self._taken = main, taken
        self._by_name: dict[str, list[Candidate]] = {}
        for candidate in candidates:
            self._by_name.setdefault(_module_path(candidate)[-1], []).append(candidate)

    def start_with(self, modules: dict[str, Candidate]) -> None:
        for name, file in modules.items():
            if name != self._main:
                self._keep(name, file)
        for name, file in modules.items():
            self.follow(file, name)

    def follow(self, importer: Candidate, name: str = "") -> None:
        if not (self._by_name or self.written):
            return
        package = name if names.stem(importer.path) == "__init__" else name.rpartition(".")[0]
        self.look_for(imported_modules(importer.rescued[0].code, package), importer)

    def look_for(self, modules: Iterable[str], importer: Candidate) -> None:
        for module in dict.fromkeys(modules):
            if module in self.found or module in self._taken or not (file := self._locate(module, importer)):
                continue
            if module.partition(".")[0] in _NEVER_THEIRS:
                if names.base(file.path) == f"{module}.py" and _folder(file) == _folder(importer):
                    text = (
                        f"{file.path} has the name of a library module, so the library's was used. Rename it."
                    )
                    self.notes.append(Note(text=text, file=file.path))
                    self.shadowed.append(module)
            else:
                self.add(module, file)

    def add(self, module: str, file: Candidate) -> None:
        if len(self.found) >= MAX_HELPERS or not file.within_limit:
            text = "Some imported files were not read, because the submission has too much source."
            self.notes.append(Note(text=text, review=True))
            return
        self._keep(module, file)
        self.follow(file, module)

    def _keep(self, module: str, file: Candidate) -> None:
        self.found[module] = file
        package = module
        while (package := package.rpartition(".")[0]) and package not in self.found and package != self._main:
            self.found[package] = Candidate(f"{package.replace('.', '/')}/__init__.py", [""])

    def _locate(self, module: str, importer: Candidate) -> Candidate | None:
        """Find the nearest file of that name.

        It may be anywhere: an LMS can flatten folders and rename files.
        """
        if module in self.written:
            return self.written[module]
        steps = [names.plain(step) for step in module.split(".")]
        files = [
            file for file in self._by_name.get(steps[-1], []) if _module_path(file)[-len(steps) :] == steps
        ]
        package, _, last = module.rpartition(".")
        is_library = bool(files) and is_installed(module.partition(".")[0])
        if is_library:
            # A notebook is often called after the library that it teaches, and so is a file made from it.
            files = [file for file in files if file is not importer and names.suffix(file.path) != "ipynb"]
        if is_library or (package and not last.islower()):
            # `from shapes import Shapes` does not mean shapes/shapes.py, nor `import pandas` Pandas.py.
            files = [file for file in files if _module_path(file, str)[-1].startswith(last)]

        def nearness(file: Candidate) -> tuple[int, bool, bool]:
            pairs = zip(_folder(file), _folder(importer), strict=False)
            shared = next((n for n, (a, b) in enumerate([*pairs, ("", "/")]) if a != b))
            return shared, not file.from_notebook, names.base(file.path) == f"{last}.py"

        return max(files, key=nearness, default=None)


def _folder(file: Candidate) -> list[str]:
    return file.path.split("/")[:-1]


def _module_path(file: Candidate, spell: Callable[[str], str] = names.plain) -> list[str]:
    steps = [spell(step) for step in file.path.split("/")]
    return steps[:-1] if names.stem(file.path) == "__init__" and len(steps) > 1 else steps
