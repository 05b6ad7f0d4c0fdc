"""Deckmark's public Python API. Every other module is internal and may change."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from autograder.commands.check import check
    from autograder.commands.live import open_work
    from autograder.errors import UserError
    from autograder.marking.fixtures import item
    from autograder.sandbox.stops import Stopped, StudentError

# Each is imported on first use, so that the command and the sandbox start quickly.
_HOMES = {
    "check": "commands.check",
    "item": "marking.fixtures",
    "open_work": "commands.live",
    "Stopped": "sandbox.stops",
    "StudentError": "sandbox.stops",
    "UserError": "errors",
}
__all__ = ["Stopped", "StudentError", "UserError", "check", "item", "open_work"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'autograder' has no attribute {name!r}")
    return getattr(import_module(f"autograder.{_HOMES[name]}"), name)
