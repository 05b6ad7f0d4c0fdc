"""`verify`: the audit of a course's own tests, part by part."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from autograder.commands.verify_pool import Benches
from autograder.course.layout import Part, load_course
from autograder.course.stubs import parse_source
from autograder.errors import UserError
from autograder.marking.audit.bench import Bench
from autograder.marking.audit.files import check_files
from autograder.marking.audit.mutants import mutants
from autograder.marking.audit.survivors import Survivor, judge, load_allowed, survives
from autograder.marking.audit.trials import check_tests, trials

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
    course: Path | str | None = None,
    *,
    mutate: bool = False,
    jobs: int | None = None,
    progress: bool = False,
) -> list[Audit]:
    """Audit an assignment or part, by default all. With `mutate`, a part that passes is mutated too."""
    loaded = load_course(course)
    audits = [Audit(part) for part in (loaded.assignment(name).parts if name else loaded.part_names)]
    with closing(Benches(loaded, jobs)) as benches:
        for audit in audits:
            try:
                auditor = _Auditor(loaded.part(audit.part), audit, benches, progress)
                auditor.check()
                if mutate and not audit.findings:
                    auditor.mutate()
            except UserError as error:
                audit.findings.append(str(error))
            audit.findings = [text.replace(f"{loaded.root}{os.sep}", "") for text in audit.findings]
    return audits


@dataclass(frozen=True)
class _Auditor:
    part: Part
    audit: Audit
    benches: Benches
    progress: bool

    def check(self) -> None:
        part, audit = self.part, self.audit
        load_allowed(part)
        audit.findings += check_files(part) or self._run("reference", [check_tests])[0]
        if not audit.findings:
            groups = trials(part)
            found = self._run("made-up work", [trial for group in groups.values() for trial in group])
            audit.findings += [finding for findings in found for finding in findings]
            audit.solutions, audit.faults = len(part.correct_solutions), len(groups["faults"])

    def mutate(self) -> None:
        part, audit = self.part, self.audit
        made = mutants(parse_source(part.reference), parse_source(part.stub))
        lives = self._run("mutants", [partial(survives, mutant) for mutant in made])
        alive = [mutant for mutant, lived in zip(made, lives, strict=True) if lived]
        audit.mutants = len(made)
        audit.survivors, audit.findings = judge(part, load_allowed(part), len(made), alive)

    def _run(self, what: str, work: Sequence[Callable[[Bench], T]]) -> list[T]:
        screen, results = Console(stderr=True), self.benches.run(self.part.name, work)
        if self.progress and screen.is_terminal:
            return list(
                track(results, f"{self.part.name}: {what}", len(work), console=screen, transient=True)
            )
        return list(results)
