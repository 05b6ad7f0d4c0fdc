"""The lesson sits at the keyboard: it answers InitializeGame, PlayGame and Main, and reads what they show."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from walkthrough.examiner import Mismatch, function_or_method, last_lines, require, to_the_end
from walkthrough.patjack import probes
from walkthrough.patjack.classes import TableExaminer, money_words, read, ring_words
from walkthrough.patjack.rules import CHIP, MOST_GAMES, STAKE, House, Scene, automatic, unfold
from walkthrough.steps import Step, listed

NAMES = list(automatic(3))
BAD_COUNTS = ("three", "", "2.5", "1", "27")
BAD_BETS = ("ten", "", "-10", "25", str(STAKE + CHIP))
# No card, bet or purse is one of these, so that one on the screen may well be a sum.
ONLY_SUMS = range(11, 20)


class DialogueExaminer(TableExaminer, House):
    """Each question moves the lesson's own match on to its next bet, which is the answer."""

    title = "Your dialogue"

    def __init__(self, work: Any, seed: int) -> None:
        TableExaminer.__init__(self, work)
        House.__init__(self, seed)
        self.transcript = ""
        # What to type before the match goes on, and what was shown before each answer of this call.
        self.script: deque[str] = deque()
        self.shown: list[str] = []
        self.coming: Iterator[Step[Scene]] = iter(())
        self.bets_due = self.careful_games = 0
        # For each game: every number shown before its last bet, and the sums.
        self.evidence: list[tuple[set[int], dict[int, int]]] = []

    def examine(self) -> None:
        self.console.answer_with(self.answer)
        self.initialize()
        with self.asking("PlayGame", "# before the first game", ring_words(NAMES), needed=True):
            table, self.players = self.seated(NAMES)
            self.dealt_to = self.inside(probes.watch_dealing)(self.module.Player)
        self.findings.pop()
        self.start_match(careful_games=8)
        while len(self.scene.ring) > 1:
            self.play_game(table)
        self.main()

    @contextmanager
    def talking(self, function: str, call: str, allowed: str, script: Sequence[str] = ()) -> Iterator[None]:
        self.script, self.shown, self.transcript = deque(script), [], ""
        with self.asking(function, call, allowed, needed=function != "InitializeGame"):
            try:
                yield
            except Mismatch as mismatch:
                self.listen()
                raise Mismatch(f"{mismatch}\n\n{last_lines(self.transcript, 40)}") from None

    def listen(self) -> str:
        self.transcript += (text := self.console.read())
        return str(text)

    def take(self, step: Step[Any]) -> None:
        super().take(
            step if step.kind in ("halt", "wait") else replace(step, text=last_lines(self.transcript))
        )

    def answer(self, prompt: str) -> str:
        self.shown.append(self.listen())
        step = None if self.script else self.next_bet()
        typed = str(step.scene.seats[step.scene.focus or 0].bet) if step else self.script.popleft()
        self.transcript = self.transcript.removesuffix("\n") + f"{typed} ⏎\n"
        if step:
            self.take(step)
        return typed

    def next_bet(self) -> Step[Scene]:
        step = self.go_on_to("bet") if self.bets_due else None
        self.bets_due -= 1
        if not step:
            raise Mismatch("asks one question too many")
        return step

    def go_on_to(self, kind: str) -> Step[Scene] | None:
        for step in self.coming:
            self.scene = step.scene
            if step.kind == kind:
                return step
            self.take(step)
        return None

    def check_refusals(self, bad: Sequence[str]) -> None:
        for typed, reply in zip(bad, self.shown[1:], strict=False):
            require(not self.shown[0].strip().endswith(reply.strip()), f"gives no message after {typed!r}")

    def initialize(self) -> None:
        script = [*BAD_COUNTS, str(len(NAMES)), *NAMES]
        call = f"# typed: {', '.join(map(repr, script))}\ngame.InitializeGame()"
        allowed = f"asks again, with a message, after each bad number\n{ring_words(NAMES)}"
        with self.talking("InitializeGame", call, allowed, script):
            table = self.module.Patjack()
            table.InitializeGame()
            require(not self.script, f"returns without reading {listed(list(map(repr, self.script)))}")
            self.check_refusals(BAD_COUNTS)
            self.walk(table, NAMES)
            self.listen()
        if self.findings[-1].verdict == "right":
            says = "Your InitializeGame refuses five bad numbers, and seats three players."
            self.take(Step("chapter", says, None))

    def start_match(self, careful_games: int) -> None:
        self.coming, self.careful_games = unfold(NAMES, self), careful_games
        self.scene = next(self.coming).scene

    def bet(self, scene: Scene, seat: int) -> int:
        # Small bets that differ show whether each goes to its own player. Then all in ends the match soon.
        money = scene.seats[seat].money
        return (
            CHIP * (1 + seat if scene.game == 1 else 1)
            if scene.game <= self.careful_games and money > 30
            else money
        )

    def hands(self, scene: Scene) -> list[tuple[str, str]]:
        """Asked at a game's first question, by when the cards must have been dealt."""
        names, dealt = [NAMES[at] for at in scene.ring], self.dealt_to()
        did = (
            f"asks for a bet in game {scene.game} having dealt to {listed(list(map(str, dealt))) or 'nobody'}"
        )
        require(set(dealt) == set(names), f"{did}, when {listed(names)} are playing")
        players = [dealt[name] for name in names]
        self.card_names = self.inside(probes.card_names)(*players)
        return [(read(up), read(down)) for up, down, _ in self.inside(probes.holdings)(*players)]

    def play_game(self, table: Any) -> None:
        seats, bad = self.scene.ring, () if self.scene.game else BAD_BETS
        self.bets_due = len(seats)
        call = f"# game {self.scene.game + 1}, for {listed([NAMES[at] for at in seats])}\ngame.PlayGame()"
        allowed = (
            "deals, and shows every face-up card\nasks for each bet, and again with a message after a bad one"
            "\nonly then shows the hidden cards, and any sums"
        )
        with self.talking("PlayGame", call, allowed, bad):
            to_the_end(table.PlayGame)
            require(not self.bets_due, "returns before everyone has made a bet that is allowed")
            self.check_refusals(bad)
            self.check_cards(self.listen())
            reveal = self.go_on_to("reveal")
            assert reveal
            self.check_sums(reveal.scene)
        self.take(reveal)
        over = self.go_on_to("over")
        assert over
        money, staying = [seat.money for seat in over.scene.seats], [NAMES[at] for at in over.scene.ring]
        with self.asking("PlayGame", call, money_words(NAMES, money), called=True):
            self.check_money(self.players, NAMES, money)
        with self.asking("PlayGame", call, ring_words(staying), called=True):
            self.walk(table, staying)
        self.take(over)

    def check_cards(self, afterwards: str) -> None:
        for up, down in self.card_names:
            require(up in self.shown[0], f"does not show the face-up {up} before the first bet")
            # Later on, the same name may be part of a look back at the game before.
            early = self.scene.game == 1 and down in "".join(self.shown)
            require(not early, f"shows the hidden {down} before the last bet")
            require(down in afterwards, f"does not show the hidden {down} after the last bet")

    def check_sums(self, scene: Scene) -> None:
        """A number may match a sum by chance. One that follows a player's sum from game to game does not."""
        numbers = {int(digits) for digits in re.findall(r"\b\d{1,3}\b", "".join(self.shown))}
        self.evidence.append((numbers, {at: scene.seats[at].total for at in scene.ring}))
        always = set.intersection(*(numbers for numbers, _ in self.evidence))
        for at in scene.ring:
            games = [(sums[at], numbers) for numbers, sums in self.evidence if sums[at] in ONLY_SUMS]
            follows = len({total for total, _ in games} - always) >= 3
            did = f"shows {NAMES[at]}'s sum, {scene.seats[at].total}, before the last bet"
            require(not (follows and all(total in numbers for total, numbers in games)), did)

    def main(self) -> None:
        self.start_match(careful_games=1)
        self.bets_due = MOST_GAMES * len(NAMES)
        allowed = "sets up a table\nplays until one player is left\nnames that player in its last line"
        with self.talking("Main", "Main()", allowed, [str(len(NAMES)), *NAMES]):
            to_the_end(function_or_method(self.module, "Main", "Patjack"))
            ending, scene = self.listen(), self.scene
            require(scene.game > 0, "returns before any game is played")
            require(scene.focus == scene.ring[-1], "returns before everyone has made a bet")
            over = self.go_on_to("over")
            assert over
            left = [NAMES[at] for at in over.scene.ring]
            require(len(left) == 1, f"returns while {listed(left)} still have money")
            last = next((line for line in reversed(ending.splitlines()) if any(map(str.isalnum, line))), "")
            named = re.search(rf"(?<![a-z]){left[0]}(?![a-z])", last, re.IGNORECASE)
            require(bool(named), f"does not name the winner, {left[0]}, in its last line")
        self.take(next(self.coming))
