"""The widgets of the Patjack lesson."""

import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import ipywidgets as widgets

from walkthrough.my_work import RunMyCode
from walkthrough.patjack.classes import ClassesExaminer
from walkthrough.patjack.dialogue import DialogueExaminer
from walkthrough.patjack.mine import MatchExaminer
from walkthrough.patjack.plots import plot_money
from walkthrough.patjack.rules import CHIP, NAMES, House, Scene, automatic, objection, unfold
from walkthrough.patjack.view import view
from walkthrough.run import Chapter
from walkthrough.stepper import Panel, Stepper, button, note, number, reveal, row
from walkthrough.steps import Step

JUMPS = {"Next reveal": "reveal", "Next game": "deal", "Next bust": "unlink"}


def players_box(players: int) -> widgets.BoundedIntText:
    return number("Players", len(automatic(players)), 2, len(NAMES))


class HouseWithGuest(House):
    guest = 0
    # The guest's answer to the latest "ask" step.
    offer = 0

    def bet(self, scene: Scene, seat: int) -> int:
        return self.offer if seat == self.guest else super().bet(scene, seat)


class Patjack(Panel):
    """A match to watch or to play in. A guest's run is made step by step, so there is nothing to peek at."""

    def __init__(self, players: int = 5, seed: int = 1) -> None:
        self.players = players_box(players)
        self.seated = widgets.Checkbox(description="Take a seat", indent=False).add_class("dm-seat")
        self.name = widgets.Text(description="Name", placeholder="Guest", continuous_update=False)
        self.amount = widgets.Text(str(CHIP), description="Your bet").add_class("dm-number")
        self.reply, self.plot = widgets.HTML().add_class("dm-reply"), widgets.HTML()
        self.form = row(self.amount, button("Bet", self.bet, "money", primary=True), self.reply)
        self.amount.on_msg(lambda _, message, __: self.bet() if message.get("event") == "submit" else None)
        self.stepper = Stepper(self.make, view, seed, [self.players, self.seated, self.name], JUMPS)
        self.stepper.after_drawing.append(self.prompt)
        self.stepper.load()
        settings, controls, screen = self.stepper.parts()
        settings.children += (button("Plot the money so far", self.draw_plot, "line-chart"),)
        parts = [settings, controls, self.form.add_class("dm-bet"), screen, self.plot]
        super().__init__("patjack", "to watch a match of Patjack, or take a seat in it", parts)

    def make(self, seed: int) -> Iterable[Step[Scene]]:
        names, seated = list(automatic(self.players.value)), self.seated.value
        reveal(self.form, seated)
        reveal(self.name, seated)
        self.stepper.more = self.next_step if seated else None
        if not seated:
            return unfold(names, House(seed))
        names[0] = self.name.value.strip() or "Guest"
        names[1:] = [name for name in NAMES if name != names[0]][: len(names) - 1]
        self.house = HouseWithGuest(seed)
        self.coming = unfold(names, self.house)
        return [next(self.coming)]

    def next_step(self) -> Step[Scene] | None:
        return None if self.stepper.steps[-1].kind == "ask" else next(self.coming, None)

    def waiting(self) -> bool:
        return self.stepper.step is self.stepper.steps[-1] and self.stepper.step.kind == "ask"

    def prompt(self) -> None:
        self.plot.value = ""
        reveal(self.stepper.screen, True)
        if self.waiting():
            self.reply.value = note("not-yet", "Your turn.", "The match waits for your bet.")
        elif is_over(self.stepper.step):
            self.reply.value = note("not-yet", "You have no more bets to make.", "Restart to play again.")
        else:
            self.reply.value = ""

    def bet(self) -> None:
        stepper, last = self.stepper, self.stepper.steps[-1]
        if not self.waiting():
            stepper.go(len(stepper.steps) - 1)
            if not self.waiting() and not is_over(last):
                stepper.find(lambda step: step.kind == "ask" or is_over(step))
        elif isinstance(bet := read_bet(self.amount.value, last.scene.seats[0].money), str):
            self.reply.value = note("wrong", "✗ That bet is refused:", f"{bet}.")
        else:
            self.house.offer = bet
            stepper.steps.append(next(self.coming))
            stepper.go(stepper.index + 1)

    def draw_plot(self) -> None:
        """The plot takes the table's place until the next step, or the next click."""
        self.stepper.set_playing(False)
        if self.plot.value:
            self.stepper.draw()
            return
        self.plot.value = plot_money(self.stepper.steps[: self.stepper.index + 1]).html()
        reveal(self.stepper.screen, False)


def is_over(step: Step[Scene]) -> bool:
    """For the guest."""
    return step.kind == "end" or HouseWithGuest.guest not in step.scene.ring


def read_bet(text: str, money: int) -> int | str:
    """The bet, or why it is not allowed."""
    digits = re.fullmatch(r"\s*\$?\s*([+-]?\d{1,30})\s*", text)
    if not digits:
        return "a bet is a whole number of dollars"
    return objection(int(digits[1]), money) or int(digits[1])


def run_my_code(path: str | Path | None = None, players: int = 5) -> RunMyCode:
    box = players_box(players)

    def chapters() -> list[Chapter]:
        return [ClassesExaminer, partial(MatchExaminer, players=box.value), DialogueExaminer]

    jumps = {"Next game": "deal", "Next bust": "unlink", "Next part": "chapter"}
    return RunMyCode("patjack", path, chapters, view, [box], jumps)
