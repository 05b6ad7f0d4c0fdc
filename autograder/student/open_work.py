"""`open_work`: a student's file running in the sandbox, for a lesson to call."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from autograder.course.layout import load_course
from autograder.errors import UserError
from autograder.features import installed, load
from autograder.intake.own_folder import own_submission
from autograder.intake.work import find_work
from autograder.marking.mistakes import Mistakes
from autograder.marking.programs import program_of, widest_limits
from autograder.marking.seams import secrets_of
from autograder.sandbox.console import Console
from autograder.sandbox.processes import Sandbox
from autograder.sandbox.session import Session, start_session
from autograder.sandbox.toplevel import try_top_level
from autograder.source.file import Note

# One run is a whole game, whereas an item's tests are a few calls.
CPU_SECONDS, OUTPUT_MB = 5, 10


@dataclass
class Recorded:
    # This is set when the block ends, unless none of the student's lines ran in it.
    replay: str | None = None


@dataclass(frozen=True)
class OpenWork:
    """The student's running file. `module`, `console` and `inside` work as the fixtures of a test do."""

    module: Any
    console: Console
    inside: Callable[[Any], Any]
    notes: tuple[Note, ...]
    # This file was read. Its path starts from the handout's root if it is in there.
    file: str
    _session: Session = field(repr=False)

    @contextlib.contextmanager
    def recording(self) -> Iterator[Recorded]:
        """Record the calls in the block for `replay_view`, even if one raises or is stopped."""
        recorded = Recorded()

        def keep(replay: str) -> None:
            recorded.replay = replay or None

        with contextlib.ExitStack() as recorders:
            for feature in installed():
                if feature.recorder:
                    recorders.enter_context(load(feature.recorder)(self._session, keep))
            yield recorded


@contextlib.contextmanager
def open_work(
    part: str, path: Path | str | None = None, *, seed: int = 0, course: Path | str | None = None
) -> Iterator[OpenWork]:
    """Read the student's file afresh, and keep it running in the sandbox for the length of the block."""
    found = load_course(course)
    [chosen, *others] = found.parts(part)
    if others:
        raise UserError(f"{part} has several parts. Name one of them, such as {chosen.name}.")
    chosen = chosen.with_default_limits()
    work = find_work(own_submission(found, part, None if path is None else Path(path)), chosen)
    if work.main is None:
        raise UserError(f"No {chosen.stub.name} was found. Give the path of your file.")
    limits = widest_limits(chosen)
    limits = replace(limits, cpu_seconds=max(limits.cpu_seconds, CPU_SECONDS), output_mb=OUTPUT_MB)
    with Sandbox(secrets_of(found)) as sandbox:
        session, notes = try_top_level(sandbox, program_of(chosen, work), limits, seed)
        if not session.running:
            session = start_session(sandbox, session.program, limits)
        with contextlib.closing(session):
            session.renew(limits)
            module = session.load(seed, seed)
            told = Mistakes(chosen).notes(work, notes)
            yield OpenWork(module, session.console, session.inside, told, work.main.file, session)
