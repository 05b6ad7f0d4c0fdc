"""A game of Trash in which the student's functions shuffle, deal, draw and play."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from walkthrough.examiner import MOST_STEPS, Examiner, compare, require, same, show
from walkthrough.steps import Step
from walkthrough.trash.rules import SUITS, Card, Dealer, Layout, Pile, Scene, empty_table, one_turn, unfold

# A fair shuffle leaves this many cards in their order only once in 479 million times.
SURE_TO_MOVE = 12


def their_pile(pile: Pile) -> list[tuple[int, str]]:
    return [(card.number, card.suit) for card in pile]


def our_pile(cards: list[tuple[int, str]]) -> Pile:
    return tuple(Card(suit, int(number)) for number, suit in cards)


def their_table(layout: Layout) -> list[list[object]]:
    return [[label not in layout.hidden, card] for label, card in enumerate(their_pile(layout.cards), 1)]


def in_text(layout: Layout) -> str:
    faces = {label: None if label in layout.hidden else card for label, card in enumerate(layout.cards, 1)}
    return " " + "".join(f" {label}[{card or ' '}]" for label, card in faces.items())


def scores_text(scene: Scene) -> str:
    return ", ".join(f"{number}:{score}" for number, score in enumerate(scene.scores, 1))


def turn_lines(scene: Scene) -> list[str]:
    return [
        f"{scene.who.replace(' ', '')} to play (score={scene.scores[scene.player]}):",
        in_text(scene.layout),
    ]


def difference(got: object, cards: Pile) -> str:
    """How a list differs from these cards in any order; nothing if it does not."""
    right = their_pile(cards)
    if not isinstance(got, list):
        return f"{show(got)} is not a list"
    if strangers := [card for card in got if not (isinstance(card, tuple) and card in right)]:
        return f"{show(strangers[0])} is not one of the cards"
    changes = {"lost": Counter(right) - Counter(got), "doubled": Counter(got) - Counter(right)}
    return "; ".join(f"{change}: {show(list(cards))}" for change, cards in changes.items() if cards)


def holds_lines(printed: str, lines: list[str]) -> bool:
    """Other lines in between are free, and so are spaces at the end of a line."""
    remaining = (line.rstrip() for line in printed.splitlines())
    return all(line in remaining for line in lines)


def entries(values: dict[str, Any]) -> str:
    return "\n".join(f"{key!r}: {show(value)}" for key, value in values.items())


def outcome(returned: object, printed: str, **afterwards: object) -> str:
    changes = "".join(f"\nleaves {name} = {show(value)}" for name, value in afterwards.items())
    return f"returns {show(returned)}{changes}\n" + (
        f"prints\n{printed.rstrip()}" if printed else "prints nothing"
    )


class TrashExaminer(Examiner, Dealer):
    """The student's code makes the dealer's choices, and the game goes on from whatever it chose."""

    title = "Your functions"
    functions = (
        "createDeck", "scramble", "dealTables", "unfilled", "displayCard", "showTable", "showScores",
        "playTurn", "drawCard", "newGame", "viewGame",
    )  # fmt: skip

    def __init__(self, seed: int, players: int, rounds: int) -> None:
        Examiner.__init__(self, empty_table(players, rounds))
        Dealer.__init__(self, seed)
        self.players, self.rounds = players, rounds
        # What their newGame returned. Their viewGame may need a key of their own from it.
        self.game: dict[str, Any] = {}

    def starter(self, players: int, rounds: int) -> int:
        if not self.ready("newGame"):
            return super().starter(players, rounds)
        fixed = {"nplayers": players, "round": 1, "scores": [0] * players, "sizes": list(self.scene.sizes)}
        fixed |= {"suits": players + 2, "cardinality": rounds + 3}
        allowed = f"returns a dict that holds\n{entries(fixed)}\nand 'current', from 0 to {players - 1}"
        with self.asking("newGame", f"newGame({players}, {rounds})", allowed):
            got = self.module.newGame(players, rounds)
            did = f"returns {show(got)}"
            require(isinstance(got, dict), did)
            # Nothing says that the scores and sizes are lists and not tuples.
            self.game = {
                key: list(value) if isinstance(value, tuple) else value for key, value in got.items()
            }
            held = entries({key: self.game[key] for key in fixed if key in self.game})
            held = f"returns a dict that holds\n{held}\n{allowed.splitlines()[-1]}"
            require(got.get("current") in range(players), did)
            compare(all(same(self.game.get(key), value) for key, value in fixed.items()), held)
        return int(got["current"])

    def new_deck(self, cards: Pile) -> Pile:
        self.expect("createDeck", (self.rounds + 3, tuple(SUITS[: self.players + 2])), their_pile(cards))
        return self.shuffled(cards)

    def shuffled(self, cards: Pile) -> Pile:
        if not self.ready("scramble"):
            return super().shuffled(cards)
        given = their_pile(cards)
        with self.asking(
            "scramble", f"scramble({show(given)})", "returns D itself: the same cards, in a random order"
        ):
            got = self.module.scramble(given)
            require(got is given, f"returns {show(got)},\nwhich is not the list that it was given")
            require(not difference(got, cards), f"returns {show(got)}\n{difference(got, cards)}")
            moved = our_pile(got) != cards or len(cards) < SURE_TO_MOVE
            require(moved, f"returns {show(got)},\nwith all {len(cards)} cards in their old order")
        return our_pile(got)

    def deal(self, sizes: tuple[int, ...], deck: Pile) -> tuple[list[Pile], Pile]:
        if not self.ready("dealTables"):
            return super().deal(sizes, deck)
        rest = their_pile(deck)
        allowed = "returns a table of [False, card] lists for each size\ntakes those cards from deck, any way"
        with self.asking("dealTables", f"dealTables({list(sizes)}, {show(rest)})", allowed):
            got = self.module.dealTables(list(sizes), rest)
            did = f"returns {show(got)}\nleaves {len(rest)} of {len(deck)} cards in the deck"
            require(is_face_down(got, sizes), did)
            rows = [[card for _, card in table] for table in got]
            wrong = difference([card for row in (*rows, rest) for card in row], deck)
            require(not wrong, f"{did}\n{wrong}")
        return list(map(our_pile, rows)), our_pile(rest)

    def examine(self) -> None:
        for step in islice(self.steps(), MOST_STEPS):
            self.take(step)

    def steps(self) -> Iterator[Step[Scene]]:
        for step in unfold(self.players, self.rounds, self):
            before, self.scene = self.scene, step.scene
            if step.kind == "draw":
                yield from self.turn(before._replace(player=step.scene.player))
            elif step.kind not in ("place", "discard"):
                if step.kind == "score":
                    self.expect(
                        "showScores", (self.players, list(step.scene.scores)), scores_text(step.scene)
                    )
                yield step

    def turn(self, before: Scene) -> Iterator[Step[Scene]]:
        drawn, *moves = one_turn(before)
        end = moves[-1].scene
        # The helpers come first, so that a slip in one is not blamed on the function that calls it.
        for card in (step.scene.hand for step in (drawn, *moves)):
            if card:
                self.expect("displayCard", (*their_pile((card,)),), str(card))
        self.expect("showTable", (their_table(before.layout),), in_text(before.layout))
        # The whole game is slow to send, so viewGame is asked only in each round's first turns.
        if len(before.discards) <= self.players:
            self.view_game(before)
        if self.ready("drawCard"):
            self.draw(before, drawn.scene)
        yield drawn
        self.scene = end
        self.expect("showTable", (their_table(end.layout),), in_text(end.layout))
        yield from self.chain(drawn.scene, moves) if self.ready("playTurn") else moves[:-1]
        self.expect("unfilled", (their_table(end.layout),), bool(end.layout.hidden))
        yield moves[-1]

    def view_game(self, scene: Scene) -> None:
        state = self.game | {
            "nplayers": self.players,
            "round": scene.round,
            "current": scene.player,
            "scores": list(scene.scores),
            "sizes": list(scene.sizes),
            "suits": self.players + 2,
            "cardinality": self.rounds + 3,
            "tables": list(map(their_table, scene.layouts)),
            "deck": their_pile(scene.deck),
            "discard": their_pile(scene.discards),
        }
        self.expect("viewGame", (state, scene.player), "\n".join(["", *turn_lines(scene)]))

    def draw(self, before: Scene, after: Scene) -> None:
        assert after.hand
        deck, pile, table = their_pile(before.deck), their_pile(before.discards), their_table(before.layout)
        line = f"Drawing {after.hand} from {'discard' if after.deck == before.deck else 'deck'}"
        right = (their_pile((after.hand,))[0], their_pile(after.deck), their_pile(after.discards))
        call = f"deck = {top(deck)}\ndiscard = {top(pile)}\nT = {table}\n"
        call += f"drawCard(deck, discard, {len(table)}, T)"
        with self.asking("drawCard", call, drawing(*right, line)):
            got = self.function("drawCard")(deck, pile, len(table), table)
            printed = self.console.read()
            did = drawing(got, deck, pile, printed)
            compare(same(got, right[0]) and (deck, pile) == right[1:] and holds_lines(printed, [line]), did)
            require(table == their_table(before.layout), f"{did}\nand changes T to {show(table)}")

    def chain(self, start: Scene, moves: list[Step[Scene]]) -> Iterator[Step[Scene]]:
        """One call plays the whole chain. Yields the placements, up to the first that it did not make."""
        assert start.hand
        end, [card], table = moves[-1].scene, their_pile((start.hand,)), their_table(start.layout)
        held = [start.hand, *(move.scene.hand for move in moves[:-1])]
        lines = [f"Playing {played} on location {played.number}" for played in held[:-1] if played]
        lines += [f"Discarding {held[-1]}", in_text(end.layout)]
        discard, right = their_pile(end.discards)[-1], their_table(end.layout)
        question = (
            "playTurn",
            f"T = {table}\nplayTurn({card}, T)",
            outcome(discard, "\n".join(lines), T=right),
        )
        self.scene = moves[0].scene
        with self.asking(*question):
            got = self.function("playTurn")(card, table)
            printed = self.console.read()
            did = outcome(got, printed, T=table)
        self.findings.pop()  # It has only returned so far; each step is judged below.
        for count, move in enumerate(moves, 1):
            self.scene, label = move.scene, move.scene.filled
            with self.asking(*question, called=True):
                if label:
                    placed = table[label - 1 : label] == [right[label - 1]]
                    compare(placed and holds_lines(printed, lines[:count]), did)
                else:
                    compare(same(got, discard) and table == right and holds_lines(printed, lines), did)
            if label:
                yield move


def is_face_down(tables: object, sizes: tuple[int, ...]) -> bool:
    if not isinstance(tables, list | tuple) or not all(isinstance(table, list) for table in tables):
        return False
    slots = [slot for table in tables for slot in table]
    pairs = all(isinstance(slot, list) and len(slot) == 2 and same(slot[0], False) for slot in slots)
    return pairs and tuple(map(len, tables)) == sizes


def top(pile: list[Any]) -> str:
    """A pile by its top, which is the end that matters."""
    return show(pile) if len(pile) <= 3 else f"[..., {show(pile[-3:])[1:]}  # {len(pile)} cards"


def drawing(card: object, deck: list[Any], pile: list[Any], printed: str) -> str:
    first, rest = outcome(card, printed).split("\n", 1)
    return f"{first}\nleaves deck = {top(deck)}\nleaves discard = {top(pile)}\n{rest}"
