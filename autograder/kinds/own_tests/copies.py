"""Finding the public tests that a student has pasted among their own.

Good public tests catch most of the seeded faults, so pasting them would earn most of the mark for testing.
"""

import ast
import re
from collections.abc import Iterable

from autograder.course.part import Part
from autograder.files import files_under, read_text
from autograder.source.definitions import functions_in
from autograder.source.file import Source, parse
from autograder.source.rescue import rescued_tree
from autograder.source.written import without_placeholders

# A short test can match by chance, and a student may well begin from one example.
_FEWEST_COPIES = 3

Words = tuple[str, ...]


class PublicTests:
    def __init__(self, part: Part) -> None:
        self._module = part.name
        files = [file for file in files_under(part.public_tests) if file.suffix == ".py"]
        self._bodies = {body for file in files for body in self._tests_in(rescued_tree(read_text(file)))}

    def copied_in(self, sources: Iterable[Source]) -> list[str]:
        """Give the names of the student's tests that are copies, or none if there are only a few."""
        copies = {
            body: name
            for source in sources
            for body, name in self._tests_in(parse(source.code)).items()
            if body in self._bodies
        }
        return list(copies.values()) if len(copies) >= _FEWEST_COPIES else []

    def _tests_in(self, tree: ast.Module) -> dict[Words, str]:
        """Map what each test does to its name. The messages are taken out of the tree's `assert`s."""
        for node in ast.walk(tree):
            if isinstance(node, ast.Assert):
                node.msg = None
        return {
            body: name
            for name, function in functions_in(tree).items()
            if function.name.startswith("test") and (body := self._words(function.body))
        }

    def _words(self, body: list[ast.stmt]) -> Words:
        # A public test gets the module as a fixture, and a student's imports it. So the module's name is left
        # out, with the dots and commas that would stand beside it.
        code = "\n".join(map(ast.unparse, without_placeholders(body)))
        return tuple(word for word in re.findall(r"\w+|[^\w\s.,]", code) if word != self._module)
