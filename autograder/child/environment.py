"""The environment of student code: seeded randomness, no sleeping, and a watch on forbidden functions."""

import builtins
import functools
import gc
import os
import random
import sys
import time
from collections.abc import Callable, Container
from types import BuiltinMethodType, MethodType
from typing import Any

from autograder.bridge.objects import is_library
from autograder.bridge.proxies import is_remote
from autograder.bridge.routines import find_callable
from autograder.child import repeatable

_seed_really = random.Random.seed
_stream = random.Random(0)
_MAX_GENERATORS = 100
_BOUND = (BuiltinMethodType, MethodType)
# A name such as "list.sort" maps to the class, its method, and a watched method to use instead.
_methods: dict[str, tuple[type, Any, Callable[..., Any]]] = {}


class _Unseeded:
    """The random generators that top-level code did not seed. Each test gives them new numbers."""

    def __init__(self) -> None:
        self.loading = True
        self.python: list[random.Random] = [random._inst]
        self.numpy: list[Any] = []
        # `os.urandom` gave out these values, by which NumPy's unseeded generators are recognised.
        self.entropy: set[int] = set()


_unseeded = _Unseeded()


def install() -> None:
    """Make every source of randomness follow `reseed`, and `time.sleep` return at once."""

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        if _unseeded.loading:
            generators = [generator for generator in _unseeded.python if generator is not self]
            if a is None:
                generators += [self]
            _unseeded.python = generators[:_MAX_GENERATORS]
        _seed_really(self, _stream.getrandbits(128) if a is None else a, version)

    def urandom(size: int) -> bytes:
        data = _stream.randbytes(size)
        if _unseeded.loading and size == 16:
            _unseeded.entropy.add(int.from_bytes(data))
        return data

    repeatable.install()
    random.Random.seed = seed  # type: ignore[method-assign]
    random.seed = MethodType(seed, random._inst)
    os.urandom = random._urandom = urandom  # type: ignore[attr-defined]
    time.sleep = lambda seconds: None
    # Python only has `exit`, `quit` and `help` when it starts with `site`.
    builtins.exit = builtins.quit = lambda code=None: sys.exit(code)  # type: ignore[assignment]
    # Nobody is there to read the help or to answer the debugger.
    builtins.help = sys.breakpointhook = lambda *args, **keywords: None  # type: ignore[assignment]


def reseed(seed: int, *, loading: bool) -> None:
    """Start a new stream of random numbers. A generator that top-level code seeded itself is left alone."""
    global _unseeded
    numpy = sys.modules.get("numpy.random")
    _seed_really(_stream, 2 * seed)
    repeatable.restart(loading=loading)
    if loading:
        _unseeded = _Unseeded()
        if numpy:
            numpy.set_bit_generator(numpy.MT19937())
    _unseeded.loading = loading
    for generator in _unseeded.python:
        _seed_really(generator, 2 * seed + 1 if generator is random._inst else _stream.getrandbits(64))
    for generator in _unseeded.numpy:
        generator.state = type(generator)(_stream.getrandbits(64)).state


def find_generators() -> None:
    """Find the NumPy generators that top-level code did not seed, and keep them for `reseed`."""
    if not (numpy := sys.modules.get("numpy.random")):
        return
    found = _unseeded_generators(numpy)
    if len({entropy for entropy, _ in found}) < len(found):
        # Some may be the garbage of an earlier module, and must not change which numbers the others get.
        found.clear()
        gc.collect()
        found = _unseeded_generators(numpy)
    _unseeded.numpy = [generator for _, generator in sorted(found, key=lambda pair: pair[0])]


def _unseeded_generators(numpy: Any) -> list[tuple[int, Any]]:
    """List NumPy's unseeded generators, each after the entropy that it started from."""
    generators = [value for value in gc.get_objects() if issubclass(type(value), numpy.BitGenerator)]
    entropies = [(generator, getattr(generator.seed_seq, "entropy", None)) for generator in generators]
    return [
        (entropy, generator)
        for generator, entropy in entropies
        if type(entropy) is int and entropy in _unseeded.entropy
    ]


@functools.cache
def watch(name: str, used: Callable[[str], None]) -> None:
    """Tell `used` of each call of a library function such as "random.shuffle", however it is reached.

    A built-in class cannot be patched, so a method is watched only where code gets it through `watch_any`.
    """
    if not (found := find_callable(name)):
        return  # This happens in `check`, on a machine without that library.
    (owner, function), attribute = found, name.rpartition(".")[2]

    def watched(real: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            used(name)
            return real(*args, **kwargs)

        return _class_like(real, call) if isinstance(real, type) else functools.wraps(real)(call)

    if isinstance(owner, type):
        _methods[name] = owner, function, watched(function)
        return
    holders = [owner, type(function.__self__)] if isinstance(function, MethodType) else [owner]
    for holder in holders:
        setattr(holder, attribute, watched(getattr(holder, attribute)))


def watch_any(own: Container[str], used: Callable[[str], None], value: Any, name: str, called: bool) -> Any:
    """Give `value`, watched if it is what `name` forbids: a method, or any library's "*.shuffle".

    A value that is `called` on the spot gets no wrapper, which would be slow and would hide the caller's
    frame.
    """
    if name in _methods:
        kind, method, watched = _methods[name]
        if type(value) in _BOUND and type(method) not in _BOUND:
            on = value.__self__
            if not (issubclass(type(on), kind) and value == method.__get__(on)):
                return value
            watched = value if called else MethodType(watched, on)
        elif not _is_as_in_class(value, kind, method):
            return value
    elif name[0] == "*" and _is_library_function(own, value, name[2:]):

        def watched(*args: Any, **kwargs: Any) -> Any:
            used(name)
            return value(*args, **kwargs)

    else:
        return value
    if called:
        used(name)
    return value if called else watched


def _is_as_in_class(value: Any, kind: type, method: Any) -> bool:
    """Say whether `value` is the method as it is read from the class, such as `list.sort`.

    A method that `kind` only inherits does not count, since it may have been read from another class.
    """
    if type(method) in _BOUND:
        return type(value) in _BOUND and value == method
    return value is method and getattr(kind.__base__, method.__name__, None) is not method


def _is_library_function(own: Container[str], value: Any, name: str) -> bool:
    if is_remote(value) or isinstance(value, type) or not callable(value):
        return False
    home = getattr(value, "__module__", None) or type(getattr(value, "__self__", value)).__module__
    watched = getattr(getattr(value, "__code__", None), "co_filename", "") == __file__
    return not watched and getattr(value, "__name__", "") == name and home not in own and is_library(home)


def _class_like(real: type, call: Callable[..., Any]) -> Any:
    """Make a class that runs `call` when called, and otherwise acts as `real`, as in `isinstance`."""

    class Watched(type):
        __call__ = staticmethod(call)

        def __new__(cls, name: str, bases: tuple[type, ...], members: dict[str, Any]) -> Any:
            if not bases:
                return super().__new__(cls, name, bases, members)
            return type(real)(name, tuple(real if type(base) is cls else base for base in bases), members)

        def __instancecheck__(cls, value: Any) -> bool:
            return isinstance(value, real)

        def __subclasscheck__(cls, kind: type) -> bool:
            return kind is cls or issubclass(kind, real)

        def __getattr__(cls, name: str) -> Any:
            return getattr(real, name)

        def __getitem__(cls, parameters: Any) -> Any:
            return real[parameters]  # type: ignore[index]

        def __eq__(cls, other: object) -> bool:
            return other is cls or other is real

        def __hash__(cls) -> int:
            return hash(real)

    return Watched(real.__name__, (), {"__module__": real.__module__})
