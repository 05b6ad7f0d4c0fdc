"""Taking on, in the child, what a test has changed around it: patches, the environment and randomness."""

import contextlib
import functools
import importlib
import os
from collections.abc import Callable
from typing import Any

from autograder.bridge.routines import set_random_state

_ABSENT = object()
_chdir, _environ = os.chdir, os.environ


class Adopted:
    """The test's changes that the child has taken on.

    `logged(listener, logger, level, message)` is called with what is logged where the test is listening.
    """

    def __init__(self, logged: Callable[[str, str, int, str], None]) -> None:
        self._logged = logged
        # Each function here takes back one change. Its key says what was changed.
        self._undo: dict[tuple[Any, ...], Callable[[], Any]] = {}

    def change(self, changes: tuple[tuple[Any, ...], ...]) -> None:
        """Apply the changes. Each has its kind, its subject, and a new value unless the test took it back."""
        for kind, about, *value in changes:
            self._undo.pop((kind, about), lambda: None)()
            if value:
                self._undo[kind, about] = getattr(self, f"_set_{kind}")(about, *value) or (lambda: None)

    def undo(self) -> None:
        while self._undo:
            self._undo.popitem()[1]()

    def _set_attribute(self, path: tuple[str, ...], value: Any) -> Any:
        try:
            owner = functools.reduce(getattr, path[1:-1], importlib.import_module(path[0]))
        except (ImportError, AttributeError):  # Then student code cannot be using it.
            return None
        old = vars(owner).get(path[-1], _ABSENT)
        setattr(owner, path[-1], value)
        return lambda: delattr(owner, path[-1]) if old is _ABSENT else setattr(owner, path[-1], old)

    def _set_variable(self, name: str, value: str | None) -> Any:
        def put(text: str | None) -> None:
            _environ.pop(name, None)
            _environ.update({} if text is None else {name: text})

        undo = functools.partial(put, _environ.get(name))
        put(value)
        return undo

    def _set_folder(self, _: None, folder: str) -> Any:
        undo = functools.partial(_chdir, os.getcwd())  # noqa: PTH109
        with contextlib.suppress(OSError):
            _chdir(folder)
        return undo

    def _set_random_state(self, _: None, states: tuple[Any, Any]) -> None:
        set_random_state(*states)

    def _set_logger(self, name: str, level: int) -> Any:
        logging = importlib.import_module("logging")
        logger, handler = logging.getLogger(name), logging.Handler()
        handler.emit = lambda record: self._logged(name, record.name, record.levelno, record.getMessage())
        old = logger.level
        logger.setLevel(level)
        logger.addHandler(handler)
        return lambda: (logger.removeHandler(handler), logger.setLevel(old))
