"""The widgets of the Trash lesson."""

from functools import partial
from pathlib import Path

import ipywidgets as widgets

from walkthrough.my_work import RunMyCode
from walkthrough.run import Chapter
from walkthrough.stepper import Panel, Stepper, button, note, number, reveal, row
from walkthrough.trash.mine import TrashExaminer
from walkthrough.trash.rules import MOST_PLAYERS, MOST_ROUNDS, Scene, empty_table, game
from walkthrough.trash.view import view
from walkthrough.trash.whole_game import PlayExaminer

JUMPS = {"Next turn": "draw", "Next round": "deal"}


def size_boxes(players: int, rounds: int) -> list[widgets.BoundedIntText]:
    empty_table(players, rounds)  # Refuses a size that the boxes would quietly change.
    return [number("Players", players, 1, MOST_PLAYERS), number("Starting slots", rounds, 1, MOST_ROUNDS)]


class Trash(Panel):
    """A game to step through, with a question before each card is played."""

    def __init__(self, players: int = 2, rounds: int = 6, seed: int = 1) -> None:
        boxes = size_boxes(players, rounds)
        self.stepper = Stepper(
            lambda seed: game(boxes[0].value, boxes[1].value, seed), view, seed, boxes, JUMPS
        )
        self.quiz = Quiz(self.stepper)
        self.stepper.load()
        super().__init__("trash", "to step through a game of Trash", [*self.stepper.parts(), self.quiz.box])


class Quiz:
    """Where does this card go? An answer takes the step, so the picture shows whether it was right."""

    def __init__(self, stepper: Stepper[Scene]) -> None:
        self.stepper = stepper
        self.right = self.asked = 0
        self.slots = [button(str(label), partial(self.answer, label)) for label in range(1, MOST_ROUNDS + 1)]
        question = widgets.HTML("<b>Where does this card go?</b>")
        self.reply = widgets.HTML().add_class("dm-reply")
        discard = button("Discard", partial(self.answer, None))
        self.box = row(question, *self.slots, discard, self.reply).add_class("dm-quiz")
        stepper.after_drawing.append(self.ask)

    def ask(self) -> None:
        scene = self.stepper.step.scene
        self.reply.value = ""
        for label, slot in enumerate(self.slots, 1):
            reveal(slot, label <= len(scene.layout.cards))
        (self.box.remove_class if scene.hand else self.box.add_class)("dm-idle")

    def answer(self, guess: int | None) -> None:
        card = self.stepper.step.scene.hand
        self.stepper.set_playing(False)
        if not card:
            self.reply.value = note("not-yet", "No card is in hand.", "Step forward to draw one.")
            return
        self.stepper.go(self.stepper.index + 1)
        label = self.stepper.step.scene.filled
        self.asked += 1
        if guess == label:
            self.right += 1
        place = f"slot {label}" if label else "the discard pile"
        tone, heading = ("right", "✓ Yes:") if guess == label else ("wrong", "✗ No:")
        self.reply.value = note(tone, heading, f"{card} goes to {place}. {self.right} of {self.asked} right.")


def run_my_code(path: str | Path | None = None, players: int = 2, rounds: int = 4) -> RunMyCode:
    boxes = size_boxes(players, rounds)

    def chapters() -> list[Chapter]:
        size = {"players": boxes[0].value, "rounds": boxes[1].value}
        return [partial(TrashExaminer, **size), partial(PlayExaminer, **size)]

    return RunMyCode("trash", path, chapters, view, boxes, JUMPS | {"Next game": "chapter"})
