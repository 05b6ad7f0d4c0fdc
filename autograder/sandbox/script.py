"""The `script` fixture: the student's file, run as a program."""

import shlex
from dataclasses import replace
from subprocess import CompletedProcess

from autograder.bridge.constants import START_IPYTHON
from autograder.bridge.messages import ScriptEnd, Statement
from autograder.bridge.routines import command_line
from autograder.sandbox.instrument import instrument
from autograder.sandbox.limits import Unsupported
from autograder.sandbox.program import Program
from autograder.sandbox.session import Session
from autograder.sandbox.statements import call_of, compile_statements, deep_recursion, mark_cells
from autograder.sandbox.steps import ScriptRun
from autograder.source.file import Source, find_problem, parse
from autograder.source.outline import outline


def runnable(program: Program) -> Program:
    return replace(
        program, script={name: _as_written(source, program) for name, source in program.sources.items()}
    )


def _as_written(source: Source, program: Program) -> list[Statement]:
    """Compile the file to run as a script.

    A syntax error in a function fails only the runs that call it. Anywhere else, it fails every run.
    """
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
        tree.body.insert(0, call_of(START_IPYTHON, 1))
    return compile_statements(list(enumerate(tree.body)), source.file)


def _lacks_a_statement(source: Source) -> bool:
    written, run = source.python.split("\n"), source.code.split("\n")
    blocks = outline(source.python) if written != run else []
    spans = (slice(block.lines[0].start, block.lines[-1].stop) for block in blocks if not block.head.name)
    return any(written[span] != run[span] for span in spans) or (bool(blocks) and not source.code.strip())


def run_script(
    session: Session, *arguments: object, input: str = "", module: str = ""
) -> "CompletedProcess[str]":
    """Act like `subprocess.run([python, file, *arguments], input=input, capture_output=True, text=True)`."""
    program, conversation = session.program, session.conversation
    name, argv = command_line(program.script, module or program.main, arguments)
    if name not in program.script:
        raise Unsupported(f"`script` cannot run {name}, which is not one of the part's modules.")
    if not isinstance(input, str):
        raise Unsupported("The `input` of `script` is text, such as '200\\n'.")
    start = ["-m", name.removesuffix(".__main__")] if "." in name else argv[:1]
    conversation.steps.latest.clear()
    conversation.run = run = ScriptRun(shlex.join(["python", *start, *argv[1:]]), input)
    # A program may use any of its functions.
    session.touched.update(program.definitions)
    conversation.child.folder.hand_over()
    ended = conversation.checked(conversation.request("script", (name, tuple(argv), input)), ScriptEnd)
    run.done, run.screen = CompletedProcess(argv, ended.exit_code, ended.stdout, ended.stderr), ended.screen
    run.raised_at = program.place(ended.raised_at) if ended.raised_at else None
    return run.done
