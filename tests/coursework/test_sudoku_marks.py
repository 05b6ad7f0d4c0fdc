"""What the hidden tests of Sudoku accept, refuse and keep secret."""

import re
import runpy
from itertools import combinations

import pytest

from autograder.course.faults import load_faults
from autograder.course.layout import bundled_root, load_course
from autograder.course.stubs import without_markers
from autograder.files import read_text
from autograder.intake.records import Submission
from autograder.marking.marker import Marker

COURSE = load_course(bundled_root())
PART = COURSE.part("sudoku")
REFERENCE = without_markers(read_text(PART.reference))
FAULTS = {fault.name: fault.source for fault in load_faults(PART)}
GRIDS = runpy.run_path(str(PART.hidden_tests / "sudoku_grids.py"))
GROUPS = [group for kind in GRIDS["GROUPS"].values() for group in kind]
FIGURES = re.compile(r"\b288\b|4\W?294\W?967\W?296|14\W?913\W?08|1\.49\d*e|14\.9 mil|37[23] mil|4\W{1,4}16\b")
CHECK = "return _all_proper(rows) and _all_proper(_columns(rows)) and _all_proper(_blocks(rows))"


@pytest.fixture(scope="module")
def marker():
    with Marker(COURSE, "sudoku") as marker:
        yield marker


def submit(source):
    return Submission(files={"sudoku.py": source.encode()})


def share(marker, source, item):
    result = marker.mark_item(submit(source), "sudoku", item)
    return result.score / result.max


def edited(old, new):
    assert REFERENCE.count(old) == 1
    return REFERENCE.replace(old, new)


def holds(grid, groups):
    return all({grid[cell] for cell in group} == set("1234") for group in groups)


def accepted(groups, grid=""):
    """Every grid that repeats nothing in these groups, but for renaming: digits first appear in order."""
    if len(grid) == 16:
        yield grid
        return
    taken = {grid[cell] for group in groups if len(grid) in group for cell in group if cell < len(grid)}
    for digit in sorted(set("1234"[: len(set(grid)) + 1]) - taken):
        yield from accepted(groups, grid + digit)


def test_all_288_solutions_are_tried():
    assert all(holds(grid, GROUPS) for grid in GRIDS["PROPER"])
    assert len(set(GRIDS["PROPER"])) == 24 * len(list(accepted(GROUPS))) == 288


def test_any_choice_of_groups_is_caught_unless_it_is_equivalent():
    flaws = {
        frozenset(i for i, group in enumerate(GROUPS) if not holds(grid, [group]))
        for grid in GRIDS["NEAR_MISSES"]
    }
    choices = [set(chosen) for size in range(13) for chosen in combinations(range(12), size)]
    passing = [chosen for chosen in choices if all(chosen & flaw for flaw in flaws)]
    least = [chosen for chosen in passing if not any(other < chosen for other in passing)]
    assert least
    for chosen in least:
        assert all(holds(grid, GROUPS) for grid in accepted([GROUPS[i] for i in chosen])), chosen


@pytest.mark.parametrize(
    "name",
    [
        "no rows",
        "no columns",
        "no blocks",
        "skips the last row, column and block",
        "each group only adds to 10",
    ],
)
def test_wrong_checks_lose_marks(marker, name):
    assert share(marker, FAULTS[name], "VerifySolution") < 0.9


@pytest.mark.parametrize(
    "groups",
    [*(f"groups[:{i}] + groups[{i + 1}:]" for i in range(12)), "groups[:9]", "groups[:8] + groups[11:]"],
)
def test_equivalent_checks_earn_full_marks(marker, groups):
    check = f"groups = rows + _columns(rows) + _blocks(rows)\n        return _all_proper({groups})"
    assert share(marker, edited(CHECK, check), "VerifySolution") == 1


@pytest.mark.parametrize("answer", ["True", "False", "None"])
def test_a_constant_verdict_earns_nothing(marker, answer):
    assert share(marker, edited(CHECK, f"return {answer}"), "VerifySolution") == 0


@pytest.mark.parametrize(
    ("measured", "expected", "right"),
    [
        ("{measured:.0f}", "{ExpectedTrials():.0f}.", True),
        ("{measured:.2E}", "{ExpectedTrials():.2E}", True),
        ("{measured},{ExpectedTrials()}", "", True),
        ("{measured}", "{ExpectedTrials() / 1e7:.2f} x 10^7", True),
        ("{measured}", "{ExpectedTrials():.0e}", False),
        ("{measured * solutions}", "{ExpectedTrials()}", False),
    ],
)
def test_main_may_write_numbers_in_any_form_good_to_one_percent(marker, measured, expected, right):
    source = edited("{ExpectedTrials():,.2f}", expected).replace("{measured:,.2f}", measured)
    assert (share(marker, source, "main") == 1) == right


def test_the_functions_may_be_methods(marker):
    head, tail = REFERENCE.split("def TotalGrids")
    functions = re.sub(
        r"(?<!def )\b(TotalGrids|CountSolutions|ExpectedTrials|AverageTrials)\(", r"Sudoku.\1(", tail
    )
    functions = ("def TotalGrids" + functions).split("if __name__")[0].replace("puzzle: Sudoku", "puzzle")
    functions = functions.replace("        show_progress(tried, found)\n", "")
    methods = re.sub(r"(?m)^(?=.)", "    ", re.sub(r"(?m)^def ", "@staticmethod\ndef ", functions))
    source = head.replace("def _all_proper", methods + "def _all_proper")
    assert [share(marker, source, item) for item in ("expected", "main")] == [1, 1]


def test_a_count_may_use_verify_solution_while_main_is_scripted(marker):
    count = (
        "def CountSolutions():\n"
        "    from itertools import product\n"
        "    puzzle, found = Sudoku(), 0\n"
        "    for rest in product(permutations(_DIGITS), repeat=3):\n"
        "        puzzle.S = [[1, 2, 3, 4], *map(list, rest)]\n"
        "        found += puzzle.VerifySolution()\n"
        "    return 24 * found\n"
    )
    assert share(marker, REFERENCE + count, "main") == 1


def test_a_search_that_ignores_its_puzzle_is_stopped_at_once(marker):
    result = marker.mark_item(submit(edited("tried = 0", "tried, puzzle = 0, Sudoku()")), "sudoku", "main")
    assert any("the puzzle that it is given" in failure.message for failure in result.failures)


def test_wrong_figures_get_feedback_that_states_no_right_one(marker):
    wrong = "".join(
        f"def {name}(): return 7\n" for name in ("TotalGrids", "CountSolutions", "ExpectedTrials")
    )
    result = marker.mark(submit(edited(CHECK, "return False") + wrong))
    marks = {item.id: item.score for item in result.items}
    assert (marks["VerifySolution"], marks["expected"], marks["main"]) == (0, 0, 8)
    seen = [(item.feedback, item.failures, item.details) for item in result.items]
    assert not re.findall(f".{{0,80}}(?:{FIGURES.pattern})", repr(seen))


def test_no_public_file_states_a_figure():
    assert len(FIGURES.findall(REFERENCE)) > 4
    for path in [*PART.public.rglob("*.py"), *PART.public.glob("*.*")]:
        assert not FIGURES.search(path.read_text(encoding="utf-8")), path


def test_main_may_end_with_exit(marker):
    ending = "\n_main = Main\ndef Main(solutions=25):\n    {}\n    raise SystemExit\n"
    assert share(marker, REFERENCE + ending.format("_main(solutions)"), "main") == 1
    assert share(marker, REFERENCE + ending.format("pass"), "main") < 1
