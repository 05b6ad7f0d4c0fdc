"""Each of the student's classes alone, so that it is tried as soon as it is written.

Whatever a method builds on is tried before it, so that a slip is blamed on its own place.
"""

from itertools import cycle
from typing import Any

from walkthrough.examiner import Examiner, compare, require, same, show
from walkthrough.patjack import probes
from walkthrough.patjack.rules import CHIP, PACK, POINTS, RANKS, STAKE, automatic, objection
from walkthrough.steps import Step, listed

SUITS = {"CLUB": "♣", "DIAMOND": "♦", "HEART": "♥", "SPADE": "♠"}
RANK_WORDS = "Ace Two Three Four Five Six Seven Eight Nine Ten Jack Queen King".split()  # noqa: SIM905


def ring_words(names: list[str]) -> str:
    return f"{' → '.join([*names, names[0]])}\nnumPlayers is {len(names)}"


def attributes(values: dict[str, Any]) -> str:
    return "\n".join(f"{name} is {show(value)}" for name, value in values.items())


def money_words(names: list[str], money: list[Any]) -> str:
    return "\n".join(f"{name} has ${show(amount)}" for name, amount in zip(names, money, strict=True))


def read(sign: tuple[Any, Any]) -> str:
    suit, rank = sign
    require(
        suit in list(SUITS) and rank in range(1, 14), "gives no Card with a Suit and a Rank where one belongs"
    )
    return RANKS[int(rank) - 1] + SUITS[suit]


class TableExaminer(Examiner):
    """What every chapter asks of the student's table."""

    needs = (
        "SuitType",
        "RankType",
        "Card",
        "Deck",
        "Player",
        "PlayerNode",
        "Patjack",
        "AddPlayer",
        "TakeCards",
    )

    def seated(self, names: list[str]) -> tuple[Any, list[Any]]:
        """A new table, and its players."""
        table = self.module.Patjack()
        for name in names:
            table.AddPlayer(name)
        return table, self.walk(table, names)

    def walk(self, table: Any, names: list[str]) -> list[Any]:
        players, got, count, closed = self.inside(probes.follow)(table, len(names))
        did = " → ".join(name if isinstance(name, str) else show(name) for name in got)
        if not closed and len(got) > len(names):
            did += " → …"  # The walk stopped here, but the ring may not.
        did += f"\nnumPlayers is {show(count)}"
        compare(got == [*names, names[0]] and same(count, len(names)), did)
        require(closed, f"{did}\nbut the last Next is another node than firstPlayer")
        return list(players)

    def check_money(self, players: list[Any], names: list[str], right: list[int]) -> None:
        got = [purse["winnings"] for purse in self.inside(probes.purses)(*players)]
        compare(got == right, money_words(names, got))

    def offer(self, player: Any, bet: int, money: int, standing: int) -> None:
        """Judges one bet. `standing` is the one that a refusal leaves in place."""
        reason = objection(bet, money)
        right = {"bet": standing if reason else bet, "winnings": money}
        comment = f"with ${money}; {reason}" if reason else f"with ${money}"
        call = f"# {comment}\nplayer.PlaceBet({bet})"
        words = {True: "takes the bet", False: "raises ValueError"}
        with self.asking("PlaceBet", call, f"{words[not reason]}\n{attributes(right)}"):
            player = self.player(standing, money) if player is None else player
            taken, got = self.inside(probes.offer)(player, player.PlaceBet, bet)
            compare(taken == (not reason) and got == right, f"{words[taken]}\n{attributes(got)}")

    def player(self, bet: int = 0, money: int = STAKE) -> Any:
        player = self.module.Player("Ant")
        player.bet, player.winnings = bet, money
        return player


class ClassesExaminer(TableExaminer):
    title = "Each class alone"

    def __init__(self, work: Any, seed: int) -> None:
        super().__init__(work)

    def examine(self) -> None:
        trials = {
            "Card": [self.cards],
            "Deck": [self.deck],
            "Player": [self.new_player, self.taking, self.betting, self.paying],
            "PlayerNode": [self.node],
            "Patjack": [self.seating, self.settling, self.leaving],
        }
        for name, tries in trials.items():
            for trial in tries:
                trial()
            right = {finding.function: finding for finding in self.findings if finding.verdict == "right"}
            text = "\n\n".join(
                f"{finding.call}\n→ {'; '.join(finding.allowed.splitlines())}" for finding in right.values()
            )
            says = f"Your {name} is tried by itself." if right else f"{name} cannot be tried yet."
            self.take(Step("chapter", says, None, text=text))

    def card(self, rank: int, suit: str) -> Any:
        return self.function("Card")(self.function("SuitType")[suit], self.function("RankType")(rank))

    def cards(self) -> None:
        for number, (rank, word, suit) in enumerate(zip(RANKS, RANK_WORDS, cycle(SUITS), strict=False), 1):
            call, card = f"Card(SuitType.{suit}, RankType.{word.upper()})", None
            with self.asking("Card", call, f"is {rank}{SUITS[suit]}"):
                card = self.card(number, suit)
                sign = read(self.inside(probes.sign_of)(card))
                compare(sign == rank + SUITS[suit], f"is {sign}")
            if card is None:
                return
            with self.asking("Value", f"{call}.Value()", f"returns {POINTS[rank]}"):
                value = card.Value()
                compare(same(value, POINTS[rank]), f"returns {show(value)}")
            words = f"{word} of {suit.title()}s"
            with self.asking("__str__", f"str({call})", f"returns {words!r}"):
                got = str(card)
                compare(got == words, f"returns {show(got)}")

    def deck(self) -> None:
        with self.asking("Deck", "Deck()", "deck holds 52 cards"):
            cards = self.module.Deck().deck
            require(isinstance(cards, list), f"deck is {show(cards)}, which is not a list")
            compare(len(cards) == 52, f"deck holds {len(cards)} cards")
        allowed = "returns each of the 52 cards once, in any order\nthen raises IndexError"
        with self.asking("DealCard", "deck.DealCard()  # 53 times", allowed):
            deck = self.module.Deck()
            signs, raises = self.inside(probes.deal_out)(deck.DealCard)
            dealt = set(map(read, signs))
            require(len(dealt) == 52, f"never returns {' '.join(card for card in PACK if card not in dealt)}")
            require(raises, "raises nothing when the deck is empty")

    def starts_with(self, name: str, arguments: tuple[str, ...], right: dict[str, Any]) -> None:
        with self.asking(name, f"{name}({', '.join(map(repr, arguments))})", attributes(right)):
            made = self.function(name)(*arguments)
            got = {key: getattr(made, key) for key in right}
            compare(got == right, attributes(got))

    def new_player(self) -> None:
        right = {"name": "Ant", "sum": 0, "winnings": STAKE, "bet": 0, "faceUp": None, "faceDown": None}
        self.starts_with("Player", ("Ant",), right)

    def taking(self) -> None:
        call = "player.TakeCards(A♣, 2♦)\nplayer.TakeCards(3♥, K♣)"
        with self.asking("TakeCards", call, "faceUp is 3♥, faceDown is K♣, and sum is 13"):
            player = self.player()
            player.TakeCards(self.card(1, "CLUB"), self.card(2, "DIAMOND"))
            player.TakeCards(self.card(3, "HEART"), self.card(13, "CLUB"))
            [(up, down, total)] = self.inside(probes.holdings)(player)
            did = f"faceUp is {read(up)}, faceDown is {read(down)}, and sum is {show(total)}"
            compare((read(up), read(down), total) == ("3♥", "K♣", 13), did)

    def betting(self) -> None:
        for bet in (CHIP, 60, 0, -CHIP, CHIP // 2, 70, 25):
            self.offer(None, bet, money=60, standing=20)

    def paying(self) -> None:
        for method, money in (("Win", STAKE + 30), ("Lose", STAKE - 30)):
            call = f"# with ${STAKE}, and a bet of $30\nplayer.{method}()"
            with self.asking(method, call, f"winnings is {money}"):
                player = self.player(bet=30)
                getattr(player, method)()
                compare(same(player.winnings, money), f"winnings is {show(player.winnings)}")
        for money in (STAKE, CHIP, 0):
            with self.asking("IsBust", f"# with ${money}\nplayer.IsBust()", f"returns {not money}"):
                bust = self.player(money=money).IsBust()
                compare(same(bust, not money), f"returns {show(bust)}")

    def node(self) -> None:
        with self.asking("PlayerNode", "PlayerNode(p, next)", "P is p, and Next is next"):
            waiting = any(
                finding.function == "Player" and finding.verdict != "right"
                for finding in self.taken[-1].findings
            )
            player = self.inside(probes.anybody)() if waiting else self.player()
            last = self.module.PlayerNode(player, None)
            node = self.module.PlayerNode(player, last)
            require(node.P is player and node.Next is last, "keeps something else in P or Next")

    def seating(self) -> None:
        self.starts_with("Patjack", (), {"firstPlayer": None, "numPlayers": 0})
        for names in (list(automatic(4)[:count]) for count in range(1, 5)):
            call = f"# at a table of {listed(names[:-1]) or 'nobody'}\ngame.AddPlayer({names[-1]!r})"
            with self.asking("AddPlayer", call, ring_words(names)):
                self.seated(names)

    def settling(self) -> None:
        names, sums, right = list(automatic(5)), (17, 12, 12, 15, 8), [110, 100, 100, 110, 90]
        call = f"# the sums are {listed(list(map(str, sums)))}, and each bet is ${CHIP}\ngame.SettleBets()"
        with self.asking("SettleBets", call, money_words(names, right)):
            table, players = self.seated(names)
            for player, total in zip(players, sums, strict=True):
                # In a game everyone holds cards by now, and the method may print them.
                low = min(total - 2, 10)
                player.TakeCards(self.card(low, "CLUB"), self.card(total - low, "HEART"))
                player.bet = CHIP
            table.SettleBets()
            self.check_money(players, names, right)

    def leaving(self) -> None:
        """The hardest cases for RemoveBusted are ones that luck seldom brings."""
        names = list(automatic(5))
        for staying in (["Bear", "Crow", "Eel"], ["Ant", "Deer"]):
            call = f"# of {listed(names)}, only {listed(staying)} have money\ngame.RemoveBusted()"
            with self.asking("RemoveBusted", call, ring_words(staying)):
                table, players = self.seated(names)
                for name, player in zip(names, players, strict=True):
                    player.winnings = CHIP if name in staying else 0
                table.RemoveBusted()
                self.walk(table, staying)
