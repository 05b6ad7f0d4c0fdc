"""Draws one step of Trash."""

from walkthrough.drawing import BACK, NO_CARD
from walkthrough.steps import Step
from walkthrough.trash.rules import SUITS, Card, Layout, Scene

LONGEST_ROW = 5


def view(step: Step[Scene]) -> str:
    scene = step.scene
    count = len(scene.layouts)
    across = max(map(columns, scene.layouts), default=1)
    crowd = "dm-one" if count == 1 else "dm-few" if count <= 2 else "dm-many"
    tables = "".join(table(step, seat) for seat in range(count))
    return (
        f'<div class="dm-felt dm-board {crowd}" style="--across:{across}">'
        f'{piles(step)}<div class="dm-tables">{tables}</div></div>'
    )


def columns(layout: Layout) -> int:
    """A table is one row, as in the handout, unless it is too long for that."""
    slots = len(layout.cards)
    return slots if slots <= LONGEST_ROW else (slots + 1) // 2


def face(card: Card | None) -> str:
    """A card bears its name as the handout writes it, and the colour of its suit."""
    if card is None:
        return NO_CARD
    size = 50 if card.number < 10 else 36
    return (
        f'<span class="dm-card dm-suit-{SUITS.find(card.suit) % 4}" role="img" aria-label="{card}">'
        '<svg viewBox="0 0 100 140" aria-hidden="true"><rect x="6" y="6" width="88" height="128" rx="5"/>'
        f'<text x="50" y="70" font-size="{size}">{card}</text></svg></span>'
    )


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
            "dm-slot dm-new" if active and label == scene.filled else "dm-slot",
            BACK if label in hidden else face(card),
            str(label),
        )
        for label, card in enumerate(cards, 1)
    )
    classes, marker = "dm-table", ""
    if active:
        classes, marker = "dm-table dm-active", "★ " if over else "▶ "
    added = f" (+{sum(hidden)})" if step.kind == "score" and hidden else ""
    return (
        f'<div class="{classes}"><div class="dm-head"><b>{marker}Player {seat + 1}</b>'
        f'<span class="dm-score">Score {scene.scores[seat]}{added}</span></div>'
        f'<div class="dm-slots" style="--columns:{columns(scene.layouts[seat])}">{slots}</div></div>'
    )
