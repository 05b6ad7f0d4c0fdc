"""Questions inside a stepper: the student says what happens next, and only then sees it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from html import escape
from itertools import pairwise
from typing import Generic

import ipywidgets as widgets

from walkthrough.stepper import Stepper, button, note, reveal, row
from walkthrough.steps import Scene, Step


@dataclass(frozen=True)
class Prompt:
    asks: str
    # Each choice, with what is wrong with it. The right one has no objection.
    objections: Mapping[str, str]


class Quiz(Generic[Scene]):
    """Asks `prompt_for(step, following)` at each step. The right answer takes the following step."""

    def __init__(
        self, stepper: Stepper[Scene], prompt_for: Callable[[Step[Scene], Step[Scene]], Prompt | None]
    ) -> None:
        self.stepper, self.prompt_for = stepper, prompt_for
        # Both are by the index of the step: its question, and whether the first answer to it was right.
        self.prompts: dict[int, Prompt] = {}
        self.first_answers: dict[int, bool] = {}
        self.waits = widgets.Checkbox(True, description="Wait for my answer", indent=False)
        self.waits.add_class("dm-tick").observe(lambda _: stepper.draw(), "value")
        self.tally, self.asks = widgets.HTML().add_class("dm-first-answers"), widgets.HTML()
        self.reply = widgets.HTML().add_class("dm-reply")
        self.choices = row().add_class("dm-choices")
        self.box = row(self.asks, self.choices, self.reply).add_class("dm-quiz")
        stepper.settings.children += (self.waits, self.tally)
        stepper.on_start.append(self.start)
        stepper.after_drawing.append(self.ask)

    def start(self) -> None:
        prompts = enumerate(self.prompt_for(*pair) for pair in pairwise(self.stepper.steps))
        self.prompts = {index: prompt for index, prompt in prompts if prompt}
        self.first_answers = {}

    def ask(self) -> None:
        stepper = self.stepper
        self.hold()
        self.reply.value = ""
        if prompt := self.prompts.get(stepper.index):
            self.offer(prompt.asks, list(prompt.objections))
        elif stepper.has(stepper.index + 1):
            self.offer("", ["Go on"])
        else:
            self.offer("That was the last step.", ["Start again"])

    def hold(self) -> None:
        """Keeps the stepper from passing the next question that has had no answer."""
        unanswered = (index for index in self.prompts if index not in self.first_answers)
        ahead = (index for index in unanswered if index >= self.stepper.index)
        self.stepper.held_at = next(ahead, None) if self.waits.value else None
        right, asked = list(self.first_answers.values()).count(True), len(self.first_answers)
        self.tally.value = f"{right} of {asked} right first time" if asked else ""

    def offer(self, asks: str, labels: list[str]) -> None:
        """The same buttons serve every question, so that the keyboard's focus stays among them."""
        self.asks.value = f"<b>{escape(asks)}</b>"
        for place in range(len(self.choices.children), len(labels)):
            self.choices.children += (button("", partial(self.press, place)),)
        for place, choice in enumerate(self.choices.children):
            choice.description = labels[place] if place < len(labels) else ""
            reveal(choice, place < len(labels))

    def press(self, place: int) -> None:
        stepper, pressed = self.stepper, self.choices.children[place]
        stepper.set_playing(False)
        if not pressed.description:  # The second half of a double click, on a button that has just gone.
            return
        if prompt := self.prompts.get(stepper.index):
            self.answer(prompt.objections[pressed.description], pressed.description)
        elif stepper.has(stepper.index + 1):
            stepper.go(stepper.index + 1)
        else:
            stepper.restart()
        if not pressed.description:
            self.choices.children[0].focus()

    def answer(self, objection: str, choice: str) -> None:
        self.first_answers.setdefault(self.stepper.index, not objection)
        self.hold()
        if objection:
            self.stepper.draw()
            self.reply.value = f'<div role="status">{note("wrong", f"✗ {choice}?", objection)}</div>'
        else:
            self.stepper.go(self.stepper.index + 1)
            self.stepper.draw("✓ Yes", "right")
