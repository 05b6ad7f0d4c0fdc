"""A game of Trash as a stream of steps. Every scene is immutable, so stepping back costs nothing."""

from collections.abc import Generator, Iterator
from random import Random
from typing import NamedTuple, TypeVar

from walkthrough.steps import Step, counted, listed

T = TypeVar("T")

SUITS = "ABCDEFGHIJ"
MOST_PLAYERS, MOST_ROUNDS = len(SUITS) - 2, 10


class Card(NamedTuple):
    suit: str
    number: int

    def __repr__(self) -> str:
        return f"{self.suit}{self.number}"


Pile = tuple[Card, ...]


class Layout(NamedTuple):
    """One player's table: its cards, slot 1 first, and the labels of the slots that are face down."""

    cards: Pile
    hidden: frozenset[int]


class Scene(NamedTuple):
    sizes: tuple[int, ...]
    scores: tuple[int, ...]
    player: int = 0
    round: int = 1
    layouts: tuple[Layout, ...] = ()
    deck: Pile = ()
    discards: Pile = ()
    hand: Card | None = None
    # The slot that was just filled.
    filled: int | None = None

    @property
    def layout(self) -> Layout:
        return self.layouts[self.player]

    @property
    def who(self) -> str:
        return f"Player {self.player + 1}"


Steps = Generator[Step[Scene], None, Scene]


class Dealer:
    """Makes the choices that the rules leave open."""

    def __init__(self, seed: int) -> None:
        self.random = Random(seed)

    def starter(self, players: int, rounds: int) -> int:
        return self.random.randrange(players)

    def shuffled(self, cards: Pile) -> Pile:
        return tuple(sorted(cards, key=lambda _: self.random.random()))

    def new_deck(self, cards: Pile) -> Pile:
        return self.shuffled(cards)

    def deal(self, sizes: tuple[int, ...], deck: Pile) -> tuple[list[Pile], Pile]:
        """Each player's cards, and the rest of the deck."""
        rows = [deck[sum(sizes[:seat]) :][:size] for seat, size in enumerate(sizes)]
        return rows, deck[sum(sizes) :]


def pack(players: int, rounds: int) -> Pile:
    return tuple(Card(suit, number) for suit in SUITS[: players + 2] for number in range(1, rounds + 4))


def swapped(items: tuple[T, ...], index: int, item: T) -> tuple[T, ...]:
    return (*items[:index], item, *items[index + 1 :])


def empty_table(players: int, rounds: int) -> Scene:
    if not (1 <= players <= MOST_PLAYERS and 1 <= rounds <= MOST_ROUNDS):
        raise ValueError(f"The lesson plays with 1 to {MOST_PLAYERS} players and 1 to {MOST_ROUNDS} slots.")
    return Scene(sizes=(rounds,) * players, scores=(0,) * players)


def game(players: int = 2, rounds: int = 5, seed: int = 1) -> list[Step[Scene]]:
    """Every step of one game. Each table starts with `rounds` slots, like the coursework's `nrounds`."""
    return list(unfold(players, rounds, Dealer(seed)))


def unfold(players: int, rounds: int, dealer: Dealer) -> Iterator[Step[Scene]]:
    scene = empty_table(players, rounds)._replace(player=dealer.starter(players, rounds))
    while True:
        scene = yield from one_round(scene, pack(players, rounds), dealer)
        if 0 in scene.sizes:
            break
        scene = scene._replace(round=scene.round + 1)
    lowest = min(scene.scores)
    winners = [f"Player {seat}" for seat, score in enumerate(scene.scores, 1) if score == lowest]
    result = f"{listed(winners)} {'wins' if len(winners) == 1 else 'tie'} with the lowest total, {lowest}"
    yield Step("end", f"{scene.who} has no slots left, so the game ends: {result}.", scene)


def one_round(scene: Scene, cards: Pile, dealer: Dealer) -> Steps:
    rows, deck = dealer.deal(scene.sizes, dealer.new_deck(cards))
    layouts = tuple(Layout(row, frozenset(range(1, len(row) + 1))) for row in rows)
    scene = scene._replace(layouts=layouts, deck=deck, discards=())
    why = "was picked at random" if scene.round == 1 else "won the last round"
    yield Step("deal", f"Round {scene.round} is dealt face down, and {scene.who}, who {why}, starts.", scene)
    while True:
        if not scene.deck:
            scene = scene._replace(deck=dealer.shuffled(scene.discards[:-1]), discards=scene.discards[-1:])
            yield Step(
                "refill", "The deck is empty, so all discards but the top one become a new deck.", scene
            )
        scene = yield from one_turn(scene)
        if not scene.layout.hidden:
            break
        scene = scene._replace(player=(scene.player + 1) % len(layouts))
    yield (step := score(scene))
    return step.scene


def one_turn(scene: Scene) -> Steps:
    step = draw(scene)
    while step.scene.hand:
        yield step
        step = use(step.scene, step.scene.hand)
    yield step
    return step.scene


def misfit(card: Card, layout: Layout) -> str:
    """Why a card does not fit a table, or nothing if it does."""
    if card.number > len(layout.cards):
        return f"there is no slot {card.number}"
    return "" if card.number in layout.hidden else f"slot {card.number} is already face up"


def draw(scene: Scene) -> Step[Scene]:
    offer = scene.discards[-1] if scene.discards else None
    if offer and not misfit(offer, scene.layout):
        says = f"{scene.who} takes {offer} from the discard pile, because it fits."
        return Step("draw", says, scene._replace(hand=offer, discards=scene.discards[:-1]))
    why = f"the discarded {offer} does not fit" if offer else "the discard pile is empty"
    says = f"{scene.who} draws {scene.deck[-1]} from the deck, because {why}."
    return Step("draw", says, scene._replace(hand=scene.deck[-1], deck=scene.deck[:-1]))


def use(scene: Scene, card: Card) -> Step[Scene]:
    """Places the card in hand, or discards it."""
    (cards, hidden), label = scene.layout, card.number
    if why := misfit(card, scene.layout):
        scene = scene._replace(hand=None, filled=None, discards=(*scene.discards, card))
        return Step("discard", f"{scene.who} discards {card}, because {why}.", scene)
    layouts = swapped(scene.layouts, scene.player, Layout(swapped(cards, label - 1, card), hidden - {label}))
    says = f"Slot {label} was face down, so {scene.who} puts {card} there and picks up {cards[label - 1]}."
    return Step("place", says, scene._replace(layouts=layouts, hand=cards[label - 1], filled=label))


def score(scene: Scene) -> Step[Scene]:
    added = [sum(layout.hidden) for layout in scene.layouts]
    size = scene.sizes[scene.player] - 1
    says = f"{scene.who} is all face up, wins round {scene.round} and goes down to {counted(size, 'slot')}"
    if len(added) > 1:
        others = listed([str(points) for points in added if points])
        says += f"; the face-down labels cost the {'others' if len(added) > 2 else 'other player'} {others}"
    scores = tuple(old + new for old, new in zip(scene.scores, added, strict=True))
    return Step(
        "score", says + ".", scene._replace(scores=scores, sizes=swapped(scene.sizes, scene.player, size))
    )
