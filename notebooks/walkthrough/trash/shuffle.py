"""Every way in which a tempting shuffle can run on three cards. Finding a fair one is coursework."""

from collections import Counter
from itertools import permutations, product
from typing import NamedTuple

from walkthrough.steps import Step, listed
from walkthrough.trash.rules import Card, Pile
from walkthrough.trash.view import captioned, face

START: Pile = (Card("A", 1), Card("A", 2), Card("A", 3))
PLACES = (1, 2, 3)
ORDERS = list(permutations(START))

# One run of the shuffle: the place that was picked for each of the places 1, 2 and 3.
Picks = tuple[int, ...]
# The runs so far. The last is the one on show.
Runs = tuple[Picks, ...]


class Swap(NamedTuple):
    place: int
    pick: int
    afterwards: Pile


def swaps(picks: Picks) -> list[Swap]:
    made, cards = [], START
    for place, pick in zip(PLACES, picks, strict=True):
        source = {place: pick, pick: place}
        cards = tuple(cards[source.get(at, at) - 1] for at in PLACES)
        made.append(Swap(place, pick, cards))
    return made


def ending(picks: Picks) -> Pile:
    return swaps(picks)[-1].afterwards


def written(cards: Pile) -> str:
    return " ".join(map(str, cards))


def every_run() -> list[Step[Runs]]:
    runs = tuple(product(PLACES, repeat=len(PLACES)))
    steps = []
    for count, picks in enumerate(runs, 1):
        says = (
            f"Run {count} picks the places {listed(list(map(str, picks)))}, and ends in "
            f"{written(ending(picks))}. Every run is as likely as any other."
        )
        steps.append(Step("run", says, runs[:count]))
    shares = Counter(map(ending, runs)).values()
    says = (
        f"3 × 3 × 3 = {len(runs)} runs cannot be shared equally among {len(ORDERS)} orders: some get "
        f"{max(shares)} and some {min(shares)}. More swaps cannot mend it, since each triples the runs, "
        "and their number stays odd."
    )
    return [*steps, Step("end", says, runs)]


def view(step: Step[Runs]) -> str:
    picks = step.scene[-1]
    rows = [cards_after("Start", START, ())]
    for place, pick, cards in swaps(picks):
        partner = "itself" if pick == place else f"place {pick}"
        rows.append(cards_after(f"Swap place {place}<br>with {partner}", cards, (place, pick)))
    columns = "".join(column(order, step) for order in ORDERS)
    return (
        f'<div class="dm-felt dm-board dm-shuffling"><div class="dm-swaps">{"".join(rows)}</div>'
        f'<div class="dm-orders">{columns}</div></div>'
    )


def cards_after(what: str, cards: Pile, moved: tuple[int, ...]) -> str:
    faces = (captioned("dm-new" if at in moved else "", face(card), "") for at, card in enumerate(cards, 1))
    return f"<span>{what}</span>{''.join(faces)}"


def column(order: Pile, step: Step[Runs]) -> str:
    """The runs that end in this order, stacked like a bar of a chart."""
    runs = [picks for picks in step.scene if ending(picks) == order]
    chips = ""
    for picks in runs:
        latest = " dm-latest" if step.kind == "run" and picks == step.scene[-1] else ""
        chips += f'<span class="dm-run{latest}"><small>picks</small> {" ".join(map(str, picks))}</span>'
    return f'<div class="dm-order"><b>{written(order)}</b>{chips}<b class="dm-title">{len(runs)}</b></div>'
