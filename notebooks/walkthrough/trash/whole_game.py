"""The student's `play` plays whole games, and the lesson then follows each by the rules, call by call."""

import re
from ast import literal_eval
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from typing import Any, NamedTuple

import autograder
from walkthrough.examiner import Difference, Examiner, Halt, Mismatch, compare, require, show
from walkthrough.steps import Step, counted
from walkthrough.trash import probes
from walkthrough.trash.mine import (
    difference,
    is_face_down,
    our_pile,
    scores_text,
    their_pile,
    their_table,
    top,
    turn_lines,
)
from walkthrough.trash.rules import Dealer, Pile, Scene, empty_table, unfold
from walkthrough.verdict import Verdict

FOLLOWED = ("newGame", "dealTables", "drawCard", "playTurn")
MOST_CALLS = 300
# Short games follow, until there has been a tie, and a win for someone who did not finish.
SHORT_GAME, MOST_SHORT_GAMES = (4, 2), 40
# A line of this form says what happened, so it cannot be passed over as an extra one.
CLAIM = re.compile(
    r"Player\d+ will start the game\.|Round\d+:|Round\d+ complete: player \d+ wins the round\."
    r"|Current scores: \d+:-?\d+(, \d+:-?\d+)*|The winner is Player\d+, with a final score of -?\d+\."
)


class Enough(AssertionError):
    """The game has gone on for as long as the lesson follows one."""


class Call(NamedTuple):
    name: str
    given: list[Any]
    result: Any
    afterwards: list[Any]


class PlayExaminer(Examiner, Dealer):
    """The dealer's choices are those that the student's game made."""

    title = "Your play"
    functions = ("play",)

    def __init__(self, seed: int, players: int, rounds: int) -> None:
        Examiner.__init__(self)
        Dealer.__init__(self, seed)
        self.size = players, rounds
        self.calls: deque[Call] = deque()

    def is_wanted(self, verdict: Verdict) -> bool:
        # A play that has gaps left is followed up to the first of them.
        return verdict.is_first("play") or super().is_wanted(verdict)

    def examine(self) -> None:
        self.inside(probes.listen)(self.module, FOLLOWED, self.hear)
        seen = self.game(*self.size)
        for _ in range(MOST_SHORT_GAMES):
            if len(seen) == 2:
                return
            start, news = len(self.taken), self.game(*SHORT_GAME) - seen
            if not news:
                del self.taken[start:]
            seen |= news

    def game(self, players: int, rounds: int) -> set[str]:
        """Which of the rare endings it had."""
        self.play(players, rounds)
        if not self.calls and not self.ready("play"):
            raise Halt("The game cannot go on until play is ready.")
        try:
            self.follow(players, rounds)
        except Enough:
            return set()
        scores, lowest = self.scene.scores, min(self.scene.scores)
        endings = {"tie": scores.count(lowest) > 1, "upset": scores[self.scene.player] > lowest}
        return {name for name, came in endings.items() if came}

    def hear(self, text: str) -> None:
        call = Call(*literal_eval(text))
        # A game is left between turns, if it has any.
        if len(self.calls) >= MOST_CALLS * (1 if call.name == "drawCard" else 2):
            raise Enough
        self.calls.append(call)

    def play(self, players: int, rounds: int) -> None:
        self.call, self.scene = f"play({players}, {rounds})", empty_table(players, rounds)
        # What cut the game short. It counts only once the steps before it have proved right.
        self.ending: BaseException | None = None
        self.calls.clear()
        self.console.read()
        try:
            # A whole program may end with exit().
            with self.calling(), suppress(SystemExit):
                self.function("play")(players, rounds)
        except (autograder.StudentError, autograder.Stopped, Enough) as ending:
            self.ending = ending
        self.lines = [line.rstrip() for line in self.console.read().splitlines()]
        self.place, self.true_lines = 0, {f"Current scores: {scores_text(self.scene)}"}
        self.orders: list[Pile] = []

    def follow(self, players: int, rounds: int) -> None:
        for step in unfold(players, rounds, self):
            before, self.scene = self.scene, step.scene
            scene, number = step.scene, step.scene.player + 1
            if step.kind == "deal":
                self.printed(f"Round{scene.round}:")
            elif step.kind == "draw":
                self.turn(before._replace(player=scene.player), scene)
            elif step.kind == "score":
                self.printed(f"Round{scene.round} complete: player {number} wins the round.")
                self.scores(scene)
            elif step.kind == "end":
                self.finish(scene)
            self.take(step)

    @contextmanager
    def judging(self, allowed: str) -> Iterator[None]:
        with self.asking("play", self.call, allowed, called=True):
            try:
                yield
            except Mismatch:
                if self.ending and not self.calls:
                    raise self.ending from None
                raise

    def next_call(self, name: str, arguments: int) -> Call:
        """It stays in `calls` until it has been judged."""
        require(bool(self.calls), f"ends without calling {name}")
        require(self.calls[0].name == name, f"calls {self.calls[0].name} here instead")
        require(len(self.calls[0].given) >= arguments, f"gives {name} only {show(self.calls[0].given)}")
        return self.calls[0]

    def printed(self, line: str) -> None:
        """The line comes later in this round's output. Other lines in between are free."""
        rest, heading = self.lines[self.place :], f"Round{self.scene.round + 1}:"
        rest = rest[: rest.index(heading)] if heading in rest else rest
        with self.judging(f"prints\n{line}"):
            if line not in rest:
                likest = get_close_matches(line, set(rest[:200]) - self.true_lines, 1)
                raise Difference(f"prints\n{likest[0]}") if likest else Mismatch("prints no such line here")
        self.place += rest.index(line) + 1
        self.true_lines.add(line)

    def scores(self, scene: Scene) -> None:
        line = f"Current scores: {scores_text(scene)}"
        if line not in self.lines[self.place :] and not self.ending:
            # Their showScores has not been tried on these scores, and its slip is not play's.
            play_block = self.blocks
            self.expect("showScores", (len(scene.scores), list(scene.scores)), scores_text(scene))
            self.blocks = play_block
        self.printed(line)

    def starter(self, players: int, rounds: int) -> int:
        with self.judging(f"calls newGame({players}, {rounds})"):
            call = self.next_call("newGame", 2)
            compare(call.given[:2] == [players, rounds], f"calls newGame({show(call.given)[1:-1]})")
        allowed = f"returns a dict whose 'current' is from 0 to {players - 1}"
        with self.asking("newGame", f"newGame({players}, {rounds})", allowed, called=True):
            require(call.result in range(players), f"gives {show(call.result)} as 'current'")
        self.calls.popleft()
        self.printed(f"Player{call.result + 1} will start the game.")
        says = f"Now your {self.call} plays a whole game, and the lesson follows its calls and printed lines."
        self.take(Step("chapter", says, None))
        return int(call.result)

    def new_deck(self, cards: Pile) -> Pile:
        allowed = f"calls dealTables with a newly scrambled deck: the {len(cards)} cards from "
        with self.judging(allowed + " to ".join(map(show, their_pile((cards[0], cards[-1]))))):
            deck = self.next_call("dealTables", 2).given[1]
            require(not difference(deck, cards), f"gives it {show(deck)}\n{difference(deck, cards)}")
            require(
                our_pile(deck) not in (cards, *self.orders), f"gives it {show(deck)},\nnot newly scrambled"
            )
        self.orders.append(our_pile(deck))
        return self.orders[-1]

    def deal(self, sizes: tuple[int, ...], deck: Pile) -> tuple[list[Pile], Pile]:
        with self.judging(f"deals tables of the sizes {list(sizes)}"):
            # One call for each player is as good as one for all.
            deals = [self.next_call("dealTables", 2)]
            while len(deals) < len(self.calls) and self.calls[len(deals)].name == "dealTables":
                deals.append(self.calls[len(deals)])
            tables = [table for call in deals for table in call.result or ()]
            got = [len(table) if isinstance(table, list) else table for table in tables]
            compare(is_face_down(tables, sizes), f"deals tables of the sizes {show(got)}")
            rows, rest = [[card for _, card in table] for table in tables], deals[-1].afterwards[1]
            wrong = difference([card for row in (*rows, rest) for card in row], deck)
            require(not wrong, f"does not deal them all from this round's deck\n{wrong}")
        for _ in deals:
            self.calls.popleft()
        # Nothing forbids another shuffle between the deal and the first turn.
        drawn_from = self.calls[0].given[0] if self.calls and self.calls[0].given else rest
        return list(map(our_pile, rows)), our_pile(
            rest if difference(drawn_from, our_pile(rest)) else drawn_from
        )

    def shuffled(self, cards: Pile) -> Pile:
        with self.judging("scrambles all discards but the top one into a new deck, since the deck is empty"):
            deck = self.next_call("drawCard", 4).given[0]
            require(not difference(deck, cards), f"gives drawCard {show(deck)}\n{difference(deck, cards)}")
            require(our_pile(deck) not in (cards, cards[::-1]), "leaves the new deck in the discards' order")
        return our_pile(deck)

    def turn(self, before: Scene, drawn: Scene) -> None:
        assert drawn.hand
        table, [card] = their_table(before.layout), their_pile((drawn.hand,))
        piles = {"deck": their_pile(before.deck), "discard": their_pile(before.discards)}
        self.called("drawCard", piles | {"size": len(table), "T": table})
        self.called("playTurn", {"c": card, "T": table})
        for line in turn_lines(before):
            self.printed(line)

    def called(self, name: str, right: dict[str, Any]) -> None:
        def words(values: list[Any]) -> str:
            lines = (
                f"{key} = {top(value) if key in ('deck', 'discard') and type(value) is list else show(value)}"
                for key, value in zip(right, values, strict=False)
            )
            return "\n".join([f"calls {name} with", *lines])

        with self.judging(words(list(right.values()))):
            given = self.next_call(name, len(right)).given[: len(right)]
            compare(given == list(right.values()), words(given))
        self.calls.popleft()

    def finish(self, scene: Scene) -> None:
        with self.judging("ends the game, since a table has no slots left"):
            require(not self.calls, f"goes on to call {self.calls[0].name if self.calls else ''}")
        end = self.place
        for number, score in enumerate(scene.scores, 1):
            if score == min(scene.scores):
                self.place = end  # Tied winners may come in any order.
                self.printed(f"The winner is Player{number}, with a final score of {score}.")
        with self.judging(
            f"returns, having printed only what happened in its {counted(scene.round, 'round')}"
        ):
            untrue = [line for line in self.lines if CLAIM.fullmatch(line) and line not in self.true_lines]
            require(not untrue and not self.ending, "\n".join(["prints", *untrue[:5]]))
