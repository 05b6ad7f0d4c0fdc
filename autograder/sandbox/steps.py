"""What a test did to the student's code, kept for feedback."""

from dataclasses import dataclass
from typing import Any


@dataclass
class Step:
    """A call, or a look at an attribute or a change to one."""

    kind: str
    target: Any
    # As they are now, and as they were before.
    args: tuple[Any, ...]
    before: tuple[Any, ...]
    keywords: tuple[tuple[str, Any], ...] = ()
    result: Any = None
    printed: str = ""
