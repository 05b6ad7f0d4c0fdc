"""Holding Ctrl-C back while a process is being started."""

import contextlib
import signal
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Deliver Ctrl-C or a request to terminate only after the block.

    An interrupt between starting a process and recording it would leave that process, and its scratch
    folder, with nobody to end them. Blocking the signals would not do, since the process would inherit that.
    """
    if threading.current_thread() is not threading.main_thread():  # Only that thread is ever interrupted.
        yield
        return
    held: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: held.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
        if callable(signal.getsignal(number))
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])
