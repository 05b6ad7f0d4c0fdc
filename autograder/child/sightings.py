"""What was seen of the loops that the code was in, so that the grader can say why one did not end.

Nothing here decides whether code is stopped. No frame and no list is kept, since that would keep the
student's objects alive.
"""

import builtins
import contextlib
from collections import Counter, defaultdict, deque
from collections.abc import Container, Iterator, Mapping
from itertools import pairwise
from types import FrameType
from typing import Any

from autograder.bridge.sightings import Sighting
from autograder.child.state import ATOMS, Names, State, Unknown

globals()["__builtins__"] = dict(vars(builtins))  # See bridge/values.py.

# Reading the variables once may take this many steps for each of them, and this many in all.
_STEPS_FOR_ONE, _STEPS_FOR_ALL = 100, 400
_SIZED = {id(kind) for kind in (str, bytes, bytearray, list, tuple, set, deque, dict, defaultdict, Counter)}
_SMALL_BYTES = 200

# A reading maps `name`, `name.attribute` and the `len()` of either to a value that can be compared.
Reading = dict[str, object]


class VariableReader:
    """A reader of a call's variables. `files` and `modules` are the student's."""

    def __init__(self, files: Container[str], modules: Container[str]) -> None:
        self._files, self._modules = files, modules
        self._left = self._enough = 0

    def read(self, frame: FrameType, variables: Mapping[str, Any]) -> Reading:
        names = Names(self._spend)
        names.attributes.update(frame.f_code.co_names)
        state = State(names, self._files, self._modules, self._spend)
        reading: Reading = {}
        self._left = _STEPS_FOR_ALL
        for name, value in self._named(frame, variables):
            if id(type(value)) in _SIZED:
                reading[f"len({name})"] = len(value)
            # What cannot be read in full is unlike anything else.
            reading[name] = object()
            self._enough = max(self._left - _STEPS_FOR_ONE, 0)
            with contextlib.suppress(Unknown, ValueError):
                reading[name] = value if _is_small(value) else state.of_values([value])
        return reading

    def _named(self, frame: FrameType, variables: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
        code = frame.f_code
        for name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars, *code.co_names):
            holder = variables if name in variables else frame.f_globals
            if name in holder:
                yield name, holder[name]
                for attribute, value in self._attributes(holder[name]).items():
                    if attribute in code.co_names:
                        yield f"{name}.{attribute}", value

    def _attributes(self, value: Any) -> Mapping[str, Any]:
        kind = type(value)
        if type(kind) is type and kind.__module__ in self._modules and kind.__dictoffset__:
            return object.__getattribute__(value, "__dict__")  # type: ignore[no-any-return]
        return {}

    def _spend(self, steps: int) -> None:
        if self._left - steps < self._enough:
            raise Unknown
        self._left -= steps


class Trail:
    """What one look saw of one call. `earlier` is what the look before it saw."""

    def __init__(self, earlier: "Trail | None" = None) -> None:
        self.lines: Counter[int] = Counter()
        self.rounds = 0
        self._readings: list[Reading] = []
        self._earlier_lines = set(earlier.lines) if earlier else set()
        self._earlier_readings = earlier._readings[-1:] if earlier else []
        # These variables have held the same number or short text at the start of every round.
        self._steady: dict[str, Any] | None = None

    def note_round(self, variables: Mapping[str, Any]) -> None:
        if self._steady is None:
            self._steady = {name: value for name, value in variables.items() if _is_small(value)}
        for name, before in list(self._steady.items()):
            if type(now := variables.get(name)) is not type(before) or now != before:
                del self._steady[name]

    def add(self, reading: Reading) -> None:
        self._readings.append(reading)

    def sighting(self, file: str, line: int, briefly: bool) -> Sighting:
        """Sum up the call, which is now at this line. With `briefly`, the look before does not count."""
        same_loop = not briefly and not self._earlier_lines.isdisjoint(self.lines)
        readings = [*self._earlier_readings, *self._readings] if same_loop else self._readings
        values = {}
        if len(readings) > 1:
            values = {name: [reading.get(name, object()) for reading in readings] for name in readings[-1]}
        same = [name for name, seen in values.items() if all(old == new for old, new in pairwise(seen))]
        return Sighting(
            file,
            line,
            ran=list(self.lines),
            repeated=[line for line, times in self.lines.items() if times > 2],
            same=same,
            steady=[name for name in same if name in (self._steady or ())],
            longer=[name for name, seen in values.items() if name.startswith("len(") and _rises(seen)],
        )


def _is_small(value: Any) -> bool:
    return type(type(value)) is type and type(value) in ATOMS and value.__sizeof__() < _SMALL_BYTES


def _rises(lengths: list[Any]) -> bool:
    return all(type(length) is int for length in lengths) and sorted(lengths) == lengths != lengths[::-1]
