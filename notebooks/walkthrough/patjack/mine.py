"""A match of Patjack played on the student's own ring, with the student's own deck."""

from itertools import islice
from typing import Any

from walkthrough.examiner import MOST_STEPS, require, same, show
from walkthrough.patjack import probes
from walkthrough.patjack.classes import TableExaminer, money_words, read, ring_words
from walkthrough.patjack.rules import CHIP, House, Scene, Seat, automatic, empty_table, unfold
from walkthrough.steps import listed


class MatchExaminer(TableExaminer, House):
    """The student's code deals, and the rules go on from whatever cards it dealt."""

    title = "A match on your ring"
    # Each step builds on the student's objects from the one before.
    stands_in = False

    def __init__(self, work: Any, seed: int, players: int) -> None:
        self.names = automatic(players)
        TableExaminer.__init__(self, work, empty_table(self.names))
        House.__init__(self, seed)
        self.table: Any = None
        self.players: dict[int, Any] = {}

    def examine(self) -> None:
        checks = {"sit": self.sit, "bet": self.place_bet, "settle": self.settle, "over": self.remove_busted}
        for step in islice(unfold(self.names, self), MOST_STEPS):
            self.scene = step.scene
            if step.kind in checks:
                checks[step.kind](step.scene)
            self.take(step)

    def sit(self, scene: Scene) -> None:
        for count, name in enumerate(self.names, 1):
            names = list(self.names[:count])
            with self.asking("AddPlayer", f"game.AddPlayer({name!r})", ring_words(names)):
                self.table = self.table if count > 1 else self.module.Patjack()
                self.table.AddPlayer(name)
                self.players = dict(enumerate(self.walk(self.table, names)))

    def hands(self, scene: Scene) -> list[tuple[str, str]]:
        allowed = "gives each player two cards from a new deck, any two\nsets each sum to their value"
        with self.asking("DealCards", "game.DealCards()", allowed):
            self.table.DealCards()
            held = self.inside(probes.holdings)(*self.players.values())
            hands = [(read(up), read(down)) for up, down, _ in held]
            dealt = [card for hand in hands for card in hand]
            require(len(set(dealt)) == len(dealt), f"deals a card twice: {' '.join(dealt)}")
            for at, hand, (*_, total) in zip(scene.ring, hands, held, strict=True):
                did = f"gives {self.names[at]} {hand[0]} and {hand[1]}, and the sum {show(total)}"
                require(same(total, Seat("", cards=hand).total), did)
        return hands

    def place_bet(self, scene: Scene) -> None:
        assert scene.focus is not None
        seat = scene.seats[scene.focus]
        bad = self.random.choice([0, -CHIP, CHIP // 2, seat.bet + CHIP // 2, seat.money + CHIP])
        for bet in (seat.bet, bad):
            self.offer(self.players[scene.focus], bet, seat.money, standing=seat.bet)

    def settle(self, scene: Scene) -> None:
        seats = [scene.seats[at] for at in scene.ring]
        names, right = [seat.name for seat in seats], [seat.money for seat in seats]
        sums = ", ".join(f"{seat.name} {seat.total} (bet ${seat.bet})" for seat in seats)
        with self.asking("SettleBets", f"# {sums}\ngame.SettleBets()", money_words(names, right)):
            self.table.SettleBets()
            self.check_money(list(self.players.values()), names, right)
        with self.asking(
            "SettleBets", "# it removes nobody\ngame.SettleBets()", ring_words(names), called=True
        ):
            self.walk(self.table, names)

    def remove_busted(self, scene: Scene) -> None:
        names = [self.names[at] for at in scene.ring]
        bust = [self.names[at] for at in self.players if at not in scene.ring]
        call = f"# bust: {listed(bust) or 'nobody'}\ngame.RemoveBusted()"
        with self.asking("RemoveBusted", call, ring_words(names)):
            self.table.RemoveBusted()
            self.players = dict(zip(scene.ring, self.walk(self.table, names), strict=True))
