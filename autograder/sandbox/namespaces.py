"""What `vars()` gives a test for a student's module or class."""

import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from autograder.bridge.objects import is_library
from autograder.sandbox.limits import Unsupported

PATCHERS = ("unittest.mock", "_pytest.monkeypatch")


def namespace(proxy: Callable[[], Any], local: Mapping[str, Any], depth: int) -> Mapping[str, Any]:
    """The code that asks is `depth` frames up. Libraries, which search all modules, get `local`."""
    asker = str(sys._getframe(depth + 1).f_globals.get("__name__"))
    if asker == "doctest":
        raise Unsupported("doctest cannot read the student's module from here. Call it with `inside`.")
    if asker.startswith("autograder.") or (is_library(asker) and asker not in PATCHERS):
        return local
    return _RemoteNames(proxy())


class _RemoteNames(Mapping[str, Any]):
    """A value crosses only when it is asked for."""

    def __init__(self, owner: Any) -> None:
        self._owner, self._ask = owner, owner._remote_[0].ask

    def __getitem__(self, name: str) -> Any:
        return self._ask("member", self._owner, name)

    def __contains__(self, name: object) -> bool:
        return name in self._ask("names", self._owner)

    def __iter__(self) -> Iterator[str]:
        yield from self._ask("names", self._owner)

    def __len__(self) -> int:
        return len(self._ask("names", self._owner))

    def copy(self) -> dict[str, Any]:
        return dict(self)
