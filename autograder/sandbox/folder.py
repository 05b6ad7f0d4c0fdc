"""The scratch folder, which a test and the student's code both work in."""

import contextlib
import os
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

from autograder.sandbox.child import scratch

# Beyond these, what top-level code made is kept as tests leave it.
_MAX_ENTRIES, _MAX_BYTES = 1000, 50_000_000


class Folder:
    def __init__(self, root: Path) -> None:
        # The current folder, and the home of temporary files.
        self.work, self.temp = root / scratch.WORK, root / scratch.TEMP
        self.root, self._tops = root, (str(self.work), str(self.temp))
        # Each file's bytes, or None for a folder or a file that is too large to keep.
        self._kept: dict[str, bytes | None] = {}

    def keep(self) -> None:
        """What it holds now is what `reset` goes back to."""
        room, self._kept = _MAX_BYTES, {}
        for entry in self._entries():
            small = entry.is_file() and (room := room - entry.stat().st_size) > 0
            self._kept[entry.path] = Path(entry.path).read_bytes() if small else None

    def reset(self) -> None:
        if len(self._kept) >= _MAX_ENTRIES or (not self._kept and self._is_empty()):
            return
        for entry in self._entries():
            if entry.path not in self._kept:
                scratch.remove(Path(entry.path))
        for name, data in self._kept.items():
            with contextlib.suppress(OSError):
                if data is not None and not (Path(name).is_file() and Path(name).read_bytes() == data):
                    Path(name).parent.mkdir(parents=True, exist_ok=True)
                    Path(name).write_bytes(data)

    def hand_over(self) -> None:
        """A child that runs as another user must be able to use the files that the test has made."""
        if self._owner is not None and not self._is_empty():
            for entry in self._entries():
                with contextlib.suppress(OSError):
                    os.lchown(entry.path, self._owner, self._owner)

    @cached_property
    def _owner(self) -> int | None:
        owner = self.root.stat().st_uid
        return owner if hasattr(os, "geteuid") and owner != os.geteuid() else None

    def _is_empty(self) -> bool:
        """As it nearly always is, and this is several times quicker than `_entries`."""
        try:
            return not any(map(os.listdir, self._tops))
        except OSError:
            return True

    def _entries(self) -> Iterator[os.DirEntry[str]]:
        """Outermost first. A folder is entered if it is still there when its turn comes."""
        waiting, left = list(self._tops), _MAX_ENTRIES
        for folder in waiting:
            try:
                with os.scandir(folder) as entries:
                    found = list(islice(entries, left))
            except OSError:
                continue
            left -= len(found)
            waiting += [entry.path for entry in found if entry.is_dir(follow_symlinks=False)]
            yield from found
