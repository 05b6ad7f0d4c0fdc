"""Making the standard library's two thread pools work in a child, and in a fork of one."""

import functools
import threading
import weakref
from collections.abc import Callable
from typing import Any

from autograder.child.on_import import on_import

# This is ample time for a thread that has nothing left to do.
_ENDING_SECONDS = 0.05
# Each pool that is still open was made by this `__init__`, with these arguments.
_open_pools: weakref.WeakKeyDictionary[Any, tuple[Callable[..., None], Any, Any]] = (
    weakref.WeakKeyDictionary()
)


def install() -> None:
    on_import("multiprocessing.pool", _adjust_thread_pool)
    on_import("concurrent.futures.thread", lambda module: _track(module.ThreadPoolExecutor, "shutdown"))


def restart() -> None:
    """Give new threads to the pools that top-level code left open.

    A fork has none of its original's threads.
    """
    for pool, (initialise, args, keywords) in list(_open_pools.items()):
        initialise(pool, *args, **keywords)


class _ThreadContext:
    """A context that gives a ThreadPool an ordinary lock.

    The pool asks for a lock that processes could share, which would need a file outside the sandbox.
    """

    Lock = staticmethod(threading.Lock)

    def SimpleQueue(self) -> Any:
        from multiprocessing.queues import SimpleQueue

        return SimpleQueue(ctx=self)


def _adjust_thread_pool(module: Any) -> None:
    def initialise(pool: Any, processes: Any = None, initializer: Any = None, initargs: Any = ()) -> None:
        module.Pool.__init__(pool, processes, initializer, initargs, context=_ThreadContext())

    def terminate(pool: Any) -> None:
        module.Pool.terminate(pool)
        # Without this wait, the workers would sometimes look like threads that the code has left running.
        for worker in pool._pool:
            if worker is not threading.current_thread():
                worker.join(_ENDING_SECONDS)

    module.ThreadPool.__init__, module.ThreadPool.terminate = initialise, terminate
    _track(module.ThreadPool, "close", "terminate")


def _track(kind: Any, *closing_methods: str) -> None:
    initialise = kind.__init__

    @functools.wraps(initialise)
    def opening(pool: Any, *args: Any, **keywords: Any) -> None:
        initialise(pool, *args, **keywords)
        _open_pools[pool] = initialise, args, keywords

    def closing(method: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(method)
        def close(pool: Any, *args: Any, **keywords: Any) -> None:
            _open_pools.pop(pool, None)
            method(pool, *args, **keywords)

        return close

    kind.__init__ = opening
    for name in closing_methods:
        setattr(kind, name, closing(getattr(kind, name)))
