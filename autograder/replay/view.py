"""`replay_view`: a replay as a widget, for a lesson to show."""

import anywidget
import traitlets

from autograder.errors import UserError
from autograder.reports.pages import text_of_template

_RENDER = """
export default {
  render({ model, el }) {
    el.innerHTML = '<div class="replay"><button class="replay-open">Step through this call</button></div>';
    el.firstChild.dataset.replay = model.get("replay");
    activateReplays(el);
  },
};
"""


class ReplayView(anywidget.AnyWidget):
    _esm = text_of_template("replay.js") + _RENDER
    _css = text_of_template("replay.css")
    replay = traitlets.Unicode().tag(sync=True)


def replay_view(replay: str) -> ReplayView:
    """Make a button that opens `replay`, which is from `work.recording()` or a failure."""
    if not (isinstance(replay, str) and replay):
        raise UserError("There is no replay to show. Pass `recorded.replay` only if it is not None.")
    return ReplayView(replay=replay)
