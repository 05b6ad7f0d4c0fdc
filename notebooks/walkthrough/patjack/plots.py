"""Everyone's money over a match."""

from walkthrough.drawing import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, Picture, new_plot, picture
from walkthrough.patjack.rules import Scene
from walkthrough.steps import Step, counted

STYLES = [(BLUE, "-"), (ORANGE, "--"), (GREEN, "-."), (INK, ":"), (PURPLE, (0, (6, 1, 1, 1, 1, 1)))]


def plot_money(steps: list[Step[Scene]]) -> Picture:
    """A line for each player, ending in a cross where they go bust. The five who last longest are named."""
    scenes = [step.scene for step in steps if step.kind in ("sit", "settle")]
    lines = [
        (seat.name, [scene.seats[at].money for scene in scenes if at in scene.ring])
        for at, seat in enumerate(scenes[0].seats)
    ]
    lines.sort(key=lambda line: (len(line[1]), line[1][-1]), reverse=True)
    [axes] = new_plot("Games played", "Money (dollars)")
    for place, (_, money) in enumerate(lines):
        named = place < len(STYLES)
        colour, dashes = STYLES[place] if named else (GREY, "-")
        axes.plot(money, color=colour, linestyle=dashes, lw=1.8 if named else 0.8, zorder=2 + named)
        if not money[-1]:
            axes.scatter(len(money) - 1, 0, marker="x", color=colour, clip_on=False, zorder=4)
    axes.set(xlim=0, ylim=0, title="Everyone's money (× is going bust)")
    labels = [*(name for name, _ in lines[: len(STYLES)]), "the others"][: len(lines)]
    handles = axes.lines[: len(labels)]
    legend = axes.legend(handles, [""] * len(labels), frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    for text, label in zip(legend.get_texts(), labels, strict=True):
        # Set afterwards, because Matplotlib gives a meaning to dollar signs and a leading underscore.
        text.set(text=label if len(label) <= 16 else label[:15] + "…", parse_math=False)
    ends = ", ".join(
        f"{name} ends with ${money[-1]}" if money[-1] else f"{name} is bust after {len(money) - 1}"
        for name, money in lines
    )
    return picture(axes, f"Money over {counted(len(scenes) - 1, 'game')}: {ends}.")
