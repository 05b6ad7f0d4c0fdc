"""Choosing the steps to keep of a call that does not end: a few rounds of the loop that it is stuck in."""

from autograder.replay.messages import WHOLE_ROUNDS

# The start of this many rounds is kept, to see what changes. Then come the whole ones, to step through.
_WATCHED, _ROUND_STEPS = 30, 100

# A spot is a call's number and one of its lines.
Spot = tuple[int, int]


class Rounds:
    """`repeats` has, for each call on the stack from the outermost, when each of its lines last ran again."""

    def __init__(self, repeats: list[tuple[int, dict[int, int]]], now: int, patience: int) -> None:
        # An inner loop that ends is in the outer one that does not, and a loop's first line is its lowest.
        busy = (
            (call, line) for call, lines in repeats for line in sorted(lines) if lines[line] > now - patience
        )
        self._head: Spot | None = next(busy, None)
        self.began = self._round_began = now
        self._patience, self._watched, self._whole = patience, 0, 0
        self.over = False

    def wants(self, spot: Spot, number: int) -> bool:
        waited = number - self.began
        if self._head is None:  # It is a recursion.
            self.over = waited >= _ROUND_STEPS
            return True
        if spot == self._head:
            self._watched, self._round_began = self._watched + 1, number
            if self._watched > _WATCHED or waited > self._patience:
                self._whole += 1
        self.over = self._whole > WHOLE_ROUNDS or waited > 4 * self._patience
        return spot == self._head or (self._whole > 0 and number - self._round_began < _ROUND_STEPS)
