"""Pictures of the figures that student code has drawn. Trouble with a picture never costs a mark."""

import base64
import contextlib
import io
import warnings
from collections.abc import Iterator

from msgspec.structs import replace

from autograder.course.part import Part
from autograder.intake.records import Work
from autograder.marking.attempts import Runner, RunOptions, functions_of, limits_of
from autograder.marking.exhibits import within_limits
from autograder.marking.outcomes import Attempt, Observer, Withheld
from autograder.marking.programs import program_of, widest_limits
from autograder.marking.results import Exhibit, ItemResult
from autograder.marking.seams import Conditions, Illustrator
from autograder.marking.verdicts import Reasoned
from autograder.pictures import MAX_FIGURES
from autograder.sandbox.checking import read_as
from autograder.sandbox.limits import FROM_STUDENT_CODE, SandboxError, Stopped
from autograder.sandbox.program import Program, mentions_plots
from autograder.sandbox.session import Session
from autograder.sandbox.toplevel import try_top_level

_MOST_FOR_AN_ITEM = 3
# All the pictures of one call share this much CPU time.
_SECONDS = 20
# A picture with a side of more pixels than this is left out, and one of more bytes than this is shrunk.
_MAX_PIXELS, _MAX_BYTES = 3000, 200_000


class Pictures(Illustrator, Observer):
    def __init__(self, conditions: Conditions) -> None:
        super().__init__(conditions)
        self.observer = self
        # This is what the top level of the current work draws, once that is known.
        self._top_level: list[tuple[int | None, Exhibit]] | None = None

    @property
    def _shows_cells(self) -> bool:
        """Whether feedback shows what an item's own cells draw. In `check` the student has seen that."""
        return self.conditions.detail == "example" and not self.conditions.public

    def begin_part(self) -> None:
        self._top_level = None

    def after_test(self, session: Session, withheld: Withheld) -> bool:
        """Note whether the test drew anything."""
        if withheld != "data" and _could_plot(session.program):
            with _after_the_test(session):
                return session.conversation.request("has drawn", ()) is True
        return False

    def after_top_level(self, session: Session) -> None:
        if self._shows_cells and self._top_level is None:
            self._keep_top_level(session)

    def top_level_exhibits(self, part: Part, work: Work) -> list[tuple[int | None, Exhibit]]:
        """Give the top level's figures. It is run again unless they have been kept."""
        if not any(mentions_plots(source.code) for source in (work.main, *work.helpers.values()) if source):
            return []
        if self._top_level is None and work.main:
            program, conditions = program_of(part, work), self.conditions
            self._keep_top_level(
                try_top_level(conditions.sandbox, program, widest_limits(part), conditions.seed)[0]
            )
        return self._top_level or []

    def _keep_top_level(self, session: Session) -> None:
        with contextlib.closing(session):
            found = drawn(session) if session.running and _could_plot(session.program) else []
        self._top_level = [
            (line, replace(picture, title="As the grader's run drew it")) for line, picture in found
        ]

    def illustrate(
        self, work: Work, results: list[ItemResult], runner: Runner, attempts: list[Attempt]
    ) -> list[ItemResult]:
        if self.conditions.detail != "example":
            return results
        results = [self._with_figures_of_tests(result, runner) for result in results]
        if self._shows_cells and any(result.cells for result in results):
            shown = self.top_level_exhibits(runner.tests.part, work)
            results = [_with_figures_of_cells(result, shown) for result in results]
        return results

    def _with_figures_of_tests(self, result: ItemResult, runner: Runner) -> ItemResult:
        """Add the figures that the item's tests drew.

        Those tests are run again, since keeping figures takes memory and must alter no verdict.
        """
        if not isinstance(result, Reasoned):
            return result
        attempt, item = result.marking.own, result.marking.item
        failed_first = sorted(attempt.counted, key=lambda outcome: bool(outcome.passed))
        cases = [outcome.case for outcome in failed_first if self in outcome.observed]
        if not cases:
            return result
        found: dict[str, Exhibit] = {}
        with contextlib.suppress(SandboxError, Stopped):
            runner.tests.refresh()
            for case in cases[:_MOST_FOR_AN_ITEM]:
                if room := _MOST_FOR_AN_ITEM - len(found):
                    session = runner.session_for(attempt.program, limits_of(item), functions_of(item))
                    options = RunOptions(explained=False, before_test=keep_drawings)
                    runner.run_case(case, session, item.cpu_seconds, options)
                    for _, picture in drawn(session, by_test=True, most=room):
                        found.setdefault(picture.content, replace(picture, title=case.description))
        runner.release_unless_it_forks()
        return replace(result, exhibits=tuple(found.values()))


def _with_figures_of_cells(result: ItemResult, shown: list[tuple[int | None, Exhibit]]) -> ItemResult:
    own = [
        picture
        for line, picture in shown
        if line and any(first <= line <= last for first, last in result.cells)
    ]
    return replace(result, exhibits=within_limits([*own, *result.exhibits])[0])


def _could_plot(program: Program) -> bool:
    return any(mentions_plots(source.code) for source in program.sources.values())


def drawn(
    session: Session, by_test: bool = False, most: int = MAX_FIGURES
) -> list[tuple[int | None, Exhibit]]:
    """Give the loaded module's figures, oldest first, each with the line that `<shown>` gave it.

    Those that a test draws are among them only after `keep_drawings`. A figure that never finishes rendering
    stops the child, so load the module again before the next test.
    """
    found: list[tuple[int | None, Exhibit]] = []
    session.allow(_SECONDS)
    with _after_the_test(session):
        for line, png in _pictures(session, by_test, most):
            found.append((line, Exhibit(kind="image", content=base64.b64encode(png).decode())))
    session.allow(session.conversation.seconds_left)
    return found


def keep_drawings(session: Session) -> None:
    """Make the child keep a test's figures. Call this between loading the module and running the test.

    Keeping them takes memory, so the verdict of that test must not be used.
    """
    session.conversation.request("keep figures", ())
    session.allow(session.conversation.seconds_left + _SECONDS)  # A figure is rendered before it is cleared.


@contextlib.contextmanager
def _after_the_test(session: Session) -> Iterator[None]:
    """Restore the test's containers after this block, since any answer from the child can change them."""
    with contextlib.suppress(*FROM_STUDENT_CODE):
        yield
    session.conversation.wire.restore()


def _pictures(session: Session, by_test: bool, most: int) -> Iterator[tuple[int | None, bytes]]:
    listed = read_as(session.conversation.request("figures", (by_test,)), tuple[tuple[int, int | None], ...])
    for number, line in listed[:most]:
        with contextlib.suppress(Exception):  # If one cannot be rendered, the others are still shown.
            png = _made_anew(session.conversation.request("picture", (number,)))
            yield line if line is not None and 0 <= line < 2**31 else None, png


def _made_anew(png: bytes) -> bytes:
    """Encode the picture again, so that only its pixels are the student's. matplotlib brings Pillow."""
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
