"""What a cell becomes. Real IPython, in a process of its own, says what each one should leave behind."""

import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.intake.candidates import Candidate
from autograder.source.ipython.exports import cells_of, is_export
from autograder.source.ipython.translation import LeftOut, translate

NOTEBOOKS = {
    "time": ["%time a = 1", "b = %time a + 1", "c, d = %time divmod(7, 2)", "%time e = 'so'  # or not?"],
    "time in a block": ["a = []\nfor n in range(3):\n    %time a.append(n)\nb = 2"],
    "time continued": ["%time a = 1 + \\\n    2\nb = a"],
    "time of a cell": ["%%time\ndef f():\n    return 4\na = f()", "\n%%time\n%time b = a"],
    "stacked": ["%%capture\n%%time\na = 1", "%%capture --no-stderr\nprint(1)\nb = 2"],
    "prun": ["%prun -q -s time a = 1", "%%prun -q -l 3\nb = 2"],
    "timeit": ["a = 1", "%timeit -n1 -r1 a = 2", "%%timeit -n 1 -r 1\na = 3"],
    "env": ["%env ONE=a b", "%env TWO 2", "import os\na = os.environ['ONE']\nb = %env TWO"],
    "writefile": ["%%writefile d.csv\na,b\n%x,'", "%%writefile -a d.csv\n 1,2\n", "a = open('d.csv').read()"],
    "run": ["%run given.py", "a = _hidden + shown", "shown = 0", "%run ./given.py"],
    "run sharing": ["base = 5", "%run -i adds.py"],
    "aimport": ["%load_ext autoreload\n%autoreload 2\n%aimport math", "a = math.floor(2.5)"],
    "help": ["a = 1\nlen?\n?len\nb = 2", "a??"],
    "shell": ["!echo it is {1}\na = 1", "if a:\n    !echo 1\nb = 2"],
    "prompts": [">>> def f(x):\n...     return x + 1\n...\n>>> a = f(1)", ">>> b = [1,\n...  2]"],
    "numbered prompts": ["In [1]: a = 0\nIn [2]: for n in (1, 2):\n   ...:     a += n\n   ...:"],
    "doctest": ['def f():\n    """Adds.\n\n    >>> f()\n    ...\n    """\na = f.__doc__'],
    "indented": ["    a = 1\n    if a:\n        b = 2", "\n\tc = 3"],
    "not magics": ["a = (7\n% 4)\nb = (a\n!= 3)\nc = '''\n%time x\n!ls\nwhy?'''\nd = 1  # so?"],
    "await": [
        "import asyncio\nasync def f(x):\n    await asyncio.sleep(0)\n    return x * 2",
        "a = 'é', await f(await f(1))\nb = [await f(n) for n in (1, 2)]",
        "c = await asyncio.gather(\n    f(1), f(2))\nfor n in (1, 2):\n    d = await f(n)",
        "async def g():\n    yield 1\ne = [x async for x in g()]",
    ],
    "display": ["a = display(1)", "b = get_ipython() is not None"],
    "pylab": ["%pylab agg", "a = float(mean(arange(4))), np.__name__, plt.__name__, plot.__module__"],
}
FILES = {"given.py": "_hidden = 1\nshown = 2\n", "adds.py": "a = base + 1\n"}
# Both print, for each notebook, the values of its variables.
REPORT = """
import contextlib, json, sys
found = {}
for title, cells in json.load(sys.stdin).items():
    with contextlib.redirect_stdout(sys.stderr):
        names = run(cells)
    found[title] = {name: repr(names[name]) for name in [*"abcde", "shown"] if name in names}
print(json.dumps(found))
"""
IN_IPYTHON = """
from IPython.core.interactiveshell import InteractiveShell
InteractiveShell.enable_gui = lambda *_: None
shell = InteractiveShell.instance()
def run(cells):
    shell.reset(new_session=False)
    for cell in cells:
        shell.run_cell(cell).raise_error()
    return shell.user_ns
"""
IN_PYTHON = """
from autograder.child.ipython import start
def run(code):
    start()
    exec(code, names := {})
    return names
"""


def variables(runner, notebooks, folder):
    for name, text in FILES.items():
        (folder / name).write_text(text, encoding="utf-8")
    setup = "import os\nos.environ.update(IPYTHONDIR='.', MPLBACKEND='agg')\n"
    command = [sys.executable, "-c", setup + runner + REPORT]
    done = subprocess.run(command, input=json.dumps(notebooks).encode(), cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def exported(cells):
    """As nbconvert does it."""
    from IPython.core.inputtransformer2 import TransformerManager

    return "".join(f"# In[ ]:\n\n\n{TransformerManager().transform_cell(cell)}\n\n" for cell in cells)


def code_of(cells):
    source, _ = Candidate("w", cells, ipython=True).rescued
    assert source.code == source.python
    return source.code


def test_a_notebook_and_its_export_leave_what_ipython_leaves(tmp_path):
    expected = variables(IN_IPYTHON, NOTEBOOKS, tmp_path)
    assert all(expected.values())
    ours = {title: code_of(cells) for title, cells in NOTEBOOKS.items()}
    ours |= {f"{title}.py": code_of(cells_of(exported(cells))) for title, cells in NOTEBOOKS.items()}
    (tmp_path / "d.csv").unlink()
    assert variables(IN_PYTHON, ours, tmp_path) == expected | {f"{k}.py": v for k, v in expected.items()}


@pytest.mark.parametrize(
    "cell",
    [
        "%matplotlib inline",
        "% matplotlib inline",
        "?",
        "%timeit -n 3 f(x=1)",
        "%lprun -f f f(x=1)",
        "pip install numpy",
        "!pip install 'numpy>=2' > /dev/null 2>&1",
        "!{sys.executable} -m pip install numpy",
        "!ls -l | head",
        "%time !ls",
        "%%html\n<b>x</b>",
        "%%bash\nls\n# and\npwd",
        "%%script false --no-raise-error\nx = 1",
    ],
)
def test_a_magic_that_leaves_nothing_behind_is_harmless(cell):
    code, left_out = translate(cell)
    assert (code.strip(), left_out) == ("", {1: LeftOut(cell.split("\n")[0], True)})


@pytest.mark.parametrize(
    "cell",
    [
        "!wget data.csv",
        "!echo 1 > data.csv",
        "!ls; unzip data.zip",
        "files = !ls",
        "best = %timeit -o f()",
        "%memit x = f()",
        "%cd data",
        "%store -r x",
        "%env HOME=$home",
        "%run names.py 10",
        "%run 1.py",
        "%time %store -r x",
        "%%cython\ndef f(): pass",
        "%%bash\nmkdir data",
        "total = Out[3]",
        "async with lock:\n    x = 1",
        "get_ipython().run_line_magic('run', name)",
        "get_ipython().run_cell_magic('time', '', 'x = 1\\ny = 2')",
    ],
)
def test_any_other_that_is_left_out_is_not(cell):
    assert translate(cell).left_out == {1: LeftOut(cell.split("\n")[0], False)}


@pytest.mark.parametrize(
    ("cell", "code"),
    [
        ("def f(:\n    %time x = (1\n%time y = 2", "def f(:\n    x = (1\ny = 2"),
        ("def f():\n    !ls\nx = 1", "def f():\n    pass\nx = 1"),
        ("# Timed.\n%%time\n  x = 1", "# Timed.\n\nx = 1"),
        ("%%timeit -n1 n = 2\ndef f(): return n", "n = 2\ndef f(): return n"),
        ("%time x = f(1,\n  2)", "x = f(1,\n  2)"),
        ("    import math\ndef f():\n    return 1", "    import math\ndef f():\n    return 1"),
        ("%%writefile tools.py\nx = 1", "\n"),
    ],
)
def test_what_ipython_would_refuse_is_translated_line_by_line(cell, code):
    assert translate(cell).code == code


@pytest.mark.parametrize(
    ("cells", "code"),
    [
        (["from autograder import check_question", "x = 1\ncheck_question('q1')"], "\nx = 1\n"),
        (
            ["from autograder import (\n  check as c)", "for q in 'ab':\n    c(q)"],
            "\n\nfor q in 'ab':\n    pass",
        ),
        (["import math, autograder as a", "x = ';'; print(a.check(\n))"], "import math\nx = ';'\n"),
        (["!autograder check lab", "%time check_question('q1')"], "\n"),
        (["def check_question(q): ...", "check_question(1)"], None),
        (["from quiz import check_question", "x = check_question(1)"], None),
        (["x = 'autograder.check()'  # check_question(1)", "quiz.check_question(1)"], None),
    ],
)
def test_calls_of_the_kit_are_dropped_without_a_word(cells, code):
    source, notes = Candidate("w", cells, from_notebook=True).rescued
    assert (source.code, source.left_out, notes) == (code or source.text, {}, ())


COLAB = '''\
"""Lab.ipynb

Automatically generated by Colab.
"""
# %time a = 0
!pip install numpy

# Commented out IPython magic to ensure Python compatibility.
# %%time
# # Slow.
# def f():
#   return 1
#
# a = f()

# Commented out IPython magic to ensure Python compatibility.
# %%html
# <b>

# Commented out IPython magic to ensure Python compatibility.
if a:
#   %time b = 2
  c = 3

"""Text."""

# %time b = 0
'''
JUPYTEXT = """\
# ---
# jupyter:
#   jupytext:
# ---

# %%
# %%time
a = 1

# %% [markdown]
# %time a = 0

# %%
if a:
    # %time b = 2
    c = 3
# # %time b = 0
"""
EDITOR = "# %%\n%%bash\nls\n# %%\na = 1\n%time b = 2\n# %time b = 0\n#%% More\nc = 3\n"


@pytest.mark.parametrize("text", [COLAB, JUPYTEXT, EDITOR], ids=["colab", "jupytext", "editor"])
def test_other_exports_keep_their_lines_and_their_meaning(text):
    code, names = code_of(cells_of(text)), {}
    exec(code, names)
    assert is_export(text)
    assert (names["a"], names["b"], names["c"], code.count("\n")) == (1, 2, 3, text.count("\n"))


def test_a_module_that_asks_whether_it_is_in_ipython_is_no_export():
    assert not is_export("try:\n    get_ipython().system('ls')\nexcept NameError:\n    pass  # 100 %%\n")


PIECES = [
    *["%", "%%", "!", "?", ">>> ", "... ", "In [1]: ", "time ", "timeit", "capture", "writefile a", "run "],
    *["env ", "x = ", "await f()", "async ", "def f():", "get_ipython().system('a')", "check_question("],
    *["\n", "\n", "\n", "\\\n", "    ", "\t", "\f", "\u2028", "\0", "(", ")", "'", '"""', "#", ";", "é"],
    "import autograder",
]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
@settings(max_examples=300, deadline=None, derandomize=True)
def test_any_cell_keeps_its_number_of_lines(cell):
    code, left_out = translate(cell)
    assert code.count("\n") == cell.count("\n")
    assert all(1 <= line <= cell.count("\n") + 1 for line in left_out)
