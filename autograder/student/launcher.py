"""A script that runs a student's file as `python FILE` would: `launcher.py ENTRY FILE ARGUMENT...`.

It adds two things. If ENTRY is not empty, the file is imported and that function is called, as in the program
that `pack` builds. And an interrupt says which of the student's lines was running, even if their code catches
it. The script imports nothing of Deckmark's.
"""

import signal
import sys
import traceback
from pathlib import Path
from types import FrameType, ModuleType


def launch(entry: str, file: str, *arguments: str) -> None:
    path = Path(file).absolute()
    sys.argv = [file, *arguments]
    sys.path.insert(0, str(path.parent))
    signal.signal(signal.SIGINT, lambda _, frame: _interrupt(frame, path.parent))
    module = ModuleType(path.stem if entry else "__main__")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
        if entry:
            getattr(module, entry)()
    except KeyboardInterrupt:
        pass
    except Exception as error:
        # The first frame is this function's.
        theirs = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error.with_traceback(theirs), theirs)
        sys.exit(1)


def _interrupt(innermost: FrameType | None, folder: Path) -> None:
    for frame in reversed(traceback.extract_stack(innermost)):
        # A virtual environment may lie beside the student's file.
        path = Path(frame.filename)
        if path.is_relative_to(folder) and "site-packages" not in path.parts:
            # The program may be in the middle of a `print`, so this goes to the other stream.
            print(f'\nStopped at:\n  File "{path}", line {frame.lineno}\n    {frame.line}', file=sys.stderr)
            break
    raise KeyboardInterrupt


if __name__ == "__main__":
    launch(*sys.argv[1:])
