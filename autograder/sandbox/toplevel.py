"""Finding, once, the top-level statements that would spoil every test, and setting them aside."""

from collections.abc import Callable
from dataclasses import replace

from autograder.intake.records import Note
from autograder.sandbox.processes import Sandbox
from autograder.sandbox.program import Program
from autograder.sandbox.session import Session
from autograder.sandbox.stops import Limits, Stopped

# Each stop can take a whole time limit, so after this many only definitions and assignments are kept.
_PATIENCE = 3
_ADVICE = 'Put code that runs the program under `if __name__ == "__main__":`.'
_EVENTS = {
    "printed": f"This line prints as soon as the file is imported. Its output was ignored. {_ADVICE}",
    "input": f"This line asks for input as soon as the file is imported, so it was cut short. {_ADVICE}",
    "exit": f"This line exits as soon as the file is imported, so it was cut short. {_ADVICE}",
    "raised": "This line raised {} when the file was imported. The rest of the file was still read.",
}


def settle(
    sandbox: Sandbox,
    program: Program,
    limits: Limits,
    seed: int,
    then: Callable[[Session], None] = Session.close,
) -> tuple[Program, list[Note]]:
    """The program without what loops, crashes or only plays, and a note on each such statement.

    `then` gets the session in which it loaded.
    """
    notes: list[Note] = []
    while True:
        reached: list[tuple[str, int]] = []
        session = Session(sandbox, program, replace(limits, cpu_seconds=program.load_seconds))
        session.on_progress = lambda module, line: reached.append((module, line))  # noqa: B023
        try:
            session.load(seed, seed)
        except Stopped as stop:
            smaller = program.without(set(reached[-1:]) | _impatient(program, len(notes) + 1))
            if smaller.statements == program.statements or len(notes) > 3 * _PATIENCE:
                return program, notes  # Each test will now say what happens.
            text = f"This line {stop.phrase}. It runs when the file is imported, and was set aside. {_ADVICE}"
            notes.append(_note(program, *reached[-1], text))
            program = smaller
        else:
            session.on_progress = None
            then(session)
            return _read_events(program, session.load_events, notes)


def _impatient(program: Program, stops: int) -> set[tuple[str, int]]:
    places = [(name, line, kind) for name, each in program.statements.items() for line, kind, _ in each]
    return {(name, line) for name, line, kind in places if stops >= _PATIENCE and kind in ("call", "action")}


def _read_events(
    program: Program, events: tuple[object, ...], notes: list[Note]
) -> tuple[Program, list[Note]]:
    """A statement that left the module as it was need not run again before every test."""
    idle = set()
    for event in events:
        match event:
            case (str(module), int(line), str(what), str(text), changed_nothing) if what in _EVENTS:
                if len(notes) < 10:
                    notes.append(_note(program, module, line, _EVENTS[what].format(text[:200])))
                if changed_nothing:
                    idle.add((module, line))
    return program.without(idle), notes


def _note(program: Program, module: str, line: int, text: str) -> Note:
    place = program.place((program.sources.get(module, program.sources[program.main]).file, line))
    return Note(text=text, file=place.file, line=place.line)
