"""The libraries of a numerical course run at every level of the sandbox, and their memory is their own."""

import os
import sys
from textwrap import dedent, indent

import pytest

from autograder import Stopped
from autograder.sandbox.processes import LEVELS, Sandbox

pytestmark = pytest.mark.exhaustive

linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has the kernel's limit.")
IRIS = "from sklearn.datasets import load_iris\nX, y = load_iris(return_X_y=True)\n"
# Each leaves `right` true.
WORK = {
    "validation": IRIS
    + """
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
search = GridSearchCV(KNeighborsClassifier(algorithm="brute", n_jobs=2), {"n_neighbors": [1, 5]}, n_jobs=2)
scores = cross_val_score(LogisticRegression(max_iter=500), X, y, n_jobs=-1)
right = min(search.fit(X, y).best_score_, scores.mean()) > 0.9
""",
    "ensembles": IRIS
    + """
from sklearn import cluster, ensemble
models = [
    ensemble.RandomForestClassifier(10, n_jobs=-1),
    ensemble.BaggingClassifier(n_jobs=2),
    ensemble.HistGradientBoostingClassifier(max_iter=10),
]
right = min(model.fit(X, y).score(X, y) for model in models) > 0.9
right = right and len(set(cluster.KMeans(3).fit_predict(X))) == 3
""",
    "joblib": """
import joblib
roots = joblib.Parallel(n_jobs=2, prefer="processes")(joblib.delayed(abs)(n) for n in (-1, -2))
with joblib.parallel_config(backend="loky", n_jobs=-1):
    roots += joblib.Parallel()(joblib.delayed(abs)(n) for n in (-3,))
joblib.dump(roots, "roots.joblib")
right = joblib.Memory("cache", verbose=0).cache(sum)(joblib.load("roots.joblib")) == 6
""",
    "scipy": """
import scipy
tree = scipy.spatial.KDTree([[0, 0], [3, 4]])
found = [
    scipy.integrate.quad(lambda x: 2 * x, 0, 1)[0],
    scipy.optimize.linprog([1], bounds=[(1, 2)]).fun,
    scipy.fft.fft([[1, 0], [1, 0]], workers=-1)[0, 0].real,
    2 * scipy.stats.norm.cdf(0),
    tree.query([[0, 1]], workers=-1)[0][0],
    scipy.spatial.ConvexHull([[0, 0], [0, 1], [2, 0]]).volume,
    scipy.sparse.linalg.spsolve(scipy.sparse.eye(2, format="csc"), [1, 1])[0],
]
right = all(abs(number - 1) < 1e-6 for number in found)
""",
    "sympy": """
import sympy
x = sympy.Symbol("x")
right = sympy.lambdify(x, sympy.integrate(sympy.sympify("2*x"), x))(3) == 9 and sympy.solve(x - 1) == [1]
""",
    "statsmodels": """
import pandas, statsmodels.formula.api as models
fit = models.ols("y ~ x", pandas.DataFrame({"x": [0, 1, 2, 3], "y": [0, 2.1, 3.9, 6]})).fit()
right = round(fit.params["x"]) == 2 and "R-squared" in str(fit.summary())
""",
    "networkx": """
import networkx
graph = networkx.path_graph(3)
right = networkx.shortest_path(graph, 0, 2) == [0, 1, 2] and networkx.pagerank(graph)[1] > 0.4
""",
    "seaborn": """
import seaborn
axes = seaborn.histplot([1, 2, 2, 3], bins=3, kde=True)
axes.figure.savefig("counts.png")
right = [bar.get_height() for bar in axes.patches] == [1, 2, 1]
""",
    "arrow": """
import numpy, pandas
table = pandas.DataFrame({"word": pandas.Series(["a", "b"], dtype="string[pyarrow]").str.upper()})
table.to_parquet("words.parquet")
table.to_feather("words.feather")
table.to_csv("words.csv")
again = [pandas.read_parquet("words.parquet"), pandas.read_feather("words.feather")]
again.append(pandas.read_csv("words.csv", engine="pyarrow"))
right = all(list(read.word) == ["A", "B"] for read in again) and numpy.ones(25_000_000).all()
""",
}


def marker_of(marker_for, work, stub=""):
    """Gives a function that marks an answer which does all this work, and then returns an expression."""
    tests = "".join(f"@item({name!r})\ndef test_{name}(ex): assert ex.{name}()\n" for name in work)
    reference = "".join(f"def {name}(): return True\n" for name in work)
    files = {"coursework/ex/ex.py": stub + reference}
    mark = marker_for(dict.fromkeys(work, ""), reference, tests, files=files)
    return lambda result: (
        mark(
            "".join(
                f"def {name}():\n{indent(code, ' ')}\n return bool({result})\n" for name, code in work.items()
            )
        ).items
    )


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("stub", ["", "import pandas, scipy, sklearn, sympy\n"], ids=["own", "preloaded"])
def test_the_libraries_run_and_a_wrong_answer_with_them_is_final(marker_for, monkeypatch, level, stub):
    monkeypatch.setenv("DECKMARK_SANDBOX", level)
    mark = marker_of(marker_for, WORK, stub)
    assert [(item.id, item.failures, item.doubts) for item in mark("right") if not item.full] == []
    assert {(item.score, item.doubts) for item in mark("not right")} == {(0, ())}


POOLS = {
    "executor": "from concurrent.futures import ThreadPoolExecutor as Pool",
    "multiprocessing": "from multiprocessing.pool import ThreadPool as Pool",
    "dummy": "from multiprocessing.dummy import Pool",
}
ONE_ITEM = {"f": ""}, "def f(): return [1, 2]", "@item('f')\ndef test_f(ex): assert ex.f() == [1, 2]"


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("pool", POOLS.values(), ids=POOLS)
def test_a_pool_of_many_threads_runs(start, monkeypatch, level, pool):
    monkeypatch.setenv("DECKMARK_SANDBOX", level)
    source = f"""
        import threading
        {pool}
        def f():
            together = threading.Barrier(64)
            with Pool(64) as pool:
                return sorted(pool.map(lambda _: together.wait(), range(64)))
    """
    with Sandbox() as sandbox:
        assert start(source, sandbox).module.f() == list(range(64))


@pytest.mark.parametrize("pool", POOLS.values(), ids=POOLS)
def test_a_pool_that_the_top_level_leaves_open_works_in_tests(marker_for, pool):
    source = f"{pool}\npool = Pool(2)\ndef f(): return list(pool.map(abs, [-1, -2]))\nf()"
    assert marker_for(*ONE_ITEM)(source).total == 10


@pytest.mark.parametrize("pool", POOLS.values(), ids=POOLS)
def test_a_wrong_answer_from_a_pool_that_was_closed_is_final(marker_for, pool):
    source = f"{pool}\nwith Pool(8) as pool: found = list(pool.map(abs, [-1]))\ndef f(): return found"
    [item] = marker_for(*ONE_ITEM)(source).items
    assert (item.score, item.doubts) == (0, ())


@linux
def test_threads_buy_no_memory_for_data(start):
    ex = start("""
        import threading
        def f():
            together = threading.Barrier(41)
            for _ in range(40): threading.Thread(target=together.wait).start()
            bytearray(300 << 20)
    """).module
    with pytest.raises(Stopped, match="memory"):
        ex.f()


@linux
@pytest.mark.parametrize(
    "use",
    [
        "import numpy; numpy.ones((200, 200)) @ numpy.ones((200, 200))",
        "from scipy import linalg; linalg.lu([[1, 2], [3, 4]])",
    ],
)
def test_the_workspace_of_linear_algebra_is_not_the_students_memory(start, use):
    assert start(f"def f():\n {use}\n return len(bytearray(20 << 20))", memory_mb=32).module.f()


@pytest.fixture
def large_library(tmp_path, monkeypatch):
    """`large` takes 200 MB as it loads, and `large.part` as much again and half a second."""
    (tmp_path / "large").mkdir()
    (tmp_path / "large/__init__.py").write_text("DATA = b'x' * (200 << 20)")
    (tmp_path / "large/part.py").write_text(
        dedent("""
            import time
            DATA, end = b'x' * (200 << 20), time.process_time() + 0.5
            while time.process_time() < end: pass
        """)
    )
    monkeypatch.setattr("autograder.sandbox.processes._package_folders", lambda: [os.fspath(tmp_path)])


BUSY = "import time\ndef busy():\n end = time.process_time() + 0.15\n while time.process_time() < end: pass\n"


@pytest.mark.parametrize("level", ["full", "portable"])
def test_a_preloaded_library_is_not_the_students_memory(start, monkeypatch, large_library, level):
    monkeypatch.setenv("DECKMARK_SANDBOX", level)
    source = BUSY + "import large\ndef f(mb):\n data = b'x' * (mb << 20)\n while busy() or mb > 50: pass"
    with Sandbox(preload=["large"]) as sandbox:
        ex = start(source, sandbox, memory_mb=50).module
        ex.f(40)
        with pytest.raises(Stopped, match="memory"):
            ex.f(200)


@pytest.mark.parametrize("load", ["from large import part", "importlib.import_module('large.part')"])
def test_a_part_of_a_library_that_is_loaded_late_is_not_charged(start, large_library, load):
    source = BUSY + f"import importlib\ndef f():\n {load}\n busy()\n return 1"
    with Sandbox(preload=["large"]) as sandbox:
        assert start(source, sandbox, memory_mb=50, cpu_seconds=0.4).module.f() == 1


def test_a_students_file_of_tests_does_not_pass_for_a_library(start):
    source = """
        import importlib
        from autograder.bridge.messages import CompiledModule, PackedProgram, Statement
        from autograder.child.loader import Loader
        def f():
            slow = compile("for _ in range(10**8): pass", "test_it.py", "exec")
            modules = {"test_it": CompiledModule("test_it.py", [Statement(0, "action", slow)])}
            program = PackedProgram("test_it", [], modules)
            Loader(program, lambda _, statement, names: exec(statement.code, names))
            importlib.import_module("test_it")
    """
    with pytest.raises(Stopped, match="computing time"):
        start(source, cpu_seconds=0.1).module.f()
