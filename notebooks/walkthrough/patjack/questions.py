"""What the Patjack lesson asks. The answers are here so that the notebook does not show them."""

from walkthrough.guess import Question

COMMONEST = Question(
    "At a table of three or more, what does a player do most often?",
    ("Wins", "Loses", "Stands pat", "All three equally"),
    "Stands pat",
    "Of three different sums, yours is as likely to be the highest, the lowest or the middle one. So wins "
    "and losses balance, and the game is fair. But a tie also stands pat.",
)
BEST_CARD = Question(
    "Your face-up card is worth more than either neighbour's. How many wins do you get for each loss?",
    ("About 1", "About 2", "More than 5"),
    "More than 5",
    "The hidden cards seldom turn a lead over both neighbours into a loss. It pays to look before you bet.",
)
