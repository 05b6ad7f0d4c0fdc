"""Draws the lines that have been run, beside the nodes and arrows that they have made."""

from html import escape

from walkthrough.patjack.lines import NODES, Lines, attribute, reachable, values
from walkthrough.steps import Step

# The nodes stand in a row, as in the handout. These are the middle of each, and half of its size.
ACROSS = dict(zip(NODES, (110, 290, 470), strict=True))
DOWN, HALF_WIDTH, HALF_HEIGHT = 190, 48, 24
TOP, BOTTOM = DOWN - HALF_HEIGHT, DOWN + HALF_HEIGHT


def view(step: Step[Lines]) -> str:
    *earlier, latest = step.scene
    listing = "".join(escape(line.code) + "\n" for line in earlier) + f"<mark>{escape(latest.code)}</mark>"
    return (
        f'<div class="dm-felt dm-board dm-links"><pre class="dm-lines">{listing}</pre>'
        f'<svg viewBox="0 0 580 310">{diagram(step.scene)}</svg></div>'
    )


def diagram(lines: Lines) -> str:
    held, changed = values(lines), attribute(lines[-1])

    def group(name: str, drawing: str) -> str:
        classes = "dm-arrow dm-lit" if name == changed else "dm-arrow"
        return f'<g class="{classes}" role="img" aria-label="{name} is {held[name]}">{drawing}</g>'

    drawn = [
        group("game.firstPlayer", first_player(held["game.firstPlayer"])),
        group("game.numPlayers", f'<text x="470" y="24">numPlayers is {held["game.numPlayers"]}</text>'),
    ]
    for node in NODES:
        if f"{node}.Next" in held:
            out = "" if node in reachable(held) else " dm-out"
            drawn.append(
                f'<g class="dm-node{out}"><rect x="{ACROSS[node] - HALF_WIDTH}" y="{TOP}" rx="8" '
                f'width="{2 * HALF_WIDTH}" height="{2 * HALF_HEIGHT}"/>'
                f'<text x="{ACROSS[node]}" y="{DOWN}">{node}</text></g>'
            )
            drawn.append(group(f"{node}.Next", next_arrow(node, held[f"{node}.Next"])))
    return "".join(drawn)


def first_player(node: str) -> str:
    if node not in NODES:
        return '<text x="110" y="24">firstPlayer is None</text>'
    end = ACROSS[node] - 20
    return '<text x="90" y="24">firstPlayer</text>' + arrow((90, 42), (90, 80), (end, 80), (end, TOP))


def next_arrow(node: str, following: str) -> str:
    """An arrow to the next node along is straight. One that skips goes above, and one that returns below."""
    start = ACROSS[node]
    if following not in NODES:
        return f'<text x="{start}" y="{BOTTOM + 22}">Next is None</text>'
    end, gap = ACROSS[following], NODES.index(following) - NODES.index(node)
    if gap == 1:
        return arrow((start + HALF_WIDTH, DOWN), (end - HALF_WIDTH, DOWN))
    if gap > 1:
        return arrow((start + 20, TOP), (start + 20, TOP - 40), (end + 20, TOP - 40), (end + 20, TOP))
    # A longer way back runs lower, and ends further left, so that no two arrows overlap.
    depth, end = BOTTOM + 36 - 22 * gap, end - 12 + 12 * gap
    return arrow((start + 24, BOTTOM), (start + 24, depth), (end, depth), (end, BOTTOM))


def arrow(*points: tuple[int, int]) -> str:
    """A line through the points, whose last stretch runs right, down or up to its head."""
    (_, from_y), (x, y) = points[-2:]
    angle, short_of_the_head = 0, (x - 8, y)
    if y != from_y:
        angle, short_of_the_head = (90, (x, y - 8)) if y > from_y else (-90, (x, y + 8))
    line = " ".join(f"{across},{down}" for across, down in (*points[:-1], short_of_the_head))
    head = f'<path d="M0,0L-15,-7V7Z" transform="translate({x} {y}) rotate({angle})"/>'
    return f'<polyline points="{line}"/>{head}'
