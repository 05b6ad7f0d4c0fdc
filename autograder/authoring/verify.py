"""`verify`: the audit of a course's own tests, part by part."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from autograder.authoring.file_checks import check_files
from autograder.authoring.handout import public_files
from autograder.authoring.leaks import find_leaks
from autograder.authoring.mutants import mutants
from autograder.authoring.survivors import Survivor, judge, load_allowed, survives
from autograder.authoring.trials import check_tests, trials
from autograder.authoring.verifier import Verifier
from autograder.course.layout import load_course
from autograder.course.part import Part
from autograder.errors import UserError
from autograder.grading.pool import Pool, cores, timeout_for
from autograder.grading.worker import WorkerDied
from autograder.reports.progress import progress_bar
from autograder.source.file import parse

T = TypeVar("T")


@dataclass
class Audit:
    """Of one part. It passed if there are no findings."""

    part: str
    # Each names the place, what is wrong and the fix. Lines after the first give the evidence.
    findings: list[str] = field(default_factory=list)
    # How many were tried. All are 0 if findings stopped the audit before it came to them.
    solutions: int = 0
    faults: int = 0
    mutants: int = 0
    survivors: list[Survivor] = field(default_factory=list)


def verify(
    name: str | None = None,
    *,
    course: Path | str | None = None,
    mutate: bool = False,
    jobs: int | None = None,
    progress: bool = False,
) -> list[Audit]:
    """Audit an assignment or part, by default all. With `mutate`, a part that passes is mutated too."""
    loaded = load_course(course)
    audits = [Audit(part) for part in (loaded.assignment(name).parts if name else loaded.part_names)]
    for audit in audits:
        try:
            part = loaded.part(audit.part)
            load_allowed(part)  # A mistake there should not wait for the end of a long run.
            audit.findings = check_files(part)
            if not audit.findings:
                setup = partial(Verifier, loaded, part.name)
                with closing(Pool(setup, jobs or cores(), timeout_for([part]))) as pool:
                    _run_trials(part, audit, pool, progress)
                    if mutate and part.items_of("code") and not audit.findings:
                        _run_mutants(part, audit, pool, progress)
            if not audit.findings:
                audit.findings = find_leaks(loaded, public_files(loaded, [part]).files)
        except UserError as error:
            audit.findings.append(str(error))
        audit.findings = [text.replace(f"{loaded.root}{os.sep}", "") for text in audit.findings]
    return audits


def _run_trials(part: Part, audit: Audit, pool: Pool, progress: bool) -> None:
    (audit.findings,) = _run(pool, [check_tests], "", False)
    if not audit.findings:
        groups = trials(part)
        work = [trial for group in groups.values() for trial in group]
        for findings in _run(pool, work, f"Verifying {part.name}", progress):
            audit.findings += findings
        audit.solutions, audit.faults = len(part.correct_solutions), len(groups["faults"])


def _run_mutants(part: Part, audit: Audit, pool: Pool, progress: bool) -> None:
    reference, stubs = part.read_solution(part.reference), part.stub_pieces()
    trees = {
        piece: [parse(part.as_python(each)) for each in (text, stubs[piece])]
        for piece, text in reference.items()
    }
    made = [mutant for piece, (solved, stub) in trees.items() for mutant in mutants(solved, stub, piece)]
    lives = _run(pool, [partial(survives, mutant) for mutant in made], f"Mutating {part.name}", progress)
    alive = [mutant for mutant, lived in zip(made, lives, strict=True) if lived]
    audit.mutants = len(made)
    audit.survivors, audit.findings = judge(part, load_allowed(part), len(made), alive)


def _run(pool: Pool, work: Sequence[Callable[[Verifier], T]], label: str, progress: bool) -> list[T]:
    """Each trial's result, in the order of `work`."""
    results = {}
    with progress_bar(label, len(work), progress) as bar:
        for trial, result in pool.map(Verifier.run, work):
            if isinstance(result, WorkerDied):
                raise UserError(
                    f"The tests could not be run. {result.cause} Look for a test that ends or crashes Python."
                )
            results[trial] = result
            bar.advance()
    return [results[trial] for trial in work]
