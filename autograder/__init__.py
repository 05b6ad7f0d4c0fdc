"""Deckmark's public Python API. See docs/api.md. Every other module is internal and may change."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from autograder.commands.check import check as check
    from autograder.commands.demo import demo as demo
    from autograder.commands.desk import marking_desk as marking_desk
    from autograder.commands.export import export as export
    from autograder.commands.grade import grade as grade
    from autograder.commands.gradescope import gradescope as gradescope
    from autograder.commands.live import open_work as open_work
    from autograder.commands.new import new as new
    from autograder.commands.pack import pack as pack
    from autograder.commands.release import release as release
    from autograder.commands.staff import confirm as confirm
    from autograder.commands.staff import mark as mark
    from autograder.commands.staff import record_of as record_of
    from autograder.commands.staff import review as review
    from autograder.commands.stubs import stubs as stubs
    from autograder.commands.verify import verify as verify
    from autograder.errors import UserError as UserError
    from autograder.marking.fixtures import item as item
    from autograder.sandbox.stops import SandboxError as SandboxError
    from autograder.sandbox.stops import Stopped as Stopped
    from autograder.sandbox.stops import StudentError as StudentError

# Each is imported on first use, so that the command and the sandbox start quickly.
_HOMES = {
    "check": "commands.check",
    "pack": "commands.pack",
    "demo": "commands.demo",
    "grade": "commands.grade",
    "review": "commands.staff",
    "record_of": "commands.staff",
    "mark": "commands.staff",
    "confirm": "commands.staff",
    "export": "commands.export",
    "marking_desk": "commands.desk",
    "release": "commands.release",
    "gradescope": "commands.gradescope",
    "new": "commands.new",
    "stubs": "commands.stubs",
    "verify": "commands.verify",
    "open_work": "commands.live",
    "item": "marking.fixtures",
    "UserError": "errors",
    "StudentError": "sandbox.stops",
    "Stopped": "sandbox.stops",
    "SandboxError": "sandbox.stops",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'autograder' has no attribute {name!r}")
    return getattr(import_module(f"autograder.{_HOMES[name]}"), name)
