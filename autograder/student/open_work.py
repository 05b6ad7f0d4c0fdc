"""`open_work`: a student's file running in the sandbox, for a lesson to call."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from autograder.course.layout import load_course
from autograder.course.limits import with_defaults
from autograder.errors import UserError
from autograder.intake.own_folder import own_submission
from autograder.intake.work import find_work
from autograder.marking.base import secrets_of
from autograder.marking.programs import program_of, widest_limits
from autograder.marking.replay.packing import pack
from autograder.marking.slips.mistakes import Mistakes
from autograder.python.source import Note
from autograder.sandbox import recording
from autograder.sandbox.console import Console
from autograder.sandbox.processes import Sandbox
from autograder.sandbox.session import Session
from autograder.sandbox.toplevel import try_top_level

# One run is a whole game, where an item's tests are a few calls.
CPU_SECONDS, OUTPUT_MB = 5, 10
_ORDER = recording.Order(first=600, most=200_000, halts=True)


@dataclass
class Recorded:
    # Set when the block ends, unless none of the student's lines ran in it.
    replay: str | None = None


@dataclass(frozen=True)
class OpenWork:
    """`module`, `console` and `inside` are as the fixtures of a test."""

    module: Any
    console: Console
    inside: Callable[[Any], Any]
    notes: tuple[Note, ...]
    # The file that was read, from the handout's root if it is in there.
    file: str
    _session: Session = field(repr=False)

    @contextlib.contextmanager
    def recording(self) -> Iterator[Recorded]:
        """Record the calls in the block for `replay_view`, even if one raises or is stopped."""
        recorded, talk = Recorded(), self._session.talk
        talk.to_record, talk.last_recording = (0, _ORDER), []
        try:
            yield recorded
        finally:
            if found := recording.finish(talk):
                with contextlib.suppress(LookupError):  # It names a file or line that is not theirs.
                    recorded.replay = pack(found, self._session.program) or None


@contextlib.contextmanager
def open_work(
    part: str, path: Path | str | None = None, *, seed: int = 0, course: Path | str | None = None
) -> Iterator[OpenWork]:
    """Read the student's file afresh, and keep it running in the sandbox for the length of the block."""
    found = load_course(course)
    [chosen, *others] = found.parts(part)
    if others:
        raise UserError(f"{part} has several parts. Name one of them, such as {chosen.name}.")
    chosen = with_defaults(chosen)
    work = find_work(own_submission(found, part, None if path is None else Path(path)), chosen)
    if work.main is None:
        raise UserError(f"No {chosen.stub.name} was found. Give the path of your file.")
    limits = widest_limits(chosen)
    limits = replace(limits, cpu_seconds=max(limits.cpu_seconds, CPU_SECONDS), output_mb=OUTPUT_MB)
    with Sandbox(secrets_of(found)) as sandbox:
        session, notes = try_top_level(sandbox, program_of(chosen, work), limits, seed)
        if not session.running:
            session = Session(sandbox, session.program, limits)
        with contextlib.closing(session):
            session.renew(limits)
            module = session.load(seed, seed)
            told = Mistakes(chosen).notes(work, notes)
            yield OpenWork(module, session.console, session.inside, told, work.main.file, session)
