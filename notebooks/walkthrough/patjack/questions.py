"""What the Patjack lesson asks. The answers are here so that the notebook does not show them."""

from walkthrough.guess import Question

COMMONEST = Question(
    "At a table of three or more, what does a player do most often?",
    ("Wins", "Loses", "Stands pat", "All three equally"),
    "Stands pat",
    "Of three different sums, yours is as likely to be the highest, the lowest or the middle one. So wins "
    "and losses about balance. But a tie with a neighbour also stands pat, which puts that ahead.",
)
BEST_CARD = Question(
    "Your face-up card is worth more than both neighbours'. How many wins do you get for each loss?",
    ("About 1", "About 2", "More than 5"),
    "More than 5",
    "The hidden cards seldom turn a lead over both neighbours into a loss. It pays to look before you bet.",
)
