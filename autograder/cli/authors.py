"""The commands that a course's authors use."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from autograder.cli.options import CourseFolder
from autograder.reports.text import count, printable

if TYPE_CHECKING:
    from autograder.commands.verify import Audit

app = typer.Typer()

AnyName = Annotated[str | None, typer.Argument(metavar="[NAME]", help="An assignment or part. Default: all.")]


@app.command()
def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The module that students will write.")],
    course: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="The course to make or add to. Default: the one that this folder is in, else here.",
        ),
    ] = None,
) -> None:
    """Start a course, or add a part to one.

    The part is a small working exercise, for you to rewrite. Nothing is overwritten.
    """
    from autograder.commands.new import new

    settings, *files = new(name, course)
    root = settings.parents[1]
    lines = [
        f"Added {name} to {settings}, with these files:",
        *(f"  {file.relative_to(root)}" for file in files),
    ]
    lines.append(f"Edit them. Then, in {root}, run `autograder stubs` and `autograder verify`.")
    print(printable("\n".join(lines)))


@app.command()
def stubs(name: AnyName = None, course: CourseFolder = None) -> None:
    """Write the stubs again from the markers in the solutions."""
    from autograder.commands.stubs import stubs

    changed = stubs(name, course).items()
    lines = [
        f"Wrote {path}" + (f"\n  The one before is kept as {old}" if old else "") for path, old in changed
    ]
    print(printable("\n".join(lines)) or "The stubs are up to date.")


@app.command()
def verify(
    name: AnyName = None,
    mutate: Annotated[
        bool, typer.Option("--mutate", help="Also try the tests on many small changes of the reference.")
    ] = False,
    jobs: Annotated[int | None, typer.Option(min=1, metavar="N", help="Default: one for each core.")] = None,
    course: CourseFolder = None,
) -> None:
    """Audit a course's rubrics, stubs and tests.

    Exits with 1 if anything needs fixing.
    """
    from autograder.commands.verify import verify

    audits = verify(name, course, mutate=mutate, jobs=jobs, progress=True)
    print(printable("\n".join(line for audit in audits for line in _lines(audit))))
    raise typer.Exit(any(audit.findings for audit in audits))


def _lines(audit: "Audit") -> list[str]:
    verdict = f"{count(len(audit.findings), 'thing')} to fix" if audit.findings else "verified"
    tried = f" ({count(audit.solutions, 'correct solution')}, {count(audit.faults, 'seeded fault')})"
    lines = [f"{audit.part}: {verdict}{tried if audit.solutions else ', before the other checks can run'}"]
    if audit.mutants:
        killed = audit.mutants - len(audit.survivors)
        lines.append(
            f"  Killed {killed} of {count(audit.mutants, 'mutant')} ({killed * 1000 // audit.mutants / 10}%)."
        )
    for each in audit.survivors:
        lines += [f"  line {each.line}: {each.old}", f"    survives as: {each.new}"]
        lines.append(f"    allowed: {each.reason}" if each.reason else "    not recorded")
    for finding in audit.findings:
        first, _, evidence = finding.partition("\n")
        lines += ["", f"  {first}", *textwrap.indent(evidence, "      ").splitlines()]
    return [*lines, ""] if audit.findings else lines
