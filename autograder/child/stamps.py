"""Setting the mode and times of a file in the scratch folder, as `shutil.copy2` does.

Landlock does not cover those system calls, so a child that could make them could make them on any file. They
are refused, and the child then asks the grader, who does it only inside the scratch folder.
"""

import errno
import os
import time
from collections.abc import Callable
from typing import Any

# The function takes a full path, a mode or None, and two times in nanoseconds or None. It returns False if
# the grader refuses.
Ask = Callable[[str, int | None, tuple[int, int] | None], bool]


def install(ask: Ask) -> None:
    real_chmod, real_utime = os.chmod, os.utime

    def granted(error: OSError, path: Any, options: Any, mode: int | None, times: Any) -> bool:
        if error.errno != errno.EPERM or isinstance(path, int) or options.get("dir_fd") is not None:
            return False
        os.stat(path)  # noqa: PTH116 (A file that is not there raises as usual.)
        return ask(os.fsdecode(os.path.realpath(path)), mode, times)

    def chmod(path: Any, mode: int, **options: Any) -> None:
        try:
            real_chmod(path, mode, **options)
        except PermissionError as error:
            if not granted(error, path, options, int(mode), None):
                raise

    def utime(path: Any, times: Any = None, **options: Any) -> None:
        try:
            real_utime(path, times, **options)
        except PermissionError as error:
            wanted = (
                [seconds * 10**9 for seconds in times] if times else options.get("ns", [time.time_ns()] * 2)
            )
            if not granted(error, path, options, None, tuple(map(int, wanted))):
                raise

    os.chmod, os.utime = chmod, utime
