"""A student's seat in a match: their bets, and what came of them."""

import re
from dataclasses import replace

from walkthrough.patjack.rules import House, Scene, objection
from walkthrough.stepper import note
from walkthrough.steps import Step, listed

GUEST = 0


class HouseWithGuest(House):
    guest = GUEST
    # The guest's answer to the latest "ask" step.
    offer = 0

    def bet(self, scene: Scene, seat: int) -> int:
        return self.offer if seat == self.guest else super().bet(scene, seat)


def read_bet(text: str, money: int) -> int | str:
    """The bet, or why it is not allowed."""
    digits = re.fullmatch(r"\s*\$?\s*([+-]?\d{1,30})\s*", text)
    if not digits:
        return "a bet is a whole number of dollars"
    return objection(int(digits[1]), money) or int(digits[1])


def is_over(step: Step[Scene]) -> bool:
    """Whether the guest has no more bets to make."""
    return step.kind == "end" or GUEST not in step.scene.ring


def from_the_guests_seat(step: Step[Scene]) -> Step[Scene]:
    """When the money moves, the middle of the table shows the guest's hand between their neighbours'."""
    if step.kind == "settle" and not is_over(step):
        return replace(step, scene=step.scene._replace(focus=GUEST))
    return step


def news(steps: list[Step[Scene]], waiting: bool) -> str:
    """Where the guest stands after these steps. It tells of no game that they have not seen."""
    step, guest = steps[-1], steps[-1].scene.seats[GUEST]
    if step.kind == "end" and step.scene.ring == (GUEST,):
        return note("right", f"★ You won the match, with ${guest.money}.")
    settled = [earlier.scene for earlier in steps if earlier.kind == "settle" and not is_over(earlier)]
    if waiting:
        last_game = f"In the last game you {result(settled[-1])}." if settled else ""
        return note("not-yet", "Your turn.", last_game or "The match waits for your bet.")
    if not settled or (settled[-1].game < step.scene.game and not is_over(step)):
        return ""
    scene = settled[-1]
    neighbours = [scene.seats[at] for at in dict.fromkeys(scene.beside(GUEST))]
    sums = listed([f"{seat.name}'s {seat.total}" for seat in neighbours])
    money = f"You have ${guest.money}." if guest.money else "You are bust."
    tone = {"wins": "right", "loses": "wrong", "stands pat": "not-yet"}[scene.seats[GUEST].outcome]
    return note(
        tone, f"You {result(scene)}.", f"Your sum was {scene.seats[GUEST].total}, against {sums}. {money}"
    )


def result(scene: Scene) -> str:
    guest = scene.seats[GUEST]
    return {"wins": f"won ${guest.bet}", "loses": f"lost ${guest.bet}", "stands pat": "stood pat"}[
        guest.outcome
    ]
