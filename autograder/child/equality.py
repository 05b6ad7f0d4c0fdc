"""Telling an `__eq__` that agrees with everything, by offering it values that it should refuse."""

import contextlib
from enum import Enum
from types import FunctionType
from typing import Any

from autograder.bridge.proxies import is_remote
from autograder.bridge.values import CONTAINERS, UNDERLYING

# There are several decoys, since a sound __eq__ may accept one by accident: 2/2 is 1/1.
_DECOYS = 3
_MAX_DEPTH = 4


def attributes_of(value: Any) -> dict[str, Any]:
    """Give an object's attributes, without running the student's code."""
    state = object.__getstate__(value)
    parts = state if isinstance(state, tuple) else (state,)
    return {name: attribute for part in parts if part for name, attribute in part.items()}


def agrees_with_everything(left: Any, method: str, right: Any) -> bool:
    """Say whether `left` also claims to equal every altered copy of `right`.

    `method` is __eq__ or __ne__, and has just said that `left` equals `right`.
    """
    with contextlib.suppress(Exception):
        decoys = [_Decoy(number).like(right) for number in range(_DECOYS)]
        # Objects that need no arguments may all be alike, or empty, so that no altered copy could exist.
        if _needs_no_arguments(type(right)):
            decoys += [_Anything()]
        answers = (getattr(left, method)(decoy) for decoy in decoys)
        return all(decoy is not right for decoy in decoys) and all(
            answer is not NotImplemented and bool(answer) is (method == "__eq__") for answer in answers
        )
    return False


def _needs_no_arguments(kind: Any) -> bool:
    init = kind.__init__
    return type(init) is FunctionType and init.__code__.co_argcount - len(init.__defaults__ or ()) == 1


class _Decoy:
    def __init__(self, number: int) -> None:
        self._step = 101 * number

    def like(self, value: Any, depth: int = 0) -> Any:
        """Make a value of the same type, with each part changed by a different amount.

        Give `value` itself if it has no parts.
        """
        self._step += 37
        if value is None or isinstance(value, bool):
            return self._step if value is None else not value
        if type(value) in (int, float, complex):
            return value * 3 + self._step
        if type(value) in (str, bytes):
            more = f"q{self._step}"
            return more + value if type(value) is str else more.encode() + value
        if depth > _MAX_DEPTH or is_remote(value):
            return _Anything()
        return self._with_other_parts(value, depth + 1)

    def _with_other_parts(self, value: Any, depth: int) -> Any:
        if type(value) is dict:
            return {key: self.like(item, depth) for key, item in value.items()} or {self._step: 0}
        if type(value) in (list, tuple, set, frozenset):
            return type(value)([self.like(item, depth) for item in value] or [self._step])
        with contextlib.suppress(Exception):
            old = attributes_of(value)
            new = {name: self.like(attribute, depth) for name, attribute in old.items()}
            # A sound __eq__ of a subclass of list, say, may look at nothing but the list.
            if new and not isinstance(value, (*UNDERLYING, *CONTAINERS.values(), Enum)):
                decoy = object.__new__(type(value))
                for name, attribute in new.items():
                    object.__setattr__(decoy, name, attribute)
                return decoy
        return _Anything() if depth > 1 else value


class _Anything:
    """A filler for a part that cannot be varied, such as an enumeration's member. It equals nothing."""
