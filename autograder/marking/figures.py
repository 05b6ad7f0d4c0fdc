"""Pictures of the figures that student code has drawn. No trouble with one is the student's to pay for."""

import base64
import contextlib
import io
import warnings
from collections.abc import Iterator

from msgspec.structs import replace

from autograder.course.part import Part
from autograder.intake.records import Work
from autograder.marking.base import Conditions
from autograder.marking.programs import program_of, widest_limits
from autograder.marking.results import Exhibit
from autograder.sandbox.child.figures import MAX_FIGURES
from autograder.sandbox.limits import FROM_STUDENT_CODE
from autograder.sandbox.program import Program, mentions_plots
from autograder.sandbox.session import Session
from autograder.sandbox.toplevel import try_top_level

# CPU time for all the pictures of one call.
_SECONDS = 20
# Of a side. A larger picture is left out, and one that takes more bytes than these is shrunk.
_MAX_PIXELS, _MAX_BYTES = 3000, 200_000


def could_plot(program: Program) -> bool:
    return any(mentions_plots(source.code) for source in program.sources.values())


def drawn_by_top_level(part: Part, work: Work, conditions: Conditions) -> list[tuple[int | None, Exhibit]]:
    """What the notebook or file draws by itself. It is run afresh, unless they were kept. See `drawn`."""
    if not any(mentions_plots(each.code) for each in (work.main, *work.helpers.values()) if each):
        return []
    if conditions.drawn is None and work.main:
        program = program_of(part, work)
        session, _ = try_top_level(conditions.sandbox, program, widest_limits(part), conditions.seed)
        keep_top_level_figures(session, conditions)
    return conditions.drawn or []


def keep_top_level_figures(session: Session, conditions: Conditions) -> None:
    """From a session that has just tried the whole of it, and which ends."""
    with contextlib.closing(session):
        found = drawn(session) if session.running and could_plot(session.program) else []
    conditions.drawn = [(line, replace(each, title="As the grader's run drew it")) for line, each in found]


def has_drawn(session: Session) -> bool:
    """Whether the test that has just run drew anything."""
    with _after_the_test(session):
        return session.talk.request("has drawn", ()) is True
    return False


def drawn(
    session: Session, by_test: bool = False, most: int = MAX_FIGURES
) -> list[tuple[int | None, Exhibit]]:
    """The figures of the module that is loaded, oldest first, each with the line that `<shown>` gave it.

    Those that a test draws are among them only after `keep_drawings`. A figure that never finishes rendering
    stops the child, so load the module again before the next test.
    """
    found: list[tuple[int | None, Exhibit]] = []
    session.allow(_SECONDS)
    with _after_the_test(session):
        for line, png in _pictures(session, by_test, most):
            found.append((line, Exhibit(kind="image", content=base64.b64encode(png).decode())))
    session.allow(session.talk.seconds_left)
    return found


def keep_drawings(session: Session) -> None:
    """Between loading the module and running a test whose verdict is not used: keeping them takes memory."""
    session.talk.request("keep figures", ())
    session.allow(session.talk.seconds_left + _SECONDS)  # A figure is rendered before it is cleared.


@contextlib.contextmanager
def _after_the_test(session: Session) -> Iterator[None]:
    """Any answer from the child can change the test's containers once more."""
    with contextlib.suppress(*FROM_STUDENT_CODE):
        yield
    session.talk.wire.restore()


def _pictures(session: Session, by_test: bool, most: int) -> Iterator[tuple[int | None, bytes]]:
    for number, line in session.talk.request("figures", (by_test,))[:most]:
        with contextlib.suppress(Exception):  # One that cannot be rendered costs no other.
            png = _made_anew(session.talk.request("picture", (number,)))
            yield line if type(line) is int and 0 <= line < 2**31 else None, png


def _made_anew(png: bytes) -> bytes:
    """Only the pixels are the student's. Pillow comes with matplotlib."""
    from PIL import Image

    with warnings.catch_warnings(action="error"), Image.open(io.BytesIO(png), formats=["PNG"]) as opened:
        if max(opened.size) > _MAX_PIXELS:
            raise ValueError("the picture is too large")
        pixels = opened.convert("RGBA")
    image = Image.new("RGB", pixels.size, "white")
    image.paste(pixels, mask=pixels)
    while True:
        image.save(made := io.BytesIO(), "PNG")
        if made.tell() <= _MAX_BYTES:
            return made.getvalue()
        image.thumbnail((max(image.size) * 3 // 4,) * 2)
