"""Linux system calls that Python has no function for."""

import ctypes
import os

_libc = ctypes.CDLL(None, use_errno=True)
_libc.syscall.restype = ctypes.c_long


def system_call(number: int, *arguments: int) -> int:
    return _checked(_libc.syscall(*map(ctypes.c_long, (number, *arguments))))


def prctl(*arguments: int) -> int:
    return _checked(_libc.prctl(*map(ctypes.c_ulong, (*arguments, 0, 0, 0, 0)[:5])))


def drop_capabilities() -> None:
    version_3 = (ctypes.c_uint32 * 2)(0x20080522, 0)
    _checked(_libc.capset(version_3, (ctypes.c_uint32 * 6)()))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
