"""A match of Patjack as a stream of steps. The ring is drawn from the order of the seats, with no links."""

from collections.abc import Generator, Iterator, Sequence
from random import Random
from typing import NamedTuple

from walkthrough.steps import Step, counted, listed

NAMES = (
    "Ant", "Bear", "Crow", "Deer", "Eel", "Fox", "Goat", "Hare", "Ibis", "Jay", "Koala", "Lynx",
    "Mole", "Newt", "Owl", "Puma", "Quail", "Robin", "Seal", "Toad", "Urchin", "Vole",
    "Wolf", "Xerus", "Yak", "Zebra",
)  # fmt: skip
RANKS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
POINTS = dict(zip(RANKS, [*range(1, 11), 10, 10, 10], strict=True))
PACK = [rank + suit for suit in "♣♦♥♠" for rank in RANKS]
RANK_NAMES = (
    "Ace", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine", "Ten", "Jack", "Queen", "King",
)  # fmt: skip
SUIT_NAMES = {"♣": "Clubs", "♦": "Diamonds", "♥": "Hearts", "♠": "Spades"}
STAKE, CHIP = 100, 10
# Nothing in the rules makes a match end, so the lesson leaves one that goes on this long.
MOST_GAMES = 500


def card_name(card: str) -> str:
    """A card as the handout writes it: "Q♥" is the Queen of Hearts."""
    return f"{RANK_NAMES[RANKS.index(card[:-1])]} of {SUIT_NAMES[card[-1]]}"


class Seat(NamedTuple):
    name: str
    money: int = STAKE
    # Only the cards that can be seen, such as "Q♥": a scene never holds a hidden card.
    cards: tuple[str, ...] = ()
    bet: int = 0
    outcome: str = ""

    @property
    def total(self) -> int:
        return sum(POINTS[card[:-1]] for card in self.cards)


class Scene(NamedTuple):
    seats: tuple[Seat, ...]
    # The seats that are still in play, starting from the first player.
    ring: tuple[int, ...]
    game: int = 0
    # The seat that this step is about.
    focus: int | None = None
    # The assignments that have just changed the ring, with each node named for its player.
    lines: tuple[str, ...] = ()

    def beside(self, seat: int) -> tuple[int, int]:
        """The seats before and after this one."""
        place = self.ring.index(seat)
        return self.ring[place - 1], self.ring[(place + 1) % len(self.ring)]

    def changed(self, seats: dict[int, Seat], focus: int | None = None) -> "Scene":
        everyone = tuple(seats.get(at, seat) for at, seat in enumerate(self.seats))
        return self._replace(seats=everyone, focus=focus, lines=())


Steps = Generator[Step[Scene], None, Scene]


class House:
    """Makes the choices that the rules leave open: the cards, and the automatic players' bets."""

    # The seat of a player who is asked for bets, if there is one.
    guest: int | None = None

    def __init__(self, seed: int) -> None:
        self.random = Random(seed)

    def hands(self, scene: Scene) -> list[tuple[str, str]]:
        cards = sorted(PACK, key=lambda _: self.random.random())
        return list(zip(cards[::2], cards[1::2], strict=True))[: len(scene.ring)]

    def bet(self, scene: Scene, seat: int) -> int:
        # Bold bets keep a match short enough to watch.
        chips = scene.seats[seat].money // CHIP
        return CHIP * max(1, round(chips * self.random.uniform(0.1, 0.8)))


def objection(bet: int, money: int) -> str:
    """Why a bet is not allowed, or nothing if it is."""
    reasons = {
        f"the smallest bet is ${CHIP}": bet < CHIP,
        f"there is only ${money} to bet with": bet > money,
        f"bets go up in steps of ${CHIP}": bet % CHIP != 0,
    }
    return next((reason for reason, applies in reasons.items() if applies), "")


def empty_table(names: Sequence[str]) -> Scene:
    return Scene(tuple(map(Seat, names)), tuple(range(len(names))))


def automatic(players: int) -> tuple[str, ...]:
    if not 2 <= players <= len(NAMES):
        raise ValueError(f"One deck seats 2 to {len(NAMES)} players.")
    return NAMES[:players]


def match(players: int = 4, seed: int = 1) -> list[Step[Scene]]:
    """Every step of one match between automatic players."""
    return list(unfold(automatic(players), House(seed)))


def unfold(names: Sequence[str], house: House) -> Iterator[Step[Scene]]:
    scene = empty_table(names)
    says = f"{len(names)} players sit down with ${STAKE} each, and the last one's Next closes the ring."
    nodes = ["guest" if at == house.guest else name.lower() for at, name in enumerate(names)]
    yield Step("sit", says, scene._replace(lines=(f"{nodes[-1]}.Next = {nodes[0]}",)))
    while len(scene.ring) > 1 and scene.game < MOST_GAMES:
        scene = yield from one_game(scene._replace(game=scene.game + 1), house)
        scene = yield from clear_up(scene, nodes)
    left, games = scene.seats[scene.ring[0]], counted(scene.game, "game")
    if len(scene.ring) == 1:
        says = f"{left.name} wins with ${left.money} after {games}, as the only player left in the ring."
        yield Step("end", says, scene._replace(focus=scene.ring[0]))
    else:
        yield Step("end", f"The lesson leaves the match after {games}, with no winner yet.", scene)


def one_game(scene: Scene, house: House) -> Steps:
    hands = dict(zip(scene.ring, house.hands(scene), strict=True))
    scene = scene.changed({at: scene.seats[at]._replace(cards=hand[:1]) for at, hand in hands.items()})
    yield Step("deal", f"Game {scene.game} begins: each player gets one card face up and one hidden.", scene)
    for at in scene.ring:
        seat = scene.seats[at]
        if at == house.guest:
            says = f"{seat.name} shows the {card_name(seat.cards[0])}, and has ${seat.money} to bet with."
            yield Step("ask", says, scene._replace(focus=at))
        bet = house.bet(scene, at)
        scene = scene.changed({at: seat._replace(bet=bet)}, at)
        yield Step("bet", f"{seat.name} bets ${bet} out of ${seat.money}, and no money moves yet.", scene)
    scene = scene.changed({at: scene.seats[at]._replace(cards=hand) for at, hand in hands.items()})
    yield Step("reveal", "All the bets are in, so the hidden cards are turned over.", scene)
    for at in scene.ring:
        yield (step := compare(scene, at))
        scene = step.scene
    yield (step := settle(scene))
    return step.scene


def standing(total: int, other: int) -> str:
    if total == other:
        return "level with"
    return "higher than" if total > other else "lower than"


def compare(scene: Scene, at: int) -> Step[Scene]:
    seat = scene.seats[at]
    others = [scene.seats[other] for other in dict.fromkeys(scene.beside(at))]
    standings = [standing(seat.total, other.total) for other in others]
    outcome = "stands pat"
    if set(standings) == {"higher than"}:
        outcome = "wins"
    elif set(standings) == {"lower than"}:
        outcome = "loses"
    facts = [f"{words} {other.name}'s {other.total}" for words, other in zip(standings, others, strict=True)]
    says = f"{seat.name}'s {seat.total} is {listed(facts)}, so {seat.name} {outcome}."
    return Step("compare", says, scene.changed({at: seat._replace(outcome=outcome)}, at))


def settle(scene: Scene) -> Step[Scene]:
    change = {"wins": 1, "loses": -1, "stands pat": 0}
    seats = {at: scene.seats[at] for at in scene.ring}
    moves = {at: change[seat.outcome] * seat.bet for at, seat in seats.items()}
    paid, taken = (sum(abs(move) for move in moves.values() if move * sign > 0) for sign in (1, -1))
    scene = scene.changed({at: seat._replace(money=seat.money + moves[at]) for at, seat in seats.items()})
    says = f"The house pays ${paid} to those who won, and takes ${taken} from those who lost."
    return Step("settle", says if paid or taken else "Everyone stands pat, so no money moves.", scene)


def unlink(scene: Scene, at: int, nodes: Sequence[str]) -> Step[Scene]:
    before, after = scene.beside(at)
    leaver, behind, ahead = (scene.seats[seat].name for seat in (at, before, after))
    ring = tuple(other for other in scene.ring if other != at)
    says = f"{leaver} has $0 and is unlinked: {behind}'s Next now points to {ahead}"
    lines = [f"{nodes[before]}.Next = {nodes[after]}"]
    if at == scene.ring[0]:
        says += ", who becomes the first player"
        lines.append(f"game.firstPlayer = {nodes[after]}")
    lines.append(f"game.numPlayers = {len(ring)}")
    return Step("unlink", says + ".", scene._replace(ring=ring, focus=at, lines=tuple(lines)))


def clear_up(scene: Scene, nodes: Sequence[str]) -> Steps:
    for at in [at for at in scene.ring if not scene.seats[at].money]:
        yield (step := unlink(scene, at, nodes))
        scene = step.scene
    scene = scene.changed({at: Seat(seat.name, seat.money) for at, seat in enumerate(scene.seats)})
    yield Step(
        "over", f"Game {scene.game} is over, with {counted(len(scene.ring), 'player')} in the ring.", scene
    )
    return scene
