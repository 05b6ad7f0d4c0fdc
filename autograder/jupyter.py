"""Starting JupyterLab, set up so that a notebook can be a whole application."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

_SETTINGS = Path(__file__).with_name("jupyter_settings")
_WIDGET = "application/vnd.jupyter.widget-view+json"


def open_lab(notebook: Path, options: Sequence[str]) -> None:
    """Run JupyterLab in the notebook's folder, until the user ends it. `options` are JupyterLab's own."""
    from jupyterlab.labapp import LabApp

    # These settings are only defaults: the user's own still win.
    paths = [os.environ.get("JUPYTER_CONFIG_PATH"), str(_SETTINGS)]
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, paths))
    os.chdir(notebook.parent)
    ours = [
        f"--LabApp.default_url=/lab/tree/{quote(notebook.name)}",
        f"--ServerApp.root_dir={notebook.parent}",
        f"--FileContentsManager.pre_save_hook={__name__}.{forget_widgets.__name__}",
        # This lets a panel open the student's files, and save them before it reads them.
        "--LabApp.expose_app_in_browser=True",
        f"--LabApp.extra_labextensions_path={_SETTINGS / 'labextensions'}",
    ]
    given = {option.partition("=")[0] for option in options}
    ours = [option for option in ours if option.partition("=")[0] not in given]
    LabApp.launch_instance([*ours, *options])  # type: ignore[no-untyped-call]


def forget_widgets(model: dict[str, Any], **_: object) -> None:
    """Remove the widgets from a notebook that is being saved.

    A widget lives in its kernel. Saved, it would open as an error in place of its text.
    """
    notebook = model.get("content") if model.get("type") == "notebook" else None
    if notebook and "widgets" not in notebook.get("metadata", {}):
        for cell in notebook.get("cells", ()):
            for output in cell.get("outputs", ()):
                output.get("data", {}).pop(_WIDGET, None)
