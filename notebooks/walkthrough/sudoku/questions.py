"""What the Sudoku lesson asks. The answers are here so that the notebook does not show them."""

from walkthrough.guess import Question

ONE_GROUP = Question(
    "With the digits 1 to 4, can a grid have exactly one broken group?",
    ("Yes, any one", "Only a block", "No"),
    "No",
    "With one broken group, either all the rows or all the columns are whole, so the grid holds four of each "
    "digit. Then three whole rows leave just the right digits for the fourth, and so do three whole columns "
    "or blocks.",
)
BEST_TRIAL = Question(
    "A solution has twelve whole groups. How many has the best of these ten thousand grids?",
    ("3", "6", "9", "All 12"),
    "6",
    "Most grids have one whole group or none, and ten thousand trials get only half-way.",
)
SMALL_WAIT = Question(
    "How many of these small grids does it take to find a solution, on average?",
    ("2", "4", "8", "14", "16"),
    "8",
    "In the long run, one trial in eight is a solution. The simulation agrees:",
)
HALF_THE_BAND = Question(
    "You have 25 solutions. About how many do you need, in all, for a band that is half as wide?",
    ("35", "50", "100", "250"),
    "100",
    "The width falls roughly with the square root of the count, so half of it costs four times the search.",
)
