"""Running a file's top level as a trial, to set aside statements that loop, crash or wait for input."""

import math
from dataclasses import replace

from autograder.bridge.messages import TopLevelEvent
from autograder.sandbox.limits import Doubt, Limits, Stopped, without_addresses
from autograder.sandbox.processes import Sandbox
from autograder.sandbox.program import Program, Where
from autograder.sandbox.session import Session, start_session
from autograder.source.file import Note

# Each stop can take a whole time limit. After `_PATIENCE` stops, a statement that has not been tried gets a
# tenth of its time. After `_LAST_STOP` stops, it is dropped unless it is an import or a definition.
_PATIENCE, _LAST_STOP = 3, 20
_MAX_NOTES = 10
_ADVICE = 'Put code that runs the program under `if __name__ == "__main__":`.'
_GUARDED = (
    'Functions and imports under `if __name__ == "__main__":` do not exist when the file is imported. '
    "These were read all the same. Move them out of that block."
)
_CUT_SHORT = {"input": "asks for input", "exit": "exits"}
_EVENTS = {
    "printed": f"This line prints as soon as the file is imported. Its output was ignored. {_ADVICE}",
    "input": f"This line asks for input as soon as the file is imported, so it was cut short. {_ADVICE}",
    "exit": f"This line exits as soon as the file is imported, so it was cut short. {_ADVICE}",
    "raised": "This line raised {} when the file was imported. The rest of the file was still read.",
}
# A notebook's cell is meant to be run and to print, so these give no advice against that.
_IN_CELLS = {
    "input": "This line asks for input, which nobody is there to type, so it was cut short.",
    "exit": "This line exits, so it was cut short.",
    "raised": "This line raised {}. The rest of the notebook was still run.",
}


def try_top_level(
    sandbox: Sandbox, program: Program, limits: Limits, seed: int, mix_in: bool = True
) -> tuple[Session, list[Note]]:
    """Give a session whose program lacks the statements that stop a child, and notes for the student."""
    trial = Trial(sandbox, program, limits, seed, mix_in)
    return trial.up_to(math.inf), trial.notes


class Trial:
    """A trial run of the top level. It can go in stages, with tests between, so that cells run only once."""

    def __init__(self, sandbox: Sandbox, program: Program, limits: Limits, seed: int, mix_in: bool) -> None:
        self._sandbox, self._limits, self._seed, self._mix_in = sandbox, limits, seed, mix_in
        # The program loses each statement that is set aside.
        self.program = replace(program, unfinished=dict(program.unfinished))
        self._stops = 0
        self._notes = [Note(text=_GUARDED, file=file, line=line) for file, line in program.guarded]
        # Each statement was given this much time when it was first reached.
        self._seconds: dict[Where, float] = {}
        self._last: Where | None = None
        self._session: Session | None = None
        # These test cells had to be set aside, each for this reason.
        self.stopped_tests: dict[Where, Stopped] = {}

    @property
    def notes(self) -> list[Note]:
        return self._notes[:_MAX_NOTES]

    def up_to(self, line: float) -> Session:
        """Give a session that has tried at least what is above this line of the main module.

        Only a session that forks can stop at the line. Any other tries the whole program.
        """
        limits = replace(self._limits, cpu_seconds=self.program.load_seconds)
        while True:
            session, self._last = self._session, None
            if session and not session.forks:
                return session
            going_on = session and session.go_on(self.program.before(line))
            if not (session and going_on):
                session = start_session(self._sandbox, self.program, limits, self._mix_in)
                line = line if session.forks else math.inf
            session.program, self._session = self.program.before(line), None
            session.renew(limits)
            try:
                self._read(session.try_out(self._seed, self._reach))
            except Stopped as stop:
                self._keep_doubts(session)
                if self._set_aside(stop) or going_on:
                    continue
                session.close()  # Each test will then report what goes wrong.
            session.program, self._session = self.program.before(line), session
            return session

    def _reach(self, where: Where) -> float:
        self._last = where
        seconds = self.program.load_seconds
        if where in self.program.test_cells:
            return self.program.test_cells[where]
        return self._seconds.setdefault(where, seconds / (1 if self._stops < _PATIENCE else 10))

    def _keep_doubts(self, session: Session) -> None:
        """Keep the doubts of a stopped statement, which may have been retrying what the sandbox refused."""
        if self._last is not None and self._last in self.program.nodes:
            for doubt in list(session.conversation.doubts)[:10]:
                self._doubt(self._last, f"did not run in full. {doubt.text}", doubt.file)

    def _set_aside(self, stop: Stopped) -> bool:
        """Drop the statement that was running when the child stopped. Return False if none is to blame."""
        where, self._last = self._last, None
        if where is None or where not in self.program.nodes or self._stops > 2 * _LAST_STOP:
            return False
        if where in self.program.test_cells:  # The item of that cell says what went wrong.
            self.stopped_tests[where], self.program = stop, self.program.without({where})
            return True
        self._stops += 1
        phrase = Stopped(stop.reason, replace(self._limits, cpu_seconds=self._seconds[where])).phrase
        why = f"It runs when the file is imported, and was set aside. {_ADVICE}"
        self._note(where, f"This line {phrase}. {'It was set aside.' if self._in_a_cell(where) else why}")
        untried = {
            (module, number)
            for module, statements in self.program.statements.items()
            for number, kind, *_ in statements
            if self._stops >= _LAST_STOP and kind == "action" and (module, number) not in self._seconds
        }
        self._doubt(where, f"was set aside, because it {phrase.partition(':')[0]}.")
        for skipped in untried:
            self._doubt(skipped, "was set aside untried, after many others had to be.")
        self.program = self.program.without({where, *untried})
        return True

    def _read(self, events: tuple[TopLevelEvent, ...]) -> None:
        """Note what the child saw."""
        for event in events:
            if (where := (event.module, event.number)) not in self.program.nodes:
                continue
            wording = _IN_CELLS if self._in_a_cell(where) else _EVENTS
            # A placeholder that the student has left in is reported by its own item.
            if event.what in wording and not event.error.startswith("NotImplementedError"):
                self._note(where, wording[event.what].format(without_addresses(event.error[:200])))
            if event.what in _CUT_SHORT:
                self._doubt(where, f"was cut short, because it {_CUT_SHORT[event.what]}.")
            for why, file in event.doubts[:10]:
                self._doubt(where, f"did not run in full. {without_addresses(why[:500])}", file)

    def _in_a_cell(self, where: Where) -> bool:
        return self.program.sources[where[0]].ipython

    def _doubt(self, where: Where, text: str, about: str = "") -> None:
        file, line = self.program.sources[where[0]].file, self.program.nodes[where].lineno
        doubt = Doubt(f"Line {line} of {file}, which this item needs, {text}", about)
        self.program.unfinished[where] = [*dict.fromkeys([*self.program.unfinished.get(where, ()), doubt])]

    def _note(self, where: Where, text: str) -> None:
        file, line = self.program.sources[where[0]].file, self.program.nodes[where].lineno
        note = Note(text=text, file=file, line=line)
        if len(self._notes) < _MAX_NOTES and note not in self._notes:
            self._notes.append(note)
