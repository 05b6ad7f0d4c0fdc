"""Draws one step of Patjack."""

from html import escape

from walkthrough.drawing import BACK, NO_CARD, card_face
from walkthrough.patjack.ring import HIGH, NODE, WIDE, along, arrow, outwards, share_of
from walkthrough.patjack.rules import Scene, Seat, card_name
from walkthrough.steps import Step, counted

OUTCOMES = {"wins": "▲ +${}", "loses": "▼ −${}", "stands pat": "= pat"}


def view(step: Step[Scene]) -> str:
    scene = step.scene
    crowd = "dm-many" if len(scene.seats) > 12 else "dm-few"
    if len(scene.seats) == 2:
        crowd += " dm-two"
    plates = "".join(plate(scene, at) for at in range(len(scene.seats)))
    return (
        f'<div class="dm-room {crowd}"><div class="dm-round"><div class="dm-felt"></div>{ring(step)}</div>'
        f'<div class="dm-centre">{centre(step)}</div><div class="dm-plates">{plates}</div></div>'
    )


def ring(step: Step[Scene]) -> str:
    scene, seats = step.scene, len(step.scene.seats)
    drawn = []
    for at in scene.ring:
        after = scene.beside(at)[1]
        passes_focus = scene.focus is not None and 0 < (scene.focus - at) % seats < (
            (after - at) % seats or seats
        )
        lit = {"sit": after == 0, "unlink": passes_focus, "compare": scene.focus in (at, after)}
        classes = "dm-arrow dm-lit" if lit.get(step.kind) else "dm-arrow"
        label = escape(f"{scene.seats[at].name}'s Next is {scene.seats[after].name}")
        line = arrow(at, after, seats)
        drawn.append(f'<g class="{classes}" role="img" aria-label="{label}">{line}</g>')
    for at in range(seats):
        x, y = along(share_of(at, seats))
        first = f'<circle class="dm-first" r="{NODE + 4}"/>' if at == scene.ring[0] else ""
        drawn.append(
            f'<g class="dm-node{state(scene, at)}" transform="translate({x:.1f} {y:.1f})">'
            f'{first}<circle r="{NODE}"/><text>{at + 1 if at in scene.ring else "✕"}</text></g>'
        )
    return f'<svg viewBox="{-WIDE - 30} {-HIGH - 30} {2 * WIDE + 60} {2 * HIGH + 60}">{"".join(drawn)}</svg>'


def state(scene: Scene, at: int) -> str:
    out = "" if at in scene.ring else " dm-out"
    active = " dm-active" if at == scene.focus else ""
    return out + active


def cards(seat: Seat) -> str:
    shown = [card_face(card[:-1], card[-1], card_name(card)) for card in seat.cards]
    return f'<div class="dm-pair">{"".join([*shown, BACK][:2]) if shown else NO_CARD * 2}</div>'


def plate(scene: Scene, at: int) -> str:
    seat, share = scene.seats[at], share_of(at, len(scene.seats))
    x, y = along(share)
    # The style sheet moves the plate outwards from its node, at right angles to the ring.
    out_x, out_y = outwards(x, y)
    place = f"--x:{x:.1f};--y:{y:.1f};--out-x:{out_x:.3f};--out-y:{out_y:.3f}"
    status = OUTCOMES.get(seat.outcome, "bet ${}" if seat.bet else "").format(seat.bet)
    total = f'<span class="dm-total">{seat.total}</span>' if len(seat.cards) == 2 else ""
    return (
        f'<div class="dm-plate{state(scene, at)}" style="{place}">'
        f'<b class="dm-name"><i>{at + 1} </i>{escape(seat.name)}</b>{cards(seat)}{total}'
        f'<span class="dm-money">${seat.money}</span>'
        f'<span class="dm-status">{status if at in scene.ring else "out"}</span></div>'
    )


def centre(step: Step[Scene]) -> str:
    scene = step.scene
    title = f"Game {scene.game}" if scene.game else "Patjack"
    return (
        f'<div class="dm-title">{title}</div><div class="dm-close-up">{close_up(step)}</div>'
        f'<div class="dm-key">{counted(len(scene.ring), "player")} · ◎ firstPlayer · → Next</div>'
    )


def close_up(step: Step[Scene]) -> str:
    """The hands or the lines that this step is about, large enough for the back of the room."""
    scene = step.scene

    def hand(at: int) -> str:
        seat = scene.seats[at]
        total = f"<b>{seat.total}</b>" if len(seat.cards) == 2 else ""
        name = f'<b class="dm-name">{escape(seat.name)}</b>'
        return f'<div>{cards(seat)}<div class="dm-caption">{name}{total}</div></div>'

    def sign(left: int, right: int) -> str:
        gap = scene.seats[left].total - scene.seats[right].total
        return f'<span class="dm-sign">{"&gt;" if gap > 0 else "&lt;" if gap < 0 else "="}</span>'

    if scene.lines:
        return '<pre class="dm-lines">' + escape("\n".join(scene.lines)) + "</pre>"
    if scene.focus is None:
        return ""
    if step.kind == "end":
        return f'<span class="dm-sign dm-name dm-winner">★ {escape(scene.seats[scene.focus].name)}</span>'
    if step.kind not in ("compare", "settle"):
        return hand(scene.focus)
    before, after = scene.beside(scene.focus)
    return (
        hand(before) + sign(before, scene.focus) + hand(scene.focus) + sign(scene.focus, after) + hand(after)
    )
