"""A ring that is built and taken apart, one assignment at a time.

Every node has a name of its own here. Finding the right node, and deciding which lines a ring needs, is left
to the coursework.
"""

from typing import NamedTuple

from walkthrough.quiz import Prompt
from walkthrough.steps import Step

NODES = ("ant", "bear", "crow")


class Line(NamedTuple):
    target: str
    value: str
    says: str
    # The question that comes before this line, and what is wrong with each of the other choices.
    asks: str = ""
    mistakes: tuple[tuple[str, str], ...] = ()

    @property
    def code(self) -> str:
        if self.target in NODES:
            return f'{self.target} = PlayerNode(Player("{self.target.title()}"), {self.value})'
        return f"{self.target} = {self.value}"


# A line that makes a node has the node's first `Next` as its value.
SCRIPT = (
    Line("game", "Patjack()", "The table is empty. Each step runs one line, and what it changes turns gold."),
    Line("ant", "None", "Ant gets a node, but the table does not know of it yet."),
    Line("game.firstPlayer", "ant", "The table knows one node only, and must reach the others from it."),
    Line(
        "ant.Next", "ant", "A node on its own points at itself.",
        "Which line makes a ring of one?",
        (
            ("ant.Next = None", "That is how it stands now. A walk along Next would fall off the end."),
            ("ant.Next = game", "Next must lead to a node, and the table is not one."),
        ),
    ),
    Line("game.numPlayers", "1", "The count does not follow the arrows by itself."),
    Line("bear", "ant", "Bear will sit last, so this node points to the first. No arrow leads to it yet."),
    Line(
        "ant.Next", "bear", "One arrow moves, and the ring passes through Bear.",
        "Which line brings Bear in?",
        (
            ("bear.Next = ant", "That arrow is there already. It leads out of Bear, not in."),
            ("game.firstPlayer = bear", "Bear would be first, and Ant would still lead only to Ant."),
        ),
    ),
    Line("game.numPlayers", "2", "Two players are seated."),
    Line("crow", "ant", "Crow's node is made in the same way."),
    Line(
        "bear.Next", "crow", "Bear was last, so Bear's arrow is the one that moves.",
        "Which line seats Crow last?",
        (
            ("ant.Next = crow", "Then no arrow would lead to Bear, who would be lost."),
            ("crow.Next = bear", "That changes an arrow out of Crow. Still none leads in."),
        ),
    ),
    Line("game.numPlayers", "3", "Three players are seated."),
    Line(
        "ant.Next", "crow", "Bear's own node is untouched. Bear is out because no arrow leads there.",
        "Bear is bust. Which line unlinks Bear?",
        (
            ("bear = None", "That changes only a variable. Ant's Next still leads to Bear's node."),
            ("bear.Next = None", "Ant would still lead to Bear, and the ring would break off there."),
        ),
    ),
    Line("game.numPlayers", "2", "Two players are left."),
    Line(
        "crow.Next", "crow", "The ring now passes Ant by.",
        "Ant is bust. Which line unlinks Ant?",
        (
            ("ant.Next = ant", "Crow would still lead to Ant, and Ant would no longer lead to Crow."),
            ("crow.Next = None", "That is no ring: a walk along Next would fall off the end."),
        ),
    ),
    Line(
        "game.firstPlayer", "crow", "The table starts from a node that is in the ring again.",
        "Something is still wrong. Which line mends it?",
        (
            ("ant.Next = None", "The table would still start at Ant, and could no longer reach Crow."),
            ("game.firstPlayer = bear", "Bear left the ring before Ant did."),
        ),
    ),
    Line("game.numPlayers", "1", "Crow is the only player left, and wins."),
)  # fmt: skip

# The lines that have been run.
Lines = tuple[Line, ...]


def steps() -> list[Step[Lines]]:
    return [Step("line", line.says, SCRIPT[:count]) for count, line in enumerate(SCRIPT, 1)]


def which_line(_: Step[Lines], following: Step[Lines]) -> Prompt | None:
    line = following.scene[-1]
    if not line.asks:
        return None
    # In alphabetical order, the right line has no place of its own.
    return Prompt(line.asks, dict(sorted([(line.code, ""), *line.mistakes])))


def attribute(line: Line) -> str:
    """The attribute that a line sets."""
    return f"{line.target}.Next" if line.target in NODES else line.target


def values(lines: Lines) -> dict[str, str]:
    """What each attribute holds after these lines."""
    empty = {"game.firstPlayer": "None", "game.numPlayers": "0"}
    return empty | {attribute(line): line.value for line in lines[1:]}


def reachable(held: dict[str, str]) -> list[str]:
    """The nodes to which the arrows lead, starting from the table."""
    found, node = [], held["game.firstPlayer"]
    while node in NODES and node not in found:
        found.append(node)
        node = held[f"{node}.Next"]
    return found
