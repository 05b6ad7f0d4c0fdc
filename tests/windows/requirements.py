"""Print the libraries that the Windows Python needs.

pip reads conditions as on the system that it runs on, so what only Windows needs is named here. JupyterLab
is left out, since no test starts it there.
"""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
print(*(each for each in project["dependencies"] if not each.startswith("jupyterlab")), sep="\n")
print("colorama")
