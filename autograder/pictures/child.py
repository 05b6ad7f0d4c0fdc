"""Keeping the figures that student code draws with matplotlib. They are rendered only when asked for."""

import contextlib
import functools
import io
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from autograder.child import plotting
from autograder.child.budget import add_memory, set_timer
from autograder.child.on_import import on_import
from autograder.child.server import Extension, Server
from autograder.pictures import MAX_FIGURES

# A picture's longer side has this many pixels, before it is cropped to what is drawn.
_PIXELS, _DPI = 1000, 100
# With fewer dots per inch, a letter is under a pixel high, which is an error.
_LEAST_DPI = 12
_RENDERING_MB = 256


@dataclass
class _Kept:
    figure: Any
    line: int | None = None
    # If top-level code made the figure, this is how much it held when the test began.
    before: int | None = None
    # This picture takes the place of a figure that was cleared.
    picture: bytes | None = None


@dataclass
class _Gallery:
    """What one load of the module has drawn."""

    kept: list[_Kept] = field(default_factory=list)
    in_test: bool = False
    # Keeping a closed figure takes memory, so a test's figures are only counted unless they are `wanted`.
    wanted: bool = False
    made_in_test: int = 0


_gallery = _Gallery()


class FigureKeeper(Extension):
    def install(self) -> None:
        on_import("matplotlib.figure", _patch_figure)
        plotting.after_cell.append(_shown)

    def attach(self, server: Server) -> None:
        server.work.before_load.append(forget)
        server.before_test.append(begin_test)
        server.operations |= {
            "has drawn": has_drawn,
            "keep figures": keep,
            "figures": listed,
            "picture": picture,
        }


def forget() -> None:
    """Forget every figure before the module is loaded again."""
    global _gallery
    _gallery = _Gallery()


def begin_test() -> None:
    _gallery.in_test = True
    for kept in _gallery.kept:
        kept.before = _size(kept.figure)


def keep() -> None:
    """Keep the figures of the current test too."""
    _gallery.wanted = True


def has_drawn() -> bool:
    return bool(_gallery.made_in_test or listed(True))


def listed(by_test: bool) -> tuple[tuple[int, int | None], ...]:
    """Give the number and line of each figure that is not blank. A test may add to an open figure."""
    sizes = [1 if kept.picture else _size(kept.figure) for kept in _gallery.kept]
    return tuple(
        (number, kept.line)
        for number, (kept, size) in enumerate(zip(_gallery.kept, sizes, strict=True))
        if size and not (by_test and size == kept.before)
    )


def picture(number: int) -> bytes:
    kept = _gallery.kept[number]
    return kept.picture or _render(kept.figure)


def _shown(line: int) -> None:
    for kept in _gallery.kept:
        kept.line = line if kept.line is None else kept.line


def _size(figure: Any) -> int:
    with contextlib.suppress(Exception):  # It was never finished, or has been tampered with.
        return len(figure.get_children()) - 1 + sum(len(axes.get_children()) for axes in figure.axes)
    return 0


def _render(figure: Any) -> bytes:
    png, dpi = io.BytesIO(), min(max(_PIXELS / max(figure.get_size_inches()), _LEAST_DPI), _DPI)
    with _uncharged(), warnings.catch_warnings(action="ignore"):
        figure.canvas.print_figure(png, format="png", dpi=dpi, bbox_inches="tight", facecolor="auto")
    return png.getvalue()


@contextlib.contextmanager
def _uncharged() -> Iterator[None]:
    """Lift the student's CPU timer and allow more memory. The grader's watchdog still ends a long run."""
    left = set_timer(0)
    add_memory(_RENDERING_MB)
    try:
        yield
    finally:
        add_memory(-_RENDERING_MB)
        set_timer(left)


def _note(figure: Any) -> None:
    if _gallery.in_test:
        _gallery.made_in_test += 1
    room = 2 * MAX_FIGURES if _gallery.in_test else MAX_FIGURES
    if (_gallery.wanted or not _gallery.in_test) and len(_gallery.kept) < room:
        _gallery.kept.append(_Kept(figure))


def _before_clearing(figure: Any) -> None:
    """Render the figure before it is cleared, since `savefig` and then `clf` would leave nothing."""
    kept = next((entry for entry in _gallery.kept if entry.figure is figure), None)
    if _gallery.wanted and kept and _size(figure) not in (0, kept.before):
        with contextlib.suppress(Exception):
            kept.picture, kept.figure = _render(figure), None
            _note(figure)


def _patch_figure(module: ModuleType) -> None:
    kind = module.Figure
    init, clear = kind.__init__, kind.clear

    @functools.wraps(init)
    def noted(self: Any, *args: Any, **keywords: Any) -> None:
        init(self, *args, **keywords)
        _note(self)

    @functools.wraps(clear)
    def cleared(self: Any, *args: Any, **keywords: Any) -> None:
        _before_clearing(self)
        clear(self, *args, **keywords)

    kind.__init__, kind.clear = noted, cleared
