"""The plain Python that does what one of IPython's magics does, and which magics can safely be left out.

The child process provides `__notebook__`: see child/ipython.py.
"""

import ast
import keyword
import re
from typing import NamedTuple

from autograder.source.file import find_problem, parse


class Magic(NamedTuple):
    # The name is "system" for a shell command.
    name: str
    arguments: str


# Their body is Python. IPython forgets what `%%timeit` and `%%python` define, but a student may not know.
RUN_THEIR_BODY = {"time", "timeit", "capture", "prun", "memit", "debug", "ipytest", "python", "python3"}
WRITE_A_FILE = {"writefile", "file"}

# These show, measure or set up something, and leave no name and no file behind.
_HARMLESS = re.compile(
    r"matplotlib|(re|un)?load_ext|autoreload|config|precision|pprint|xmode|colors|gui|autosave|pdb"
    r"|tb|timeit|pinfo2?|psearch|pdoc|pdef|psource|pfile|pycat|who|whos|who_ls"
    r"|(ls)?magic|quickref|hist(ory)?|reset|clear|pwd|l[sl]|cat|less|more|man|env|pip|conda|mamba|uv|watermark"
    r"|load|html|HTML|markdown|latex|svg|SVG|javascript|js"
)
_HARMLESS_COMMAND = re.compile(
    r"(\S*(python[\d.]*|executable\}\"?) -m )?"
    r"(pip[\d.]*|conda|mamba|uv|apt|apt-get|jupyter|autograder|pytest|flake8|pylint|mypy|ls|dir|pwd|cat|type|head"
    r"|tail|wc|grep|echo|which|date|whoami|tree|du|df|nvidia-smi|python[\d.]* (-V|--version))(\s.*)?|#.*|"
)
_PROFILERS = {"time", "prun", "memit", "lprun", "mprun", "debug"}
_SHELLS = {"system", "sx", "bash", "sh"}
_OPTIONS = {
    "time": re.compile(r"\s*(?:--no-raise-error\s+)?"),
    "timeit": re.compile(r"\s*(?:(?:-[qoct]*[nrpv] ?\w+|-[qoct]+)(?:\s+|$))*"),
    "prun": re.compile(r"\s*(?:(?:-[qr]*[lsTD] ?\S+|-[qr]+)(?:\s+|$))*"),
}
_PYLAB = (
    "import numpy, matplotlib, numpy as np, matplotlib.pyplot as plt; "
    "from matplotlib import pylab, mlab, pyplot; figsize = lambda *size: plt.rc('figure', figsize=size)"
)
_RUN = re.compile(r"""(-i +)?(["']?)(?:[\w .-]++/)*+([\w -]++)(\.py|\.ipynb)?\2(?: +#.*)?""")
# This matches what a `%run` becomes, and captures the name of the module.
RUNS = re.compile(r"__notebook__\.run\('(\w+)'")
# IPython puts the values of `$name` and `{name}` in their place.
_EXPANDS = re.compile(r"[${]")


def is_known(name: str) -> bool:
    return bool(_HARMLESS.fullmatch(name)) or name in ("time", "run", "pylab", "cd", "mkdir")


def is_harmless(magic: Magic, body: str = "") -> bool:
    """Say whether the rest of the code does the same without this magic."""
    if magic.name in _SHELLS:
        script = body or magic.arguments
        commands = re.split(r"[|&;\n]+", re.sub(r"""[\d&]?>+ ?(/dev/null|&\d)|(?<=\w)>=""", "", script))
        return all(
            _HARMLESS_COMMAND.fullmatch(command.strip()) and ">" not in command for command in commands
        )
    if magic.name in _PROFILERS:
        return not re.search(r"^[^(]*=", magic.arguments)
    if magic.name == "script":  # This is the usual way to switch a cell off.
        return bool(re.match(r"(false|true|echo)\b", magic.arguments))
    if magic.name == "env":
        return not re.search(r"\S[ =]", magic.arguments.strip())
    return bool(_HARMLESS.fullmatch(magic.name))


def statement_in(magic: Magic) -> str:
    """Give the Python statement that follows the options of a magic that measures it."""
    options = _OPTIONS.get(magic.name)
    return options.sub("", magic.arguments, count=1) if options else ""


def python_for(magic: Magic, target: str, nested: bool) -> str | None:
    """Give the Python for a magic, or None if the magic must be left out.

    `target` is text such as "x = ", and `nested` says that the line is indented.
    """
    arguments = magic.arguments.strip()
    match magic.name:
        case "time" if statement := statement_in(magic):
            return target + statement
        case "prun" if not target:
            return statement_in(magic) or None
        case "env" | "set_env" if not _EXPANDS.search(arguments):
            return _environment(arguments, target)
        case "pylab" if not (target or nested):
            stars = (
                ""
                if "--no-import-all" in arguments
                else "; from matplotlib.pylab import *; from numpy import *"
            )
            return _PYLAB + stars
        case "aimport" if re.fullmatch(r"\w[\w., ]*", arguments):
            return f"import {arguments}"
        case "run" if not (target or nested):
            return _run(arguments)
    return None


def timed_once(magic: Magic) -> str | None:
    """Give the statement of a `%timeit`, made to give and assign nothing, or None if it cannot be."""
    text = statement_in(magic)
    statements = [] if find_problem(text) else parse(text).body
    match statements:
        case [ast.Assign([ast.Name()], value)]:
            statements = [ast.Expr(value)]
    if not statements or not all(isinstance(node, ast.Expr | ast.Assert) for node in statements):
        return None
    return "; ".join([*map(ast.unparse, statements), "pass"])


def file_written(magic: Magic) -> tuple[str, bool]:
    """Give the name of the file that a `%%writefile` writes, and whether it appends."""
    name, appends = re.subn(r"\s(?:-a|--append)\b", "", f" {magic.arguments}")
    return name.strip(" \t'\"").replace("\\", "/").removeprefix("./") or "unnamed", bool(appends)


def _run(arguments: str) -> str | None:
    """Translate a `%run`. The import finds the file among the student's, and reports it if it is missing."""
    file = _RUN.fullmatch(arguments)
    # Without quotes, what follows a space is an argument.
    module = re.sub(r"[- ]+", "_", file[3]) if file and (file[2] or " " not in file[3]) else ""
    if not file or not module.isidentifier() or keyword.iskeyword(module):
        return None
    sharing = bool(file[1]) or file[4] == ".ipynb"
    return f"__notebook__.run({module!r}, globals(), sharing={sharing}); from {module} import *"


def _environment(arguments: str, target: str) -> str | None:
    name, between, value = arguments.partition("=" if "=" in arguments else " ")
    if between and not target:
        return f"__notebook__.environ[{name.strip()!r}] = {value.strip()!r}"
    if target and not between:
        return target + (f"__notebook__.environ[{name!r}]" if name else "dict(__notebook__.environ)")
    return None
