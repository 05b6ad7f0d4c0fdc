"""A random seed that is set before each code cell when work is marked. Students are not given it."""

import json
from bisect import bisect_right
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from autograder.bridge.messages import Statement
from autograder.course.toml import Settings, as_record
from autograder.errors import UserError
from autograder.files import read_text
from autograder.notebook.messages import SET_SEED
from autograder.sandbox.program import Program
from autograder.sandbox.statements import call_of, compile_statement

# The reference's metadata holds a `Seeding` under this key, which the students' copy does not have.
METADATA_KEY = "deckmark"


class Seeding(Settings, frozen=True, kw_only=True):
    seed: Annotated[int, Meta(ge=0, lt=2**32)] | None = None
    # If this is given, the seed is put in this variable, and no generator is seeded.
    seed_variable: str = ""


def seeding_of(reference: Path) -> Seeding:
    stated = json.loads(read_text(reference)).get("metadata", {}).get(METADATA_KEY, {})
    if not isinstance(stated, dict):
        raise UserError(f'{reference}: write `{METADATA_KEY}` in its metadata as {{"seed": 42}}.')
    return as_record(stated, Seeding, reference)


def seeded(program: Program, seeding: Seeding) -> Program:
    if seeding.seed is None:
        return program
    statements, nodes = list(program.statements[program.main]), dict(program.nodes)
    first_number = max(statement.number for statement in statements) + 1
    for number, (start, _) in enumerate(program.sources[program.main].cells, first_number):
        # The call goes on the line above, so that a program which is cut off at a test cell still makes it.
        call = nodes[program.main, number] = call_of(SET_SEED, start - 1, seeding.seed, seeding.seed_variable)
        place = bisect_right(
            statements, start - 1, key=lambda other: nodes[program.main, other.number].lineno
        )
        statements.insert(place, Statement(number, "action", compile_statement(call, "<seeding>")))
    return replace(program, statements=program.statements | {program.main: statements}, nodes=nodes)
