"""Where the seats are, and the `Next` arrows between them."""

from bisect import bisect
from functools import cache
from itertools import accumulate, pairwise
from math import atan2, cos, degrees, dist, hypot, pi, sin, tau

Point = tuple[float, float]

# The ring is an ellipse around (0, 0), so that it fits a laptop's screen.
WIDE, HIGH = 400, 140
NODE = 15
OUTLINE = [(WIDE * sin(tau * n / 720), -HIGH * cos(tau * n / 720)) for n in range(721)]
# Seats are upright boxes, which need the most room where the ring runs at a slant.
WALKED = [0, *accumulate(max(abs(x1 - x0), 0.95 * abs(y1 - y0)) for (x0, y0), (x1, y1) in pairwise(OUTLINE))]


def along(share: float, inwards: float = 0) -> Point:
    """The point that is this share of the way round, clockwise from the top."""
    distance = share % 1 * WALKED[-1]
    index = min(bisect(WALKED, distance), 720)
    part = (distance - WALKED[index - 1]) / (WALKED[index] - WALKED[index - 1])
    (x0, y0), (x1, y1) = OUTLINE[index - 1], OUTLINE[index]
    x, y = x0 + (x1 - x0) * part, y0 + (y1 - y0) * part
    out_x, out_y = outwards(x, y)
    return x - inwards * out_x, y - inwards * out_y


def outwards(x: float, y: float) -> Point:
    """The direction at right angles to the ring."""
    length = hypot(x / WIDE**2, y / HIGH**2)
    return x / WIDE**2 / length, y / HIGH**2 / length


def share_of(seat: int, seats: int) -> float:
    """Seat 0 is on the left, where a table of two has most room."""
    return seat / seats - 0.25


@cache
def arrow(start: int, end: int, seats: int) -> str:
    """An arrow along the ring. It swings inwards to pass seats that have been unlinked."""
    gaps = (end - start) % seats or seats
    count = 24 + 240 * gaps // seats
    points = []
    for n in range(count + 1):
        from_an_end = min(n, count - n) / count * gaps
        swing = 32 * sin(min(from_an_end, 1) * pi / 2) if gaps > 1 else 0
        points.append(along(share_of(start, seats) + gaps / seats * n / count, swing))
    clear = [point for point in points if min(dist(point, points[0]), dist(point, points[-1])) > NODE + 4]
    (x, y), line = clear[-1], [point for point in clear if dist(point, clear[-1]) > 8]
    angle = degrees(atan2(y - line[-1][1], x - line[-1][0]))
    return (
        f'<polyline points="{" ".join(f"{a:.1f},{b:.1f}" for a, b in line)}"/>'
        f'<path d="M2,0L-13,-7V7Z" transform="translate({x:.1f} {y:.1f}) rotate({angle:.0f})"/>'
    )
