"""Running a file's top level once as a trial, to set aside statements that loop, crash or wait for input."""

import ast
from collections.abc import Callable
from dataclasses import replace

from autograder.python.source import Note
from autograder.sandbox.limits import Limits, Stopped, without_addresses
from autograder.sandbox.processes import Sandbox
from autograder.sandbox.program import Program, Where
from autograder.sandbox.session import Session

# Each stop can take a whole time limit. After this many, a statement that has not been tried gets a tenth of
# its time; after the second number, it is dropped unless it is an import or a definition.
_PATIENCE, _LAST_STOP = 3, 20
# CPU seconds for a bare call, which is nearly always a demonstration.
_CALL_SECONDS = 2
_MAX_NOTES = 10
_ADVICE = 'Put code that runs the program under `if __name__ == "__main__":`.'
_GUARDED = (
    'Functions and imports under `if __name__ == "__main__":` do not exist when the file is imported. '
    "These were read all the same. Move them out of that block."
)
_EVENTS = {
    "printed": f"This line prints as soon as the file is imported. Its output was ignored. {_ADVICE}",
    "input": f"This line asks for input as soon as the file is imported, so it was cut short. {_ADVICE}",
    "exit": f"This line exits as soon as the file is imported, so it was cut short. {_ADVICE}",
    "raised": "This line raised {} when the file was imported. The rest of the file was still read.",
}


def try_top_level(
    sandbox: Sandbox,
    program: Program,
    limits: Limits,
    seed: int,
    then: Callable[[Session], None] = Session.close,
) -> tuple[Program, list[Note]]:
    """The program without its top-level loops, crashes and demonstrations, and a note on each.

    `then` gets the session in which it loaded.
    """
    probe = _Probe(program)
    while True:
        session = Session(sandbox, probe.program, replace(limits, cpu_seconds=program.load_seconds))
        session.on_progress = probe.reach
        try:
            session.load(seed, seed)
        except Stopped as stop:
            if probe.set_aside(stop, limits):
                continue
            break  # Each test will now say what happens.
        session.on_progress = None
        then(session)
        if probe.read(session.load_events):
            break
    return probe.program, probe.notes[:_MAX_NOTES]


class _Probe:
    def __init__(self, program: Program) -> None:
        self.program, self._stops = program, 0
        self.notes = [Note(text=_GUARDED, file=file, line=line) for file, line in program.guarded]
        # The time that each statement was given when it was first reached.
        self._seconds: dict[Where, float] = {}
        self._last: Where | None = None
        self._mended: set[Where] = set()

    def reach(self, where: Where) -> float:
        self._last, seconds = where, self.program.load_seconds
        if isinstance(self.program.nodes.get(where), ast.Expr):
            seconds = min(seconds, _CALL_SECONDS)
        return self._seconds.setdefault(where, seconds / (1 if self._stops < _PATIENCE else 10))

    def set_aside(self, stop: Stopped, limits: Limits) -> bool:
        """False if no statement is to blame."""
        where, self._last = self._last, None
        if where is None or where not in self.program.nodes or self._stops > 2 * _LAST_STOP:
            return False
        self._stops += 1
        phrase = Stopped(stop.reason, replace(limits, cpu_seconds=self._seconds[where])).phrase
        self._note(
            where, f"This line {phrase}. It runs when the file is imported, and was set aside. {_ADVICE}"
        )
        untried = {
            (module, number)
            for module, statements in self.program.statements.items()
            for number, kind, _ in statements
            if self._stops >= _LAST_STOP and kind == "action" and (module, number) not in self._seconds
        }
        self.program = self.program.changed(dict.fromkeys({where, *untried}))
        return True

    def read(self, events: tuple[object, ...]) -> bool:
        """Act on what the child saw. False if the program has to be tried again."""
        changes: dict[Where, bytes | None] = {}
        notes: dict[Where, str] = {}
        for event in events:
            match event:
                case (str(module), int(number), str(what), str(text), idle, bytes() | None as result) if (
                    where := (module, number)
                ) in self.program.nodes:
                    if what in _EVENTS:
                        notes[where] = _EVENTS[what].format(without_addresses(text[:200]))
                    if idle or (result and _only_computes(self.program.nodes[where])):
                        changes[where] = result
                    if what not in ("", "printed") and self._mend(where, notes.get(where, "")):
                        return False
        for where, text in notes.items():
            self._note(where, text)
        self.program = self.program.changed(changes)
        return True

    def _mend(self, where: Where, text: str) -> bool:
        """A bad line in the body of a class need not cost the class its methods."""
        node = self.program.nodes[where]
        if not isinstance(node, ast.ClassDef) or where in self._mended or len(self._mended) > _LAST_STOP:
            return False
        self._mended.add(where)
        self._note(where, text)
        self.program = self.program.with_forgiving_class(where, node)
        return True

    def _note(self, where: Where, text: str) -> None:
        file, line = self.program.sources[where[0]].file, self.program.nodes[where].lineno
        if (note := Note(text=text, file=file, line=line)) not in self.notes:
            self.notes.append(note)


def _only_computes(node: ast.stmt) -> bool:
    """Unlike `getcontext().prec = 50` or `basicConfig()`, whose work on a library no result holds."""
    stored = {type(each) for each in ast.walk(node) if isinstance(getattr(each, "ctx", None), ast.Store)}
    return stored == {ast.Name} or isinstance(node, ast.Assert)
