"""The desk's widget, and the command that opens it."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import anywidget
import traitlets
from nbformat import from_dict
from nbformat.sign import NotebookNotary

from autograder.grading.desk.server import serve
from autograder.grading.folder import MarksFolder
from autograder.grading.review import login
from autograder.jupyter import open_lab
from autograder.reports.pages import render
from autograder.reports.start import notebook_of


class _Desk(anywidget.AnyWidget):
    """The widget, whose traits only give a new view its defaults. All else is in the tab or the folder."""

    _esm = render("desk/desk.js")
    _css = render("desk/desk.css")
    folder = traitlets.Unicode().tag(sync=True)
    who = traitlets.Unicode().tag(sync=True)

    def __init__(self, folder: str) -> None:
        super().__init__(folder=folder, who=login())
        self.on_msg(self._answer)

    def __repr__(self) -> str:
        return "Marking desk"

    def _answer(self, _: object, message: dict[str, Any], __: object) -> None:
        try:
            reply = serve(message["request"])
        except Exception as error:  # Without a reply the tab would wait for ever.
            reply = {"error": f"Deckmark failed: {error!r}"}
        self.send({"id": message["id"], "reply": reply})


def marking_desk(folder: Path | str = "") -> Any:
    """Make a widget for marking the folder that `grade` wrote. Any number may be open on one folder."""
    return _Desk(str(folder))


def desk(folder: Path | str, *, options: Sequence[str] = ()) -> None:
    """Run JupyterLab on the desk until it is shut down.

    `options` go to JupyterLab, such as "--no-browser".
    """
    book = MarksFolder(Path(folder).resolve())
    book.manifest()
    # The notebook is kept out of the folder of marks, which other markers share.
    with tempfile.TemporaryDirectory(prefix="deckmark-desk-", ignore_cleanup_errors=True) as scratch:
        notebook = Path(scratch, "desk.ipynb")
        notebook.write_text(json.dumps(_notebook(book.folder)), encoding="utf-8")
        open_lab(notebook, options)


def _notebook(folder: Path) -> Any:
    """Make the desk's notebook, and sign it so that JupyterLab runs the script that starts the desk."""
    hint = "Opening the desk. If it does not appear, click the cell and press Shift+Enter."
    shown = {"application/javascript": render("desk/start.js")}, {"text/plain": hint}
    outputs = [{"output_type": "display_data", "data": data, "metadata": {}} for data in shown]
    code = f"from autograder import marking_desk\n\nmarking_desk({str(folder)!r})"
    cell = {"cell_type": "code", "source": code, "outputs": outputs, "execution_count": None}
    notebook = from_dict(notebook_of([cell]))  # type: ignore[no-untyped-call]
    NotebookNotary().sign(notebook)  # type: ignore[no-untyped-call]
    return notebook
