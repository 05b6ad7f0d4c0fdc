"""What the Trash lesson asks. The answers are here so that the notebook does not show them."""

from walkthrough.guess import Question
from walkthrough.quiz import Prompt
from walkthrough.steps import Step
from walkthrough.trash.rules import Card, Layout, Scene, misfit

SCORE = Question(
    "Someone else wins the round. Your slots 1 and 3 are face down, and hide C5 and A2. What do you add to "
    "your score?",
    ("2", "4", "7"),
    "4",
    "The labels count: 1 + 3. It does not matter how many cards are face down, or what their values are.",
)
FAIR_SHUFFLE = Question(
    "Three cards have six orders. Does this shuffle make them all equally likely?",
    ("Yes", "No", "Only if it is done twice"),
    "No",
    "To see why, step through every way in which it can run, and watch where each one ends.",
)
GAME_LENGTH = Question(
    "Compared with two players, how many turns do eight players need for a game?",
    ("About as many", "Two or three times as many", "Four times as many", "Far more"),
    "Two or three times as many",
    "A lap of the table takes four times the turns, and there are more rounds. But a round ends as soon as "
    "one player finishes, and the luckiest of eight needs far fewer laps than the luckier of two.",
)


def next_move(step: Step[Scene], following: Step[Scene]) -> Prompt | None:
    """The question for the player who is about to draw a card, or who holds one."""
    if following.kind == "draw":
        return which_pile(step.scene._replace(player=following.scene.player))
    if step.scene.hand:
        return which_slot(step.scene.hand, step.scene.layout)
    return None


def which_pile(scene: Scene) -> Prompt:
    asks = f"{scene.who} draws. Deck or discard?"
    if not scene.discards:
        return Prompt(asks, {"Deck": "", "Discard": "The discard pile is empty."})
    top = scene.discards[-1]
    if why := misfit(top, scene.layout):
        return Prompt(asks, {"Deck": "", "Discard": f"{top} does not fit, because {why}."})
    return Prompt(asks, {"Deck": f"The top discard, {top}, fits a face-down slot.", "Discard": ""})


def which_slot(card: Card, layout: Layout) -> Prompt:
    why = misfit(card, layout)
    objections = {}
    for label in range(1, len(layout.cards) + 1):
        if label != card.number:
            objections[str(label)] = f"Slot {label} takes only the value {label}."
        else:
            objections[str(label)] = f"{card} does not fit, because {why}." if why else ""
    objections["Discard"] = "" if why else f"{card} fits a face-down slot."
    return Prompt(f"Where does {card} go?", objections)
