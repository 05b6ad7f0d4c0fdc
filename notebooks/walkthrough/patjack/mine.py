"""Patjack with the student's classes: first their cards and players alone, and then their whole ring."""

from itertools import islice, takewhile
from typing import Any

from walkthrough.examiner import MOST_STEPS, Examiner, compare, require, same, show
from walkthrough.patjack import probes
from walkthrough.patjack.rules import (
    CHIP,
    PACK,
    POINTS,
    RANK_NAMES,
    RANKS,
    STAKE,
    House,
    Scene,
    Seat,
    automatic,
    card_name,
    empty_table,
    objection,
    unfold,
)
from walkthrough.steps import Step, listed

SUITS = {"♣": "CLUB", "♦": "DIAMOND", "♥": "HEART", "♠": "SPADE"}
# Each card, by the names of its Suit and its Rank.
CARDS = {(SUITS[card[-1]], RANK_NAMES[RANKS.index(card[:-1])].upper()): card for card in PACK}
SIGNS = {card: sign for sign, card in CARDS.items()}
GAMES_WITHOUT_A_RING = 3


def read(sign: tuple[Any, Any]) -> str:
    require(sign in list(CARDS), "gives no Card with a Suit and a Rank where one belongs")
    return CARDS[sign]


def attributes(values: dict[str, Any]) -> str:
    return "\n".join(f"{name} is {show(value)}" for name, value in values.items())


def hand_words(up: str, down: str, total: object) -> str:
    return f"faceUp is the {card_name(up)}\nfaceDown is the {card_name(down)}\nsum is {show(total)}"


def ring_words(names: list[str]) -> str:
    return f"{' → '.join([*names, names[0]])}\nnumPlayers is {len(names)}"


def money_words(names: list[str], money: list[Any]) -> str:
    return "\n".join(f"{name} has ${show(amount)}" for name, amount in zip(names, money, strict=True))


def require_different(cards: list[str]) -> None:
    twice = [card_name(card) for card in dict.fromkeys(cards) if cards.count(card) > 1]
    require(not twice, f"deals the {listed(twice)} more than once")


class TableExaminer(Examiner, House):
    """The student's code deals, and the rules go on from whatever cards it dealt."""

    def __init__(self, seed: int, players: int) -> None:
        self.names = automatic(players)
        Examiner.__init__(self, empty_table(self.names))
        House.__init__(self, seed)
        # The student's Player in each seat.
        self.players: dict[int, Any] = {}

    def make(self, name: str, arguments: tuple[str, ...], right: dict[str, Any]) -> Any:
        """A new object of one of their classes, which starts with these attributes."""
        with self.asking(f"{name}.__init__", f"{name}({', '.join(map(repr, arguments))})", attributes(right)):
            made = self.function(name)(*arguments)
            got = {key: getattr(made, key) for key in right}
            compare(got == right, attributes(got))
        return made


class PlayersExaminer(TableExaminer):
    """The lesson keeps the ring, so each class plays its part as soon as it is written."""

    title = "Your cards and players"
    functions = (
        "Card.__init__", "Card.Value", "Card.__str__", "Deck.__init__", "Deck.DealCard", "Player.__init__",
        "Player.TakeCards", "Player.PlaceBet", "Player.Win", "Player.Lose", "Player.IsBust",
    )  # fmt: skip

    def __init__(self, seed: int, players: int) -> None:
        super().__init__(seed, players)
        self.last_dealt: list[str] = []

    def examine(self) -> None:
        checks = {"sit": self.sit, "bet": self.place_bet, "reveal": self.reveal, "settle": self.settle}
        for step in takewhile(lambda step: step.scene.game <= GAMES_WITHOUT_A_RING, unfold(self.names, self)):
            before, self.scene = self.scene, step.scene
            if step.kind in checks:
                checks[step.kind](before, step.scene)
            self.take(step)

    def sit(self, _: Scene, scene: Scene) -> None:
        if self.ready("Player.__init__"):
            start = {"sum": 0, "winnings": STAKE, "bet": 0, "faceUp": None, "faceDown": None}
            for at, name in enumerate(self.names):
                self.players[at] = self.make("Player", (name,), {"name": name} | start)

    def player(self, method: str, at: int, seat: Seat) -> Any:
        """Their player with this seat's money and bet, or None if the method cannot be called yet."""
        if not self.ready("Player.__init__", f"Player.{method}"):
            return None
        player = self.players[at]
        player.winnings, player.bet = seat.money, seat.bet
        return player

    def hands(self, scene: Scene) -> list[tuple[str, str]]:
        if not self.ready("Card.__init__", "Deck.__init__", "Deck.DealCard"):
            return super().hands(scene)
        # A deck is made of their cards, and a slip in those is not the deck's.
        self.card(PACK[0])
        with self.asking("Deck.__init__", "deck = Deck()", "deck holds 52 cards"):
            deck = self.function("Deck")()
            size = self.inside(probes.size_of)(deck)
            compare(size == len(PACK), f"deck holds {size} cards")
        count = 2 * len(scene.ring)
        allowed = f"returns {count} different cards, picked at random\nleaves {size - count} in the deck"
        with self.asking("Deck.DealCard", f"deck.DealCard()  # {count} times", allowed):
            dealt = list(map(read, self.inside(probes.deal)(deck.DealCard, count)))
            left = self.inside(probes.size_of)(deck)
            require(left == size - count, f"leaves {left} in the deck")
            require_different(dealt)
            start = ", ".join(map(card_name, dealt[:4]))
            require(dealt != self.last_dealt, f"deals just what the last game's deck dealt:\n{start}, …")
        self.last_dealt = dealt
        return list(zip(dealt[::2], dealt[1::2], strict=True))

    def card(self, card: str) -> Any:
        """Their Card, once it has shown its value and its name."""
        suit, rank = SIGNS[card]
        call, name = f"Card(SuitType.{suit}, RankType.{rank})", card_name(card)
        with self.asking("Card.__init__", call, f"is the {name}"):
            made = self.function("Card")(self.function("SuitType")[suit], self.function("RankType")[rank])
            got = read(self.inside(probes.sign_of)(made))
            compare(got == card, f"is the {card_name(got)}")
        if self.ready("Card.Value"):
            with self.asking("Card.Value", f"{call}.Value()", f"returns {POINTS[card[:-1]]}"):
                value = made.Value()
                compare(same(value, POINTS[card[:-1]]), f"returns {show(value)}")
        if self.ready("Card.__str__"):
            with self.asking("Card.__str__", f"str({call})", f"returns {name!r}"):
                text = str(made)
                compare(text == name, f"returns {show(text)}")
        return made

    def reveal(self, _: Scene, scene: Scene) -> None:
        if not self.ready("Card.__init__"):
            return
        for at in scene.ring:
            seat = scene.seats[at]
            cards = list(map(self.card, seat.cards))
            if not self.ready("Card.Value") or (player := self.player("TakeCards", at, seat)) is None:
                continue
            call = f"# {seat.name} is dealt the {listed(list(map(card_name, seat.cards)))}"
            right = hand_words(seat.cards[0], seat.cards[1], seat.total)
            with self.asking("Player.TakeCards", f"{call}\nplayer.TakeCards(faceUp, faceDown)", right):
                player.TakeCards(*cards)
                [(up, down, total)] = self.inside(probes.holdings)(player)
                held = (read(up), read(down))
                compare(held == seat.cards and same(total, seat.total), hand_words(*held, total))

    def place_bet(self, before: Scene, scene: Scene) -> None:
        """The bet that the picture shows, and then each kind that must be refused."""
        assert scene.focus is not None
        seat = scene.seats[scene.focus]
        if (player := self.player("PlaceBet", scene.focus, before.seats[scene.focus])) is None:
            return
        words = {True: "takes the bet", False: "raises ValueError"}
        for bet in (seat.money, seat.bet, 0, CHIP + CHIP // 2, seat.money + CHIP):
            reason = objection(bet, seat.money)
            right = {"bet": seat.bet if reason else bet, "winnings": seat.money}
            comment = "; ".join(filter(None, [f"{seat.name} has ${seat.money}", reason]))
            allowed = f"{words[not reason]}\n{attributes(right)}"
            with self.asking("Player.PlaceBet", f"# {comment}\nplayer.PlaceBet({bet})", allowed):
                taken, got = self.inside(probes.offer)(player, player.PlaceBet, bet)
                compare(taken == (not reason) and got == right, f"{words[taken]}\n{attributes(got)}")

    def settle(self, before: Scene, scene: Scene) -> None:
        for at in scene.ring:
            had, seat = before.seats[at], scene.seats[at]
            method = {"wins": "Win", "loses": "Lose"}.get(seat.outcome)
            if method and (player := self.player(method, at, had)) is not None:
                call = f"# {seat.name} has ${had.money}, and has bet ${had.bet}\nplayer.{method}()"
                with self.asking(f"Player.{method}", call, f"winnings is {seat.money}"):
                    getattr(player, method)()
                    money = player.winnings
                    compare(same(money, seat.money), f"winnings is {show(money)}")
            if (player := self.player("IsBust", at, seat)) is not None:
                call = f"# {seat.name} has ${seat.money}\nplayer.IsBust()"
                with self.asking("Player.IsBust", call, f"returns {not seat.money}"):
                    bust = player.IsBust()
                    compare(same(bust, not seat.money), f"returns {show(bust)}")


class MatchExaminer(TableExaminer):
    """Each step builds on the student's ring from the one before, so the lesson can take none for them."""

    title = "A match on your ring"
    functions = (
        "Patjack.__init__", "Patjack.AddPlayer", "Patjack.DealCards", "Patjack.SettleBets",
        "Patjack.RemoveBusted",
    )  # fmt: skip

    def examine(self) -> None:
        checks = {"sit": self.sit, "settle": self.settle, "over": self.remove_busted}
        self.take(Step("chapter", "Now a whole match is played on your own ring.", self.scene))
        for step in islice(unfold(self.names, self), MOST_STEPS):
            self.scene = step.scene
            if step.kind in checks:
                checks[step.kind](step.scene)
            self.take(step)

    def walk(self, names: list[str]) -> list[Any]:
        """The players of their ring, which must hold just these names."""
        players, got, count, closed = self.inside(probes.follow)(self.table, len(names))
        did = " → ".join(name if isinstance(name, str) else show(name) for name in got)
        if not closed and len(got) > len(names):
            did += " → …"  # The walk stopped here, but the ring may not.
        did += f"\nnumPlayers is {show(count)}"
        compare(got == [*names, names[0]] and same(count, len(names)), did)
        require(closed, f"{did}\nbut the last Next is another node than firstPlayer")
        return list(players)

    def sit(self, scene: Scene) -> None:
        self.table = self.make("Patjack", (), {"firstPlayer": None, "numPlayers": 0})
        for count, name in enumerate(self.names, 1):
            names = list(self.names[:count])
            with self.asking("Patjack.AddPlayer", f"game.AddPlayer({name!r})", ring_words(names)):
                self.table.AddPlayer(name)
                self.players = dict(enumerate(self.walk(names)))

    def hands(self, scene: Scene) -> list[tuple[str, str]]:
        allowed = "gives each player two cards from a new deck, any two\nsets each sum to their value"
        with self.asking("Patjack.DealCards", "game.DealCards()", allowed):
            self.table.DealCards()
            held = self.inside(probes.holdings)(*self.players.values())
            left_out = [self.names[at] for at, (up, *_) in zip(scene.ring, held, strict=True) if not any(up)]
            require(not left_out, f"gives no cards to {listed(left_out)}")
            hands = [(read(up), read(down)) for up, down, _ in held]
            require_different([card for hand in hands for card in hand])
            for at, hand, (*_, total) in zip(scene.ring, hands, held, strict=True):
                did = f"leaves {self.names[at]} so:\n{hand_words(*hand, total)}"
                require(same(total, Seat("", cards=hand).total), did)
        return hands

    def settle(self, scene: Scene) -> None:
        seats = [scene.seats[at] for at in scene.ring]
        names, right = [seat.name for seat in seats], [seat.money for seat in seats]
        sums = ", ".join(f"{seat.name} {seat.total} (bet ${seat.bet})" for seat in seats)
        with self.asking("Patjack.SettleBets", f"# {sums}\ngame.SettleBets()", money_words(names, right)):
            for player, seat in zip(self.players.values(), seats, strict=True):
                player.bet = seat.bet
            self.table.SettleBets()
            got = [purse["winnings"] for purse in self.inside(probes.purses)(*self.players.values())]
            compare(got == right, money_words(names, got))
        call = "# it removes nobody\ngame.SettleBets()"
        with self.asking("Patjack.SettleBets", call, ring_words(names), called=True):
            self.walk(names)

    def remove_busted(self, scene: Scene) -> None:
        names = [self.names[at] for at in scene.ring]
        bust = [self.names[at] for at in self.players if at not in scene.ring]
        call = f"# bust: {listed(bust) or 'nobody'}\ngame.RemoveBusted()"
        with self.asking("Patjack.RemoveBusted", call, ring_words(names)):
            self.table.RemoveBusted()
            self.players = dict(zip(scene.ring, self.walk(names), strict=True))
