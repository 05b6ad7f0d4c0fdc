"""Draws one step of Trash."""

from walkthrough.drawing import BACK, NO_CARD, card_face
from walkthrough.steps import Step
from walkthrough.trash.rules import Card, Scene


def view(step: Step[Scene]) -> str:
    scene = step.scene
    count = len(scene.layouts)
    across = max(((len(layout.cards) + 1) // 2 for layout in scene.layouts), default=1)
    crowd = "dm-one" if count == 1 else "dm-few" if count <= 2 else "dm-many"
    tables = "".join(table(step, seat) for seat in range(count))
    return (
        f'<div class="dm-felt dm-board {crowd}" style="--across:{across}">'
        f'{piles(step)}<div class="dm-tables">{tables}</div></div>'
    )


def face(card: Card | None) -> str:
    return card_face(str(card.number), card.suit) if card else NO_CARD


def captioned(classes: str, card: str, caption: str) -> str:
    return f'<div class="dm-spot {classes}">{card}<span>{caption}</span></div>'


def piles(step: Step[Scene]) -> str:
    scene = step.scene
    top = scene.discards[-1] if scene.discards else None
    return (
        f'<div class="dm-piles"><div class="dm-title">Round {scene.round}</div>'
        + captioned("dm-deck", BACK if scene.deck else NO_CARD, f"Deck · {len(scene.deck)}")
        + captioned(
            "dm-discards dm-new" if step.kind == "discard" else "dm-discards",
            face(top),
            f"Discards · {len(scene.discards)}",
        )
        + captioned("dm-hand dm-new" if scene.hand else "dm-hand", face(scene.hand), "In hand")
        + "</div>"
    )


def table(step: Step[Scene], seat: int) -> str:
    scene = step.scene
    cards, hidden = scene.layouts[seat]
    over = step.kind == "end"
    active = scene.scores[seat] == min(scene.scores) if over else seat == scene.player
    slots = "".join(
        captioned(
            "dm-slot" + " dm-new" * (active and label == scene.filled),
            BACK if label in hidden else face(card),
            str(label),
        )
        for label, card in enumerate(cards, 1)
    )
    marker = ("★ " if over else "▶ ") * active
    added = f" (+{sum(hidden)})" if step.kind == "score" and hidden else ""
    return (
        f'<div class="dm-table{" dm-active" * active}"><div class="dm-head"><b>{marker}Player {seat + 1}</b>'
        f'<span class="dm-score">Score {scene.scores[seat]}{added}</span></div>'
        f'<div class="dm-slots" style="--columns:{(len(cards) + 1) // 2}">{slots}</div></div>'
    )
