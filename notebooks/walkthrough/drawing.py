"""Playing cards and plots, drawn with nothing from the network."""

import warnings
from base64 import b64encode
from dataclasses import dataclass
from functools import cache
from html import escape
from io import BytesIO
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A plot has no background, and its colours lie half-way between white and black. So the same picture reads
# in a light theme and a dark one, even where it is stored in a notebook that has not been run.
INK, BLUE, ORANGE, GREEN, PURPLE = "#777777", "#277cc2", "#c9560f", "#0c8a68", "#b555a3"
GREY = "#77777799"
RED_SUITS = "♥♦"
COURT = {"J": "♞", "Q": "♛", "K": "♚"}
# For each number of pips: the heights of those in the two side columns, and of those in the middle.
PIPS = {
    2: ((), (44, 96)),
    3: ((), (38, 70, 102)),
    4: ((48, 92), ()),
    5: ((44, 96), (70,)),
    6: ((44, 70, 96), ()),
    7: ((44, 74, 96), (59,)),
    8: ((42, 70, 98), (56, 84)),
    9: ((42, 60, 80, 98), (70,)),
    10: ((42, 60, 80, 98), (51, 89)),
}
BACK = '<span class="dm-card dm-back" role="img" aria-label="face-down card"></span>'
NO_CARD = '<span class="dm-card dm-none" role="img" aria-label="no card"></span>'


@cache
def card_face(rank: str, suit: str, name: str) -> str:
    """The style sheet picks the full face, or a large index when the card is drawn small."""
    corner = f'<text x="{11 + 8 * len(rank)}" y="20" font-size="30">{rank}</text>'
    red = " dm-red" if suit in RED_SUITS else ""
    return (
        f'<span class="dm-card{red}" role="img" aria-label="{name}">'
        f'<svg viewBox="0 0 100 140" aria-hidden="true"><g class="dm-full">{corner}{middle(rank, suit)}'
        f'<g transform="rotate(180 50 70)">{corner}</g></g>'
        f'<g class="dm-jumbo"><text x="50" y="42" font-size="60">{rank}</text>'
        f'<text x="50" y="100" font-size="62">{suit}</text></g></svg></span>'
    )


def middle(rank: str, suit: str) -> str:
    def pip(x: int, y: int, size: int, sign: str = suit) -> str:
        return f'<text x="{x}" y="{y}" font-size="{size}">{sign}</text>'

    if rank in COURT:
        return pip(50, 70, 64, COURT[rank]) + pip(82, 20, 28) + pip(18, 120, 28)
    if not rank.isdigit() or int(rank) not in PIPS:
        return pip(50, 70, 64)
    sides, centre = PIPS[int(rank)]
    size = 30 if int(rank) <= 6 else 23
    return "".join([pip(x, y, size) for x in (30, 70) for y in sides] + [pip(50, y, size) for y in centre])


@dataclass(frozen=True, repr=False)
class Picture:
    """A plot, and what it shows in words for where it cannot be seen."""

    png: bytes
    words: str

    def __repr__(self) -> str:
        return self.words

    def _repr_png_(self) -> tuple[bytes, dict[str, object]]:
        return self.png, {"width": 720, "alt": self.words}

    def html(self) -> str:
        source = b64encode(self.png).decode()
        return f'<img class="dm-plot" alt="{escape(self.words)}" src="data:image/png;base64,{source}">'


def new_plot(across: str, up: str, rows: int = 1) -> list["Axes"]:
    # Matplotlib takes a second to load, which the first stepper of a lesson need not wait for.
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.2, 2.6 + 0.8 * rows), dpi=150, facecolor="none", layout="constrained")
    plots = list(figure.subplots(rows, squeeze=False, sharex=True).flat)
    for axes in plots:
        axes.spines[["top", "right"]].set_visible(False)
        axes.set(ylabel=up, axisbelow=True, facecolor="none")
        axes.spines[:].set_color(INK)
        axes.tick_params(colors=INK)
        axes.grid(axis="y", color=INK, alpha=0.25)
        axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
    plots[-1].set_xlabel(across)
    return plots


def picture(axes: "Axes", words: str) -> Picture:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.text import Text

    assert isinstance(axes.figure, Figure)
    for text in axes.figure.findobj(Text):
        text.set_color(INK)
    png = BytesIO()
    # A name may be in a script that the plot's font lacks. It is still whole in the picture's words.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        FigureCanvasAgg(axes.figure).print_figure(
            png, format="png", facecolor="none", metadata={"Software": None}
        )
    return Picture(png.getvalue(), words)
