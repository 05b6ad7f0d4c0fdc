"""The environment of student code: captured standard streams, seeded randomness and no sleeping."""

import builtins
import contextlib
import functools
import importlib
import io
import os
import random
import sys
import time
from collections.abc import Callable
from types import MethodType
from typing import Any, NoReturn

_seed_really = random.Random.seed
_stream = random.Random(0)
# Generators that were seeded from the stream while the module loaded.
_unseeded: list[random.Random] = []


def install() -> None:
    """Make every source of chance follow `reseed`, and `time.sleep` return at once."""

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        if a is None and len(_unseeded) < 100:
            _unseeded.append(self)
        _seed_really(self, _stream.getrandbits(128) if a is None else a, version)

    random.Random.seed = seed  # type: ignore[method-assign]
    random.seed = MethodType(seed, random._inst)
    os.urandom = random._urandom = _stream.randbytes  # type: ignore[attr-defined]
    time.sleep = lambda seconds: None
    # Python only has these three when it starts with `site`.
    builtins.exit = builtins.quit = lambda code=None: sys.exit(code)  # type: ignore[assignment]
    # Nobody is there to read the one or to answer the other.
    builtins.help = sys.breakpointhook = lambda *args, **keywords: None  # type: ignore[assignment]


def chance() -> tuple[Any, Any]:
    return _stream.getstate(), random._inst.getstate()


def set_chance(states: tuple[Any, Any]) -> None:
    _stream.setstate(states[0])
    random._inst.setstate(states[1])


def reseed(seed: int, *, loading: bool) -> None:
    """Start a new stream. After loading, the module's own `Random()` objects follow it too."""
    _seed_really(_stream, 2 * seed)
    _seed_really(random._inst, 2 * seed + 1)
    for generator in () if loading else _unseeded:
        _seed_really(generator, _stream.getrandbits(64))
    _unseeded.clear()
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(seed % 2**32)


@functools.cache
def watch(name: str, used: Callable[[str], None]) -> None:
    """Tell `used` of each call of a library function such as "random.shuffle", however it is reached."""
    module_name, _, attribute = name.rpartition(".")
    module = importlib.import_module(module_name or "builtins")
    function = getattr(module, attribute)
    owners = [module, type(function.__self__)] if isinstance(function, MethodType) else [module]

    def watched(real: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(real)
        def call(*args: Any, **kwargs: Any) -> Any:
            used(name)
            return real(*args, **kwargs)

        return call

    for owner in owners:
        setattr(owner, attribute, watched(getattr(owner, attribute)))


class _Sink(io.BufferedIOBase):
    def __init__(self, room: int, overflow: Callable[[], NoReturn]) -> None:
        self.data, self.room, self._overflow = bytearray(), room, overflow

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.room -= len(data)
        if self.room < 0:
            self._overflow()
        self.data += data
        return len(data)

    def close(self) -> None:
        """Stays open: a student may wrap `sys.stdout.buffer` again and drop the old wrapper."""


class _Keyboard(io.TextIOBase):
    def __init__(self, ask: Callable[[str], str]) -> None:
        self._ask = ask

    def readline(self, size: int = -1) -> str:  # type: ignore[override]
        try:
            return self._ask("") + "\n"
        except EOFError:
            return ""

    def read(self, size: int | None = -1) -> str:
        return "".join(iter(self.readline, ""))

    def reconfigure(self, **settings: Any) -> None:
        """There is nothing to set: the answers are text already."""


class Terminal:
    """Takes the place of the standard streams and `input` for one test."""

    def __init__(self, room: int, overflow: Callable[[], NoReturn], ask: Callable[[str], str]) -> None:
        self._room, self._ask = room, ask
        self._sink = _Sink(room, overflow)
        sys.stdout = self._out = _text_stream(self._sink)
        sys.stderr = _text_stream(_Sink(room, overflow))
        sys.stdin = _Keyboard(ask)
        vars(sys).update(__stdout__=sys.stdout, __stderr__=sys.stderr, __stdin__=sys.stdin)
        builtins.input = self._input

    def reconnect(self) -> None:
        """Top-level code may have left the output going somewhere else."""
        if not self._leads_here(self._out):
            self._out = _text_stream(self._sink)
        if not self._leads_here(sys.stdout):
            sys.stdout = self._out

    def _leads_here(self, stream: object) -> bool:
        try:
            return type(stream) is io.TextIOWrapper and stream.buffer is self._sink
        except ValueError:  # What newer Pythons say of a detached stream.
            return False

    def take(self) -> str:
        """What was printed since the last time."""
        for stream in (self._out, sys.stdout):
            with contextlib.suppress(Exception):
                stream.flush()
        text = self._sink.data.decode("utf-8", "replace")
        self._sink.data.clear()
        return text

    def discard(self) -> bool:
        """Forget what was printed, and say whether there was any."""
        printed = bool(self.take())
        self._sink.room = self._room
        return printed

    def _input(self, prompt: object = "", /) -> str:
        # The line ends as it would when Enter is pressed.
        sys.stdout.write(f"{prompt}\n")
        return self._ask(str(prompt))


def _text_stream(sink: Any) -> io.TextIOWrapper:
    return io.TextIOWrapper(sink, encoding="utf-8", errors="backslashreplace", newline="\n")
