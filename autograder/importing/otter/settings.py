"""The YAML of a master. A key that is not known is refused, since it might have changed a mark."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import yaml
from msgspec import Meta, Struct

from autograder.files import read_text
from autograder.importing.otter.blocks import NotUnderstood
from autograder.source.notebook import Cell

T = TypeVar("T")
Points = Annotated[float, Meta(ge=0, le=1_000_000)]

# These are about otter's own client, PDFs, logs and images, or about what its results page shows.
_NO_EFFECT = """
    channel_priority_strict check_all_cell environment export_cell ignore_modules init_cell
    overwrite_requirements python_version run_tests runs_on save_environment show_question_points
    solutions_pdf strip_solutions_from_all_cells suppress_no_tests_warning template_pdf
"""
_NO_EFFECT_IN_GENERATE = """
    assignment_id assignment_name autograder_dir course_id debug filtering force_public_test_summary lang
    log_level logo miniconda_path pagebreaks pdf pdf_via_html print_score print_summary show_all_public
    show_hidden show_stdout submit_blank_pdf_on_export_failure token use_submission_pdf warn_missing_pdf zips
"""


class Strict(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class SeedVariable(Strict, frozen=True, kw_only=True):
    variable: Annotated[str, Meta(pattern=r"^[^\W\d]\w*$")]
    autograder_value: int
    student_value: int | None = None


class Generate(Strict, frozen=True, kw_only=True):
    seed: int | None = None
    seed_variable: str = ""


class TestFormat(Strict, frozen=True, kw_only=True):
    ok_format: bool = True


class AssignmentConfig(Strict, frozen=True, kw_only=True):
    name: str = ""
    files: tuple[str, ...] = ()
    autograder_files: tuple[str, ...] = ()
    # Students make these themselves, so the master's are solutions.
    student_files: tuple[str, ...] = ()
    # This is a list of packages, or the path of a file that lists them.
    requirements: str | tuple[str, ...] = ()
    seed: SeedVariable | None = None
    generate: Generate = Generate()
    tests: TestFormat = TestFormat()


class PointsForEach(Strict, frozen=True, kw_only=True):
    points: Points = msgspec.field(default=1, name="each")


class QuestionConfig(Strict, frozen=True, kw_only=True):
    name: str | int | float
    points: Points | tuple[Points | None, ...] | PointsForEach | None = None
    manual: bool = False
    all_or_nothing: bool = False


class TestConfig(Strict, frozen=True, kw_only=True):
    points: Points | None = None
    hidden: bool | None = None
    success_message: str = ""
    failure_message: str = ""


def assignment_config(cells: list[Cell], folder: Path) -> AssignmentConfig:
    table: dict[str, Any] = {}
    for cell in cells:
        own = _table(cell.source, cell)
        if file := own.pop("config_file", None):
            table |= _table(read_text(folder / str(file)), cell)
        table |= own
    for key, unused in (("generate", _NO_EFFECT_IN_GENERATE.split()), ("tests", ["files", "url_prefix"])):
        # `generate: true` asks for nothing in particular.
        table[key] = _without(table[key], unused) if isinstance(table.get(key), dict) else {}
    return _record(table, AssignmentConfig, _NO_EFFECT.split(), cells[-1]) if cells else AssignmentConfig()


def question_config(cell: Cell) -> QuestionConfig:
    return _record(_table(cell.source, cell), QuestionConfig, ["check_cell", "export"], cell)


def config_of_test(text: str, cell: Cell) -> TestConfig:
    return _record(_table(text, cell), TestConfig, ["name"], cell)


def _table(text: str, cell: Cell) -> dict[str, Any]:
    try:
        table = yaml.safe_load(text) or {}
    except (yaml.YAMLError, ValueError) as error:  # A date that does not exist gives a ValueError.
        problem = getattr(error, "problem", "") or error
        raise NotUnderstood(cell, f"its settings are not valid YAML ({problem}). Correct them.") from None
    if not isinstance(table, dict):
        raise NotUnderstood(cell, "its settings are not of the form `key: value`. Correct them.")
    return table


def _without(table: dict[str, Any], unused: Collection[str]) -> dict[str, Any]:
    """Leave out the keys that have no effect here, and those that are given no value."""
    return {key: value for key, value in table.items() if key not in unused and value not in (None, [])}


def _record(table: dict[str, Any], kind: type[T], unused: Collection[str], cell: Cell) -> T:
    try:
        return msgspec.convert(_without(table, unused), kind)
    except msgspec.ValidationError as error:
        problem = str(error).replace("`$.", "`")
        if problem.startswith("Object contains unknown field"):
            key = problem.split("`")[1]
            raise NotUnderstood(cell, f"the setting `{key}` is not supported. Remove it.") from None
        problem = problem.replace("Object missing required field", "there is no")
        raise NotUnderstood(cell, f"its settings are wrong: {problem}. Correct them.") from None
