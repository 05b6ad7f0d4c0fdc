"""The widgets of the Trash lesson."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import ipywidgets as widgets

from walkthrough.my_work import RunMyCode
from walkthrough.quiz import Quiz
from walkthrough.run import Chapter
from walkthrough.stepper import Panel, Stepper, number
from walkthrough.steps import Step
from walkthrough.trash import shuffle
from walkthrough.trash.mine import TrashExaminer
from walkthrough.trash.questions import next_move
from walkthrough.trash.rules import MOST_PLAYERS, MOST_ROUNDS, Scene, empty_table, game
from walkthrough.trash.view import view
from walkthrough.trash.whole_game import PlayExaminer

JUMPS = {"Next turn": "draw", "Next round": "deal"}


def size_boxes(players: int, rounds: int) -> list[widgets.BoundedIntText]:
    empty_table(players, rounds)  # Refuses a size that the boxes would quietly change.
    return [number("Players", players, 1, MOST_PLAYERS), number("Starting slots", rounds, 1, MOST_ROUNDS)]


class Trash(Panel):
    """A game to step through, with a question before each card is drawn or played."""

    def __init__(self, players: int = 2, rounds: int = 3, seed: int = 1) -> None:
        boxes = size_boxes(players, rounds)
        self.stepper = Stepper(
            lambda seed: turns_passed(game(boxes[0].value, boxes[1].value, seed)), view, seed, boxes, JUMPS
        )
        self.quiz = Quiz(self.stepper, next_move)
        self.stepper.load()
        super().__init__("trash", "to step through a game of Trash", [*self.stepper.parts(), self.quiz.box])


def turns_passed(steps: list[Step[Scene]]) -> Iterator[Step[Scene]]:
    """The same steps, but the player who is asked "deck or discard?" is already marked as the one to play."""
    for step, following in pairwise(steps):
        if following.kind == "draw":
            yield replace(step, scene=step.scene._replace(player=following.scene.player))
        else:
            yield step
    yield steps[-1]


class Shuffles(Panel):
    """Every run of the tempting shuffle, one at a time."""

    def __init__(self) -> None:
        self.stepper = Stepper(lambda _: shuffle.every_run(), shuffle.view, None, jumps={"All runs": "end"})
        self.stepper.load()
        parts = [self.stepper.controls, self.stepper.screen]
        super().__init__("shuffles", "to step through every run of a shuffle", parts)


def run_my_code(path: str | Path | None = None, players: int = 2, rounds: int = 4) -> RunMyCode:
    boxes = size_boxes(players, rounds)

    def chapters() -> list[Chapter]:
        size = {"players": boxes[0].value, "rounds": boxes[1].value}
        return [partial(TrashExaminer, **size), partial(PlayExaminer, **size)]

    return RunMyCode("trash", path, chapters, view, boxes, JUMPS | {"Next game": "chapter"})
