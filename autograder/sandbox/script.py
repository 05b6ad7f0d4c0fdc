"""The `script` fixture: the student's file, run as a program."""

import shlex
from dataclasses import dataclass, replace
from subprocess import CompletedProcess
from typing import TYPE_CHECKING

from autograder.python.outline import outline
from autograder.python.source import Source, find_problem, parse
from autograder.sandbox.cells import mark_cells
from autograder.sandbox.child import ipython
from autograder.sandbox.child.loader import Statement
from autograder.sandbox.child.script import command_line
from autograder.sandbox.instrument import instrument
from autograder.sandbox.limits import Place, Stopped, Unsupported
from autograder.sandbox.program import Program
from autograder.sandbox.statements import call_of, compile_statements, deep_recursion

if TYPE_CHECKING:
    from autograder.sandbox.session import Session


@dataclass
class ScriptRun:
    """For feedback. One that was stopped has only its command and input."""

    command: str
    typed: str
    done: "CompletedProcess[str] | None" = None
    screen: str = ""
    # The student's line, if an exception ended it.
    raised_at: Place | None = None


def runnable(program: Program) -> Program:
    return replace(
        program, script={name: _as_written(each, program) for name, each in program.sources.items()}
    )


def _as_written(source: Source, program: Program) -> list[Statement]:
    """A syntax error in a function costs the runs that call it. Anywhere else, it costs every run."""
    code = source.code
    if _lacks_a_statement(source) and (problem := find_problem(source.python)):
        place = source.file, problem.line, None, source.text.split("\n")[problem.line - 1]
        code = "\n" * (problem.line - 1) + f"raise SyntaxError({problem.message!a}, {place!a})"
    with deep_recursion():
        tree = parse(code)
    others = [other.code for other in program.sources.values() if other is not source]
    instrument(tree, code, program.watched, others)
    if source.ipython:
        mark_cells(tree, source, plots=False)
        tree.body.insert(0, call_of(ipython.START, 1))
    return compile_statements(list(enumerate(tree.body)), source.file)


def _lacks_a_statement(source: Source) -> bool:
    written, run = source.python.split("\n"), source.code.split("\n")
    blocks = outline(source.python) if written != run else []
    spans = (slice(each.lines[0].start, each.lines[-1].stop) for each in blocks if not each.head.name)
    return any(written[span] != run[span] for span in spans) or (bool(blocks) and not source.code.strip())


def run_script(
    session: "Session", *arguments: object, input: str = "", module: str = ""
) -> "CompletedProcess[str]":
    """As `subprocess.run([python, file, *arguments], input=input, capture_output=True, text=True)`."""
    program, talk = session.program, session.talk
    name, argv = command_line(program.script, module or program.main, arguments)
    if name not in program.script:
        raise Unsupported(f"`script` cannot run {name}, which is not one of the part's modules.")
    if not isinstance(input, str):
        raise Unsupported("The `input` of `script` is text, such as '200\\n'.")
    start = ["-m", name.removesuffix(".__main__")] if "." in name else argv[:1]
    talk.steps.latest.clear()
    talk.run = run = ScriptRun(shlex.join(["python", *start, *argv[1:]]), input)
    # A program may use any of its functions.
    session.touched.update(program.definitions)
    talk.child.folder.hand_over()
    match talk.request("script", (name, tuple(argv), input)):
        case (str(stdout), str(stderr), int(code), str(screen), where):
            run.done, run.screen = CompletedProcess(argv, code, stdout, stderr), screen
            run.raised_at = program.place(where) if where else None
        case _:
            talk.stop(Stopped("garbled", session.limits))
    return run.done
