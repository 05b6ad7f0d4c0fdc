"""The one stepper that all the lessons use."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from html import escape
from itertools import count, takewhile
from pathlib import Path
from typing import Any, Generic

import ipywidgets as widgets

from walkthrough.findings import side_by_side, tags
from walkthrough.steps import Scene, Step

STYLE = Path(__file__).with_name("style.css").read_text(encoding="utf-8")
MILLISECONDS_A_STEP = 1200


def button(label: str, action: Callable[[], object], icon: str = "", primary: bool = False) -> widgets.Button:
    made = widgets.Button(description=label, icon=icon, button_style="primary" if primary else "")
    made.on_click(lambda _: action())
    return made


def number(label: str, value: int, low: int, high: int) -> widgets.BoundedIntText:
    return widgets.BoundedIntText(value, min=low, max=high, description=label).add_class("dm-number")


def seed_box(seed: int) -> widgets.BoundedIntText:
    return number("Seed", seed, 0, 999_999).add_class("dm-seed")


def row(*children: widgets.Widget) -> widgets.HBox:
    return widgets.HBox(children).add_class("dm-row")


def reveal(widget: widgets.Widget, shown: bool) -> None:
    widget.layout.display = None if shown else "none"


def note(tone: str, heading: str, text: str = "") -> str:
    """A message. Its heading says in words what its tone says in colour."""
    return f'<div class="dm-note dm-{tone}"><b>{escape(heading)}</b> {escape(text)}</div>'


class Panel(widgets.VBox):  # type: ignore[misc]
    """A styled column of widgets, which describes itself where widgets cannot show."""

    def __init__(self, name: str, about: str, children: Iterable[widgets.Widget]) -> None:
        sheet = widgets.HTML(f"<style>{STYLE}</style>", layout={"display": "none"})
        super().__init__([sheet, *children])
        self.about = about
        self.add_class("dm").add_class(f"dm-{name}")

    def __repr__(self) -> str:
        return f"[Run this cell in JupyterLab {self.about}.]"


class Stepper(Generic[Scene]):
    """Moves through the run that `make(seed)` gives, and shows `view(step)` of one step at a time.

    A `make` that takes long returns None instead, and calls `show` when it is done.
    A run with no luck in it has None for a `seed`, and no box for one.
    Changing one of `options` makes a new run. `jumps` gives the kind of step at which each jump stops.
    No button is ever disabled, because that would drop the keyboard's focus.
    """

    def __init__(
        self,
        make: Callable[[int], Iterable[Step[Scene]] | None],
        view: Callable[[Step[Scene]], str],
        seed: int | None,
        options: Sequence[widgets.Widget] = (),
        jumps: Mapping[str, str] | None = None,
    ) -> None:
        self.make, self.view = make, view
        self.steps: list[Step[Scene]] = []
        # These are called when a run is opened or restarted, and after each step is drawn.
        self.on_start: list[Callable[[], None]] = []
        self.after_drawing: list[Callable[[], None]] = []
        # Set while a question waits at this index. No control shows a step beyond it.
        self.held_at: int | None = None
        # Set if the run is made as it is played, so that its length tells nothing. It gives the next step.
        self.more: Callable[[], Step[Scene] | None] | None = None
        self.seed = seed_box(seed or 0)
        reveal(self.seed, seed is not None)
        self.slider = widgets.IntSlider(1, min=1, max=1, description="Step", readout=False)
        self.position = widgets.HTML().add_class("dm-position")
        self.screen = widgets.HTML().add_class("dm-screen")
        self.play = button("Play", lambda: self.set_playing(not self.clock.playing), "play").add_class(
            "dm-play"
        )
        # The browser keeps time, so the kernel needs no thread and playing ends with the page.
        self.clock = widgets.Play(max=10**9, interval=MILLISECONDS_A_STEP, layout={"display": "none"})
        self.clock.observe(self.tick, "value")
        self.slider.observe(lambda _: self.moved(), "value")
        for option in (*options, self.seed):
            option.observe(lambda _: self.load(), "value")
        self.settings = row(*options, self.seed)
        self.controls = row(
            button("Restart", self.restart, "undo"),
            button("Back", lambda: self.go(self.index - 1), "step-backward"),
            self.play,
            button("Forward", lambda: self.go(self.index + 1), "step-forward", primary=True),
            *(
                button(label, partial(self.jump, label, kind), "forward")
                for label, kind in (jumps or {}).items()
            ),
            row(self.slider, self.position, self.clock).add_class("dm-slider"),
        )

    @property
    def index(self) -> int:
        return min(int(self.slider.value), len(self.steps)) - 1

    @property
    def step(self) -> Step[Scene]:
        return self.steps[self.index]

    def load(self) -> None:
        if (steps := self.make(self.seed.value)) is not None:
            self.show(steps)

    def show(self, steps: Iterable[Step[Scene]]) -> None:
        """Opens a new run at its start, or where the student's code halted it."""
        self.set_playing(False)
        self.steps = list(steps)
        for listener in self.on_start:
            listener()
        self.slider.value, self.slider.max = 1, max(len(self.steps), 1)
        if self.steps and self.steps[-1].kind == "halt":
            self.go(len(self.steps) - 1)
        self.draw()

    def parts(self) -> list[widgets.Widget]:
        return [self.settings, self.controls, self.screen]

    def has(self, index: int) -> bool:
        """Whether the run goes that far. One that is made as it is played grows to there if it can."""
        while index >= len(self.steps) and self.more and (step := self.more()):
            self.steps.append(step)
        return index < len(self.steps)

    def go(self, index: int) -> None:
        self.has(index)
        self.slider.max = max(len(self.steps), 1)
        self.slider.value = index + 1  # The slider keeps it in range, and redraws.

    def moved(self) -> None:
        if self.held_at is not None and self.index > self.held_at:
            self.slider.value = self.held_at + 1
            self.draw("Answer the question below first.")
        else:
            self.draw()

    def restart(self) -> None:
        if self.more:
            self.load()
            return
        self.set_playing(False)
        for listener in self.on_start:
            listener()
        self.go(0)
        self.draw()

    def find(self, wanted: Callable[[Step[Scene]], bool]) -> bool:
        """Goes to the next step that is wanted, if there is one."""
        later = takewhile(self.has, count(self.index + 1))
        found = next((index for index in later if wanted(self.steps[index])), None)
        if found is not None:
            self.go(found)
        return found is not None

    def jump(self, label: str, kind: str) -> None:
        if self.find(lambda step: step.kind == kind):
            return
        if self.more:
            self.go(len(self.steps) - 1)
        if not self.more or self.step.kind == "end":
            self.draw(f"There is no {label.lower()} in this run.")

    def set_playing(self, playing: bool) -> None:
        self.clock.playing = playing
        self.play.description, self.play.icon = ("Pause", "pause") if playing else ("Play", "play")

    def tick(self, _: Any) -> None:
        if self.clock.playing:
            before = self.index
            self.go(before + 1)
            self.set_playing(self.index > before and (self.more is not None or self.has(self.index + 1)))

    def draw(self, notice: str = "", tone: str = "not-yet") -> None:
        if not self.steps:
            return
        step = self.step
        so_far = " so far" if self.more else ""
        self.position.value = f"{self.index + 1:,} of {len(self.steps):,}{so_far}"
        notice = notice and f'<b class="dm-tag dm-{tone}" role="status">{escape(notice)}</b>'
        words = f'<pre class="dm-text">{escape(step.text)}</pre>' if step.text else ""
        words = side_by_side(step.findings[-1]) if step.kind == "halt" else words
        picture = "" if step.scene is None else f'<div class="dm-picture">{self.view(step)}</div>'
        self.screen.value = (
            f'<p class="dm-says">{notice}{escape(step.says)}</p>{tags(step.findings)}'
            f'<div class="dm-stage">{words}{picture}</div>'
        )
        for listener in self.after_drawing:
            listener()
