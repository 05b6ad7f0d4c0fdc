"""Runs notebooks and stores their outputs: `python tests/notebooks/refresh.py notebooks/trash.ipynb ...`"""

import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

WIDGET = "application/vnd.jupyter.widget-view+json"


def refresh(path):
    notebook = nbformat.read(path, as_version=4)
    metadata = nbformat.from_dict(notebook.metadata)
    resources = {"metadata": {"path": path.parent}}
    NotebookClient(
        notebook, resources=resources, record_timing=False, coalesce_streams=True, store_widget_state=False
    ).execute()
    notebook.metadata = metadata
    for cell in notebook.cells:
        for output in cell.get("outputs", ()):
            # A stored widget has no kernel behind it, and would open as an error instead of its description.
            output.get("data", {}).pop(WIDGET, None)
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        refresh(Path(name))
