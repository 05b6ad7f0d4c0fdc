"""The test's stand-in for the student's module, and what `vars()` gives for that module or for a class."""

import builtins
import sys
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any

from autograder.bridge.objects import is_library
from autograder.bridge.proxies import READABLE
from autograder.sandbox.limits import Unsupported

PATCHERS = ("unittest.mock", "_pytest.monkeypatch")

# pytest and the import system ask every module for these, so asking is not a use of the student's code.
_PROBED = ("__path__", "__file__", "__wrapped__", "pytest_plugins", "_pytestfixturefunction", "_mock_name")


def namespace(proxy: Callable[[], Any], local: Mapping[str, Any], depth: int) -> Mapping[str, Any]:
    """Give what `vars()` should return to the code that is `depth` frames up.

    Libraries, which search all modules, get `local`. A test gets the names of the student's object.
    """
    asker = str(sys._getframe(depth + 1).f_globals.get("__name__"))
    if asker == "doctest":
        raise Unsupported("doctest cannot read the student's module from here. Call it with `inside`.")
    if asker.startswith("autograder.") or (is_library(asker) and asker not in PATCHERS):
        return local
    return _RemoteNames(proxy())


class _RemoteNames(Mapping[str, Any]):
    """The names of a student's module or class. A value crosses only when the test asks for it."""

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


class WorkModule(ModuleType):
    """What a test gets from `import part`: whichever module is being tested when it is used."""

    def __init__(self, name: str, current: Callable[[], Any]) -> None:
        super().__init__(name)
        vars(self)["_current_"] = current
        del vars(self)["__doc__"]

    def __getattribute__(self, name: str) -> Any:
        if name == "__doc__":
            return self._current_().__doc__
        if name == "__dict__":
            return namespace(lambda: self._current_(), super().__getattribute__(name), 1)
        return super().__getattribute__(name)

    def __getattr__(self, name: str) -> Any:
        if name in _PROBED or (name.startswith("__") and name not in READABLE):
            raise AttributeError(name)
        return getattr(self._current_(), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._current_(), name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self._current_(), name)

    def __dir__(self) -> list[str]:
        return dir(self._current_())


class WorkImports(dict[str, Any]):
    """A test module's built-in names, and among them those that it imports from the student's module.

    `from part import name` binds nothing. The name is looked up here each time that it is used, and so
    stands for whichever module is being tested then.
    """

    def __init__(self, look_up: Callable[[str, str], Any]) -> None:
        super().__init__(__import__=builtins.__import__)  # Python reads this one without `__missing__`.
        self._look_up = look_up
        # This maps the name that the test uses to the module and the name there. "*" stands for all names.
        self.names: dict[str, tuple[str, str]] = {}

    def __missing__(self, name: str) -> Any:
        if name in self.names:
            return self._look_up(*self.names[name])
        if name in vars(builtins) or "*" not in self.names or name.startswith("_"):
            return vars(builtins)[name]
        return self._look_up(self.names["*"][0], name)
