"""What a test has changed around it, which student code would notice if both ran in one process."""

import builtins
import contextlib
import datetime
import getpass
import os
import pkgutil
import random
import sys
import time
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import Any

from autograder.bridge.routines import random_state, seed_global_generators, set_random_state
from autograder.sandbox.trusted_wire import TEST_RUNNERS, import_path
from autograder.sandbox.work_module import PATCHERS

globals()["__builtins__"] = dict(vars(builtins))  # See bridge/values.py.

_ABSENT = object()
_getcwd, _chdir, _environ, _seed = os.getcwd, os.chdir, os.environ, random.Random.seed
# Tests replace these by plain assignment too. Any other patch is made by a patcher, which reports it.
_WATCHED = [
    (module, name)
    for module, names in {
        builtins: "input open print exit quit",
        sys: "stdin exit",
        time: "time time_ns monotonic perf_counter process_time sleep localtime strftime",
        datetime: "date datetime",
        random: "random randint randrange choice choices shuffle sample uniform gauss",
        getpass: "getpass",
    }.items()
    for name in names.split()
]
# Output reaches the test's own streams as text, and `argv` is compared by its contents.
_NOT_PATCHES = [(sys, "stdout"), (sys, "stderr"), (sys, "argv"), (os, "environ"), (sys, "path")]
_active: list["Surroundings"] = []

Change = tuple[Any, ...]


class Surroundings:
    """A watch on the test's changes, which lasts from when it is made until `restore`."""

    def __init__(self, seed: int, assigned: Iterable[tuple[Any, str]] = ()) -> None:
        """`assigned` are further attributes that the test may replace without a patcher."""
        seed_global_generators(seed)
        _seed_new_generators(random.Random(f"new generators {seed}"))
        # This holds the real value of each attribute that may be patched, by its owner and name.
        self._real = {(owner, name): vars(owner).get(name, _ABSENT) for owner, name in (*_WATCHED, *assigned)}
        self._variables, self._folder, self._argv = _variables(), _getcwd(), sys.argv[:]
        self._loggers, self._random_state = _listening_loggers(), random_state()
        self._told: dict[tuple[str, Any], Any] = {}
        self.patched: list[tuple[Any, str]] = []
        self.shares_randomness = False
        for patcher in filter(None, map(sys.modules.get, PATCHERS)):
            vars(patcher)["setattr"] = _noting_setattr
        _active.append(self)

    def changes(self) -> tuple[Change, ...]:
        """Give the changes that are new to the child, as `child.surroundings.Adopted` takes them."""
        self.patched = [
            key for key, real in self._real.items() if vars(key[0]).get(key[1], _ABSENT) is not real
        ]
        with self.unpatched() as patches:
            now = {
                ("attribute", (*import_path(owner), name)): value
                for (owner, name), value in patches.items()
                if value is not _ABSENT
            }
            now |= self._settings()
            taken_back = [key for key in self._told if key not in now]
            new: list[Change] = [
                (*key, value) for key, value in now.items() if not _same(self._told.get(key, _ABSENT), value)
            ]
            self._told = now
            if (states := random_state()) != self._random_state:
                drawn = tuple(
                    state if state != old else None
                    for state, old in zip(states, self._random_state, strict=True)
                )
                new.append(("random_state", None, drawn))
                self._random_state, self.shares_randomness = states, True
        return (*taken_back, *new)

    def adopt_random_state(self, states: tuple[Any, Any]) -> None:
        set_random_state(states[0], self._random_state[1] and states[1])
        self._random_state, self.shares_randomness = random_state(), True

    @contextlib.contextmanager
    def unpatched(self) -> Iterator[dict[tuple[Any, str], Any]]:
        """Lift the test's patches, and yield them. The grader's own code needs the real clock and `open`."""
        patches = {key: vars(key[0]).get(key[1], _ABSENT) for key in self.patched}
        _put({key: self._real[key] for key in patches})
        try:
            yield patches
        finally:
            _put(patches)

    def restore(self) -> None:
        """Take back what the test has left changed."""
        _active.remove(self)
        random.Random.seed, vars(random)["_urandom"] = _seed, os.urandom  # type: ignore[method-assign]
        _put({key: real for key, real in self._real.items() if vars(key[0]).get(key[1], _ABSENT) is not real})
        os.environ = _environ  # noqa: B003
        if _variables() != self._variables:
            _environ.clear()
            _environ.update(
                {os.fsdecode(name): os.fsdecode(value) for name, value in self._variables.items()}
            )

    def _settings(self) -> dict[tuple[str, Any], Any]:
        now: dict[tuple[str, Any], Any] = {}
        if (variables := _variables()) != self._variables:
            changed = {name for name, _ in variables.items() ^ self._variables.items()}
            for name in map(os.fsdecode, changed):
                now["variable", name] = os.environ.get(name)
        if (folder := _getcwd()) != self._folder:
            now["folder", None] = folder
        if sys.argv != self._argv:
            now["attribute", ("sys", "argv")] = list(sys.argv)
        for name, (level, _) in _listening_loggers().items() - self._loggers.items():
            now["logger", name] = level
        return now


def _seed_new_generators(stream: random.Random) -> None:
    """Seed a test's `random.Random()` and `default_rng()`, so that all students get the same numbers."""

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        # The names of temporary folders must stay unpredictable.
        if a is None and sys._getframe(2).f_globals.get("__name__") != "tempfile":
            a = stream.getrandbits(64)
        _seed(self, a, version)

    random.Random.seed, vars(random)["_urandom"] = seed, stream.randbytes  # type: ignore[method-assign]


def _same(told: Any, now: Any) -> bool:
    return told is now or (type(told) is type(now) and type(now) in (str, int, list) and told == now)


def _put(attributes: dict[tuple[Any, str], Any]) -> None:
    for (owner, name), value in attributes.items():
        if value is not _ABSENT:
            setattr(owner, name, value)
        elif name in vars(owner):
            delattr(owner, name)


def library_attributes(paths: Iterable[tuple[str, ...]]) -> list[tuple[Any, str]]:
    """Give the owner and name for each path whose patch student code would share.

    A path is a tuple such as ("numpy", "linalg", "solve").
    """
    found = []
    for *steps, name in sorted(paths):
        with contextlib.suppress(ImportError, AttributeError, ValueError):
            if _can_be_patched(owner := pkgutil.resolve_name(".".join(steps)), name):
                found.append((owner, name))
    return found


def _can_be_patched(owner: Any, name: str) -> bool:
    path = import_path(owner) if isinstance(owner, type) or type(owner) is ModuleType else ()
    return bool(path) and path[0].partition(".")[0] not in TEST_RUNNERS and (owner, name) not in _NOT_PATCHES


def _noting_setattr(owner: Any, name: str, value: Any) -> None:
    """Stand in for `setattr` in the patchers, and note the real value first."""
    if _active and _can_be_patched(owner, name):
        _active[-1]._real.setdefault((owner, name), vars(owner).get(name, _ABSENT))
    setattr(owner, name, value)


def _variables() -> dict[Any, Any]:
    """Copy the environment variables. This runs before every call, so it avoids decoding each one."""
    if os.environ is _environ:
        return dict(_environ._data)  # type: ignore[attr-defined]
    return {_environ.encodekey(name): _environ.encodevalue(value) for name, value in os.environ.items()}


def _listening_loggers() -> dict[str, tuple[int, int]]:
    """Give the level and the last handler's id of each logger that a handler listens to.

    `assertLogs` and `caplog` add such handlers.
    """
    if not (logging := sys.modules.get("logging")):
        return {}
    loggers = [logging.root, *logging.root.manager.loggerDict.values()]
    heard = bool(logging.root.handlers)
    return {
        logger.name: (logger.level, id(logger.handlers[-1]) if logger.handlers else 0)
        for logger in loggers
        if hasattr(logger, "handlers") and (logger.handlers or (heard and logger.level))
    }
