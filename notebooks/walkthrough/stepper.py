"""The one stepper that all the lessons use."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any, Generic

import ipywidgets as widgets

from walkthrough.steps import Finding, Scene, Step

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

    Changing one of `options` makes a new run. `jumps` gives the kind of step at which each jump stops.
    No button is ever disabled, because that would drop the keyboard's focus.
    """

    def __init__(
        self,
        make: Callable[[int], Iterable[Step[Scene]]],
        view: Callable[[Step[Scene]], str],
        seed: int,
        options: Sequence[widgets.Widget] = (),
        jumps: Mapping[str, str] | None = None,
    ) -> None:
        self.make, self.view = make, view
        self.steps: list[Step[Scene]] = []
        self.after_drawing: list[Callable[[], None]] = []
        self.seed = seed_box(seed)
        self.slider = widgets.IntSlider(1, min=1, max=1, description="Step", readout=False)
        self.position = widgets.HTML().add_class("dm-position")
        self.screen = widgets.HTML().add_class("dm-screen")
        self.play = button("Play", lambda: self.set_playing(not self.clock.playing), "play").add_class(
            "dm-play"
        )
        # The browser keeps time, so the kernel needs no thread and playing ends with the page.
        self.clock = widgets.Play(max=10**9, interval=MILLISECONDS_A_STEP, layout={"display": "none"})
        self.clock.observe(self.tick, "value")
        self.slider.observe(lambda _: self.draw(), "value")
        for option in (*options, self.seed):
            option.observe(lambda _: self.load(), "value")
        self.settings = row(*options, self.seed)
        self.controls = row(
            button("Restart", self.restart, "undo"),
            button("Back", lambda: self.go(self.index - 1), "step-backward"),
            self.play,
            button("Forward", lambda: self.go(self.index + 1), "step-forward", primary=True),
            *(button(label, self.jump_to(kind), "forward") for label, kind in (jumps or {}).items()),
            row(self.slider, self.position, self.clock).add_class("dm-slider"),
        )

    @property
    def index(self) -> int:
        return min(int(self.slider.value), len(self.steps)) - 1

    @property
    def step(self) -> Step[Scene]:
        return self.steps[self.index]

    def load(self) -> None:
        """Makes a new run, and opens it at its start, or where the student's code halted it."""
        self.set_playing(False)
        self.steps = list(self.make(self.seed.value))
        self.slider.value = 1
        self.extend([])
        if self.steps and self.steps[-1].kind == "halt":
            self.go(len(self.steps) - 1)

    def parts(self) -> list[widgets.Widget]:
        return [self.settings, self.controls, self.screen]

    def extend(self, steps: Iterable[Step[Scene]]) -> None:
        self.steps.extend(steps)
        self.slider.max = max(len(self.steps), 1)
        self.draw()

    def go(self, index: int) -> None:
        self.slider.value = index + 1  # The slider keeps it in range, and redraws.

    def restart(self) -> None:
        self.set_playing(False)
        self.go(0)

    def jump_to(self, kind: str) -> Callable[[], None]:
        def jump() -> None:
            later = range(self.index + 1, len(self.steps))
            self.go(next((index for index in later if self.steps[index].kind == kind), len(self.steps) - 1))

        return jump

    def set_playing(self, playing: bool) -> None:
        self.clock.playing = playing
        self.play.description, self.play.icon = ("Pause", "pause") if playing else ("Play", "play")

    def tick(self, _: Any) -> None:
        if self.clock.playing:
            self.go(self.index + 1)
            self.set_playing(self.index + 1 < len(self.steps))

    def draw(self) -> None:
        if not self.steps:
            return
        step = self.step
        self.position.value = f"{self.index + 1:,} of {len(self.steps):,}"
        self.screen.value = (
            f'<p class="dm-says">{escape(step.says)}</p>{findings_html(step.findings)}{self.view(step)}'
        )
        for listener in self.after_drawing:
            listener()


def findings_html(findings: tuple[Finding, ...]) -> str:
    if not findings:
        return ""
    marks = {"right": "✓ your {}", "not yet": "○ {}: not yet", "wrong": "✗ your {}"}
    latest = {finding.function: finding.verdict for finding in findings}
    tags = "".join(
        f'<span class="dm-tag dm-{verdict.replace(" ", "-")}">{marks[verdict].format(function)}</span>'
        for function, verdict in latest.items()
    )
    last = findings[-1]
    return f'<div class="dm-tags">{tags}</div>' + (side_by_side(last) if last.verdict == "wrong" else "")


def side_by_side(finding: Finding) -> str:
    return (
        f'<div class="dm-compare"><pre class="dm-call">{escape(finding.call)}</pre>'
        f'<div class="dm-note dm-right"><b>The rules allow</b><pre>{escape(finding.allowed)}</pre></div>'
        f'<div class="dm-note dm-wrong"><b>Your {escape(finding.function)}</b>'
        f"<pre>{escape(finding.did)}</pre></div></div>"
    )
