"""Every message between the grader and a child, with the type of each field.

On the pipe, a message is its length in four bytes and then JSON: a header, the containers and objects that
are new or changed, and one value. `wire.py` packs the last three. The header is a `Request` on the way to the
child, and a `Reply` on the way back. The other classes here travel as that value, each as a plain tuple.

The child believes what it is sent. The grader checks all that it receives against these types, in
`sandbox/conversation.py`, and ends a child that sends anything else.
"""

import builtins
import marshal
from types import CodeType
from typing import Any, Literal, NamedTuple

globals()["__builtins__"] = dict(vars(builtins))  # See values.py.


# A `Line` names a file of the student's and a line in it, if one is to blame.
Line = tuple[str, int] | None
# A doubt travels as its sentence, and the name of the file that it depends on or "". See
# `sandbox.limits.Doubt`.
SentDoubt = tuple[str, str]


# The grader sends the messages below.


class TestStart(NamedTuple):
    """The conditions of one test."""

    seed: int
    cpu_seconds: float
    forbidden: tuple[str, ...]
    output_bytes: int
    # These functions come along with the module, which saves the test a request for each.
    wanted: tuple[str, ...]
    # The child adds this to the memory that it started with. It is never positive.
    more_memory_mb: float


class Request(NamedTuple):
    """The header of a message to the child. Its value is the operation's arguments."""

    # The grader names one of `child.server.Server.operations`, or answers a callback with "return", "raise"
    # or "unwind".
    operation: str
    # The test no longer holds the containers with these numbers.
    forgotten: list[int]
    # If this is set, the child first loads a fresh module with that seed, and starts that test.
    load_first: tuple[int, TestStart] | None


class Statement(NamedTuple):
    """One compiled top-level statement."""

    number: int
    # A "def" runs nothing, a "setup" calls nothing, and an "action" may do anything.
    kind: Literal["def", "setup", "action"]
    code: CodeType
    # The child runs the fallback if the code raises.
    fallback: CodeType | None = None

    @property
    def codes(self) -> list[CodeType]:
        return [self.code, self.fallback] if self.fallback else [self.code]


class CompiledModule(NamedTuple):
    file: str
    statements: list[Statement]


class StandInCode(NamedTuple):
    """The reference's versions of some of one module's functions."""

    statements: list[CodeType]
    # These names are set on the student's module and classes.
    names: list[str]
    # If this is true, the student's `__init__` runs before its stand-in.
    keeps_init: bool


class Mend(NamedTuple):
    """A slip that the child puts right in the loaded module."""

    # An "alias" gives a member its right name too. A "return" gives back what a function prints.
    kind: Literal["alias", "return"]
    # The slip is in this function or `Class.member`.
    name: str
    # An alias has the student's spelling here. A return has "text" or "value".
    detail: str


class PackedProgram(NamedTuple):
    """All that a child needs in order to load a program. See `sandbox.program.Program` for the fields."""

    main: str
    aliases: list[str]
    modules: dict[str, CompiledModule]
    further: tuple[str, ...] = ()
    given: tuple[str, ...] = ()
    stand_ins: dict[str, StandInCode] = {}
    mends: tuple[Mend, ...] = ()
    load_seconds: float = 0
    output_bytes: int = 0
    watched: tuple[str, ...] = ()
    # A script runs these versions of the modules. A traceback quotes from the text of each file.
    script: dict[str, CompiledModule] = {}
    texts: dict[str, str] = {}


# Compiled code crosses through `marshal`, which is safe only in this direction, and takes only plain tuples.


def dump_code(value: Any) -> bytes:
    """Pack a `PackedProgram`, or any of its parts, for `load_code`."""
    return marshal.dumps(_tagged(value))


def load_code(packed: bytes) -> Any:
    return _untagged(marshal.loads(packed))


_WITH_CODE = {kind.__name__: kind for kind in (Statement, CompiledModule, StandInCode, Mend, PackedProgram)}


def _tagged(value: Any) -> Any:
    """Begin each tuple with the name of its class."""
    if isinstance(value, tuple):
        return type(value).__name__, *map(_tagged, value)
    if isinstance(value, dict):
        return {key: _tagged(inner) for key, inner in value.items()}
    return list(map(_tagged, value)) if isinstance(value, list) else value


def _untagged(value: Any) -> Any:
    if isinstance(value, tuple):
        fields = map(_untagged, value[1:])
        return tuple(fields) if value[0] == "tuple" else _WITH_CODE[value[0]](*fields)
    if isinstance(value, dict):
        return {key: _untagged(inner) for key, inner in value.items()}
    return list(map(_untagged, value)) if isinstance(value, list) else value


# A child sends the messages below.


# A reply's value is the result after a "return", a `Raised` after a "raise", and a `Stop` after a "stop".
# After a "call" it is a `Callback`, which the grader must answer.
ReplyKind = Literal["return", "raise", "stop", "call"]


class Reply(NamedTuple):
    """The header of a message from the child."""

    kind: ReplyKind
    # The pieces alternate: standard output first, then standard error, and so on.
    output: list[str]
    output_dropped: bool
    seconds_left: float
    doubts: list[SentDoubt]


class Raised(NamedTuple):
    error: Any
    line: Line
    # The outermost call of the student's code was at this line.
    outermost: Line = None


class Stop(NamedTuple):
    """The child's last message, when it ends itself."""

    # The reason must be a key of `sandbox.limits.REASONS`.
    reason: str
    line: Line
    # If the code used a forbidden name, that name goes here.
    detail: str
    # If a `child.server.Tracer` was running, it had gathered this much.
    trace: str
    # This is as in `Raised`.
    outermost: Line = None
    # The calls that were running are described here, as in `sightings.py`.
    sightings: str = ""


# The mishap is "" for a statement that only has doubts.
Mishap = Literal["", "printed", "input", "exit", "raised"]


class TopLevelEvent(NamedTuple):
    """How one top-level statement misbehaved in a trial."""

    module: str
    number: int
    what: Mishap
    error: str
    doubts: tuple[SentDoubt, ...]
    # An exception was raised on this line, which may be in a function that the statement called.
    line: Line = None


class Loaded(NamedTuple):
    """The answer to "load", "load more" and "begin"."""

    module: Any
    events: tuple[TopLevelEvent, ...]
    # There is one for each of `TestStart.wanted`, which is None unless it is a plain function.
    functions: tuple[Any, ...]


class Description(NamedTuple):
    """The answer to "describe"."""

    # Each name has its parameters, or None if it is missing, or False if they cannot be told.
    parameters: tuple[tuple[str, ...] | bool | None, ...]
    # The module has these functions, classes and members of classes, and no others.
    defined: tuple[str, ...]


class ScriptEnd(NamedTuple):
    """The answer to "script"."""

    stdout: str
    stderr: str
    exit_code: int
    # The screen holds all the output and what was typed, as a terminal would show them.
    screen: str
    raised_at: Line = None


# A child sends the callbacks below in the middle of a request. Each travels with its class's name first.


class AskInput(NamedTuple):
    prompt: str
    # If there is no answer, the code may be told that its input has ended. Otherwise it is stopped.
    may_end: bool
    line: Line


class ReachStatement(NamedTuple):
    """A trial has come to this top-level statement. The answer is its CPU time."""

    module: str
    number: int


class ImportLibrary(NamedTuple):
    """A large library begins or ends loading. At the end, the answer is the megabytes that it took."""

    begins: bool


class SendDoubts(NamedTuple):
    """A callback that asks for nothing.

    The child sends it so that the doubts in its header arrive at once.
    """


class SeeLoop(NamedTuple):
    """A child that may be killed for its memory sends its sightings ahead. See `Stop.sightings`."""

    sightings: str


class PathGuessed(NamedTuple):
    """A path from another computer was taken to mean this file."""

    line: Line
    file: str


class HiddenPathRefused(NamedTuple):
    """The code tried to reach a folder that is hidden from it."""


class StampFile(NamedTuple):
    """See `child/stamps.py`. The times are in nanoseconds."""

    path: str
    mode: int | None
    times: tuple[int, int] | None


class Warn(NamedTuple):
    category: Any
    text: str


class Log(NamedTuple):
    # The test listens to the first logger, and the code wrote to the second.
    listener: str
    logger: str
    level: int
    text: str


class UseLent(NamedTuple):
    """Have one of `operations.ON_OBJECTS` done to an object of the test's."""

    # The student's function of this name is asking.
    caller: str
    operation: str
    target: Any
    arguments: tuple[Any, ...]


Callback = (
    AskInput
    | ReachStatement
    | ImportLibrary
    | SendDoubts
    | SeeLoop
    | PathGuessed
    | HiddenPathRefused
    | StampFile
    | Warn
    | Log
    | UseLent
)
