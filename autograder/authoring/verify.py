"""`verify`: the audit of a course's own tests, part by part."""

import os
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from autograder.authoring.file_checks import check_files
from autograder.authoring.mutants import mutants
from autograder.authoring.survivors import Survivor, judge, load_allowed, survives
from autograder.authoring.trials import check_tests, trials
from autograder.authoring.verify_pool import Benches
from autograder.course.layout import Part, load_course
from autograder.course.stubs import parse_source
from autograder.errors import UserError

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
                with closing(Benches(loaded, part.name, jobs)) as benches:
                    _run_trials(part, audit, benches, progress)
                    if mutate and not audit.findings:
                        _run_mutants(part, audit, benches, progress)
        except UserError as error:
            audit.findings.append(str(error))
        audit.findings = [text.replace(f"{loaded.root}{os.sep}", "") for text in audit.findings]
    return audits


def _run_trials(part: Part, audit: Audit, benches: Benches, progress: bool) -> None:
    (audit.findings,) = benches.run([check_tests])
    if not audit.findings:
        groups = trials(part)
        work = [trial for group in groups.values() for trial in group]
        for findings in _tracked(benches.run(work), len(work), f"Verifying {part.name}", progress):
            audit.findings += findings
        audit.solutions, audit.faults = len(part.correct_solutions), len(groups["faults"])


def _run_mutants(part: Part, audit: Audit, benches: Benches, progress: bool) -> None:
    made = mutants(parse_source(part.reference), parse_source(part.stub))
    results = benches.run([partial(survives, mutant) for mutant in made])
    lives = _tracked(results, len(made), f"Mutating {part.name}", progress)
    alive = [mutant for mutant, lived in zip(made, lives, strict=True) if lived]
    audit.mutants = len(made)
    audit.survivors, audit.findings = judge(part, load_allowed(part), len(made), alive)


def _tracked(results: Iterable[T], total: int, label: str, progress: bool) -> list[T]:
    screen = Console(stderr=True)
    shown = progress and screen.is_terminal
    return list(track(results, label, total, console=screen, transient=True) if shown else results)
