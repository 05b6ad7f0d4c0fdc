"""What many simulated games of Trash look like."""

from statistics import median

from walkthrough.drawing import BLUE, ORANGE, Picture, new_plot, picture
from walkthrough.trash.rules import MOST_PLAYERS, game


def turns(players: int, rounds: int, seed: int) -> int:
    return sum(step.kind == "draw" for step in game(players, rounds, seed))


def plot_game_lengths(rounds: int = 3, games: int = 100) -> Picture:
    """The number of turns in a game, for each number of players."""
    counts = range(1, MOST_PLAYERS + 1)
    lengths = [[turns(players, rounds, seed) for seed in range(games)] for players in counts]
    middles = [median(sample) for sample in lengths]
    [axes] = new_plot("Players", "Turns in a game")
    for players, sample in zip(counts, lengths, strict=True):
        spread = [players + (index / games - 0.5) * 0.4 for index in range(games)]
        label = "one game" if players == 1 else ""
        axes.plot(spread, sample, ".", color=BLUE, alpha=0.5, mew=0, label=label)
    axes.plot(counts, middles, "o-", color=ORANGE, label="median")
    axes.set(ylim=0, title=f"{games} games for each number of players, starting with {rounds} slots")
    axes.legend(frameon=False, loc="upper left")
    figures = ", ".join(f"{middle:g}" for middle in middles)
    return picture(axes, f"Median turns in a game of 1 to {MOST_PLAYERS} players: {figures}.")
