"""The settings in `nbgrader_config.py` that bear on what students get. The file is read, and never run."""

import ast
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from autograder.course.stubs import parse_source
from autograder.errors import UserError

_FILE = "nbgrader_config.py"
# Each of these settings gives the course's own word for one of our markers.
_DELIMITERS = {
    "begin_solution_delimeter": "BEGIN SOLUTION",
    "end_solution_delimeter": "END SOLUTION",
    "begin_test_delimeter": "BEGIN HIDDEN TESTS",
    "end_test_delimeter": "END HIDDEN TESTS",
    "begin_mark_scheme_delimeter": "BEGIN MARK SCHEME",
    "end_mark_scheme_delimeter": "END MARK SCHEME",
}
_TEXTS = {*_DELIMITERS, "source_directory", "header", "footer"}
_LISTS = {"ignore", "include"}
_SECTIONS = {
    "CourseDirectory",
    "IncludeHeaderFooter",
    "ClearSolutions",
    "ClearHiddenTests",
    "ClearMarkScheme",
}


@dataclass(frozen=True)
class NbgraderConfig:
    root: Path
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def source(self) -> Path:
        """The folder that has a subfolder for each assignment."""
        return self.root / str(self.settings.get("source_directory", "source"))

    @property
    def ignored(self) -> list[str]:
        return list(self.settings.get("ignore", ["*.pyc", "feedback"]))

    @property
    def included(self) -> list[str]:
        return list(self.settings.get("include", ["*"]))

    @property
    def markers(self) -> dict[str, str]:
        return {self.settings[key]: marker for key, marker in _DELIMITERS.items() if self.settings.get(key)}

    def notebook_for(self, key: str) -> Path | None:
        """Give the "header" or the "footer", which nbgrader adds to every notebook."""
        return self.root / self.settings[key] if self.settings.get(key) else None


def config_around(folder: Path) -> NbgraderConfig:
    """Read the settings of the course that this folder is, or is in."""
    for root in (folder, *folder.parents[:3]):
        if (root / _FILE).is_file():
            return NbgraderConfig(root, _settings_in(root / _FILE))
    return NbgraderConfig(folder)


def _settings_in(path: Path) -> dict[str, Any]:
    tree = parse_source(path)
    values = {
        target: node.value for node in tree.body if isinstance(node, ast.Assign) for target in node.targets
    }
    settings = {}
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(value=ast.Attribute(attr=section), attr=key):
                if section in _SECTIONS and key in _TEXTS | _LISTS | {"update", "merge", "setdefault"}:
                    settings[key] = _plain_value(values.get(node), list if key in _LISTS else str)
                    # To guess at such a setting could hand out what the course keeps back.
                    if settings[key] is None:
                        raise UserError(
                            f"{path}, line {node.lineno}: {section}.{key} is worked out as the file runs, "
                            "and the file is only read. Write its value out in full."
                        )
    return settings


def _plain_value(node: ast.expr | None, kind: type) -> Any:
    try:
        value = ast.literal_eval(node) if node else None
    except ValueError:
        return None
    return value if isinstance(value, kind) else None
