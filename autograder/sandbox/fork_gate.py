"""Letting a child fork only when the grader says so.

A child that has run a student's top-level code is copied for each test, but that code must not be able to
start processes. So the kernel stops each fork and asks the grader, who holds the other end of this gate.
"""

import errno
import fcntl
import select
import struct

_RECEIVE, _ANSWER, _CONTINUE = 0xC0502100, 0xC0182101, 1
_REQUEST_BYTES = 80


def answer(gate: int, allow: bool, seconds: float = 0) -> bool:
    """Allow or refuse one fork. Return False if the child asked for none before the timeout."""
    waiting = select.poll()
    waiting.register(gate, select.POLLIN)
    if not any(events & select.POLLIN for _, events in waiting.poll(seconds * 1000)):
        return False
    try:
        (request,) = struct.unpack_from("Q", fcntl.ioctl(gate, _RECEIVE, bytes(_REQUEST_BYTES)))
        verdict = (0, _CONTINUE) if allow else (-errno.EPERM, 0)
        fcntl.ioctl(gate, _ANSWER, struct.pack("QqiI", request, 0, *verdict))
    except FileNotFoundError:  # A signal interrupted the fork, which will be tried again.
        return answer(gate, allow, seconds)
    return True
