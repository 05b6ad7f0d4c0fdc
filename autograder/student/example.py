"""`example_view`: an item's feedback and first failed test as a widget, for a lesson to show."""

import anywidget
import traitlets

from autograder.marking.results import ItemResult
from autograder.reports.pages import render

_RENDER = """
export default {
  render({ model, el }) {
    el.classList.add("deckmark");
    el.innerHTML = model.get("example");
    activateReplays(el);
  },
};
"""


class ExampleView(anywidget.AnyWidget):
    _esm = render("replay.js") + _RENDER
    _css = render("widget.css")
    example = traitlets.Unicode().tag(sync=True)


def example_view(item: ItemResult) -> ExampleView:
    """Draw an item of a check as the panel draws the one to fix first."""
    return ExampleView(example=render("example.html", item=item))
