"""What a test cell printed before it failed, which is often the author's explanation."""

from autograder.marking.feedback.values import clip
from autograder.sandbox.console import as_seen
from autograder.sandbox.limits import without_addresses

_MOST_OUTPUT_LINES = 20


def output_to_show(printed: str) -> str:
    lines = without_addresses(as_seen(printed)).strip("\n").split("\n")
    # The last lines are the nearest to the failure.
    shown = [clip(line, 200) for line in lines[-_MOST_OUTPUT_LINES:]]
    return "\n".join(["…", *shown] if len(lines) > len(shown) else shown)
