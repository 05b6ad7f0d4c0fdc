"""An answer that staff typed into a stub of their own. It may be any answer, so only the tests can tell."""

from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial

from autograder.authoring.verifier import Verifier
from autograder.course.layout import Course
from autograder.course.part import Part
from autograder.errors import UserError
from autograder.grading.pool import Pool, timeout_for
from autograder.grading.worker import WorkerDied
from autograder.source.file import parse
from autograder.source.written import is_only_outline


def answers_in_stubs(course: Course, part: Part) -> Iterator[str]:
    """Report the items on which a hand-written stub earns full marks.

    A stub made from markers is compared with them instead, which is quicker and surer.
    """
    stubs = [part.public / file for file in part.modules.values()]
    written = [stub for stub in stubs if stub.is_file() and stub not in part.generated_stubs]
    if not (part.items_of("code") and any(_has_code(part.given(stub)) for stub in written)):
        return
    # A handout may go out before its hidden tests work. `verify` says what is wrong with them.
    pool = Pool(partial(Verifier, course, part.name), 1, timeout_for([part]))
    with closing(pool), suppress(UserError, WorkerDied):
        for item in pool.call(Verifier.run, _answered):
            yield (
                f"{written[0].parent.relative_to(course.root).as_posix()} holds a stub that earns full marks "
                f"on {item}. Take that answer out. If students are meant to have it, put markers in the "
                "reference, and let `autograder stubs` write the stub."
            )


def _has_code(source: str) -> bool:
    """Say whether the source has code beyond its signatures, imports and placeholders."""
    return not all(map(is_only_outline, parse(source).body))


def _answered(verifier: Verifier) -> list[str]:
    results = verifier.mark_code(verifier.part.stub_pieces())
    return [result.id for result in results if result.max and result.score == result.max]
