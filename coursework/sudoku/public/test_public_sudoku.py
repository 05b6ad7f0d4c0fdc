"""A first look at each function. The hidden tests try many more cases."""

import re
from contextlib import suppress

import pytest

from autograder import item

EXAMPLE = "1432 3214 4321 2143"


def rows(text):
    return [[int(digit) for digit in row] for row in text.split()]


def call(sudoku, name, *args):
    """Call one of the module's functions. A method of Sudoku with that name will do too."""
    is_method = not hasattr(sudoku, name) and hasattr(sudoku.Sudoku, name)
    return getattr(sudoku.Sudoku() if is_method else sudoku, name)(*args)


def make_lucky(sudoku, every, too_long):
    """Make each `every`th grid the handout's example, so that a search ends at once."""
    tries, checks, searched = 0, 0, None
    verify = getattr(sudoku.Sudoku, "VerifySolution", None)

    def Initialize(self):
        nonlocal tries, checks, searched
        tries, checks, searched = tries + 1, 0, self
        if tries > 5 * every:
            too_long("The search went on after the wanted number of solutions had come up.")
        self.S = rows("1111 2222 3333 4444" if tries % every else EXAMPLE)

    def VerifySolution(self):
        nonlocal checks
        # CountSolutions may check a great many grids too, but on a Sudoku of its own.
        if self is searched:
            checks += 1
            if checks > 100:
                too_long("The search checks one grid again and again. Each try starts with Initialize().")
        return verify(self)

    sudoku.Sudoku.Initialize = Initialize
    if verify:
        sudoku.Sudoku.VerifySolution = VerifySolution


def make_puzzle(verdicts, too_long):
    class ScriptedPuzzle:
        S, solved, checks = rows(EXAMPLE), False, 0

        def Initialize(self):
            self.solved = verdicts.pop(0) if verdicts else False

        def VerifySolution(self):
            self.checks += 1
            if self.checks > 100:
                too_long(
                    "The search does not end. Each try starts with Initialize(), and each success counts."
                )
            return self.solved

    return ScriptedPuzzle()


@item("Initialize")
def test_new_grid(sudoku):
    """Sudoku() holds four separate rows of four zeros."""
    grid = sudoku.Sudoku().S
    assert grid == rows("0000 0000 0000 0000")
    assert len({id(row) for row in grid}) == 4, (
        "The rows of S are not four separate lists. [row] * 4 is one list four times."
    )


def random_rows(sudoku):
    """The rows of 200 grids, made one after another by the same puzzle."""
    puzzle, made = sudoku.Sudoku(), []
    for _ in range(200):
        puzzle.Initialize()
        made += [tuple(row) for row in puzzle.S]
    return made


@item("Initialize")
def test_initialize(sudoku):
    """Initialize() makes a new grid of the digits 1 to 4 each time."""
    puzzle, grids = sudoku.Sudoku(), set()
    for _ in range(8):
        puzzle.Initialize()
        grids.add(tuple(cell for row in puzzle.S for cell in row))
    assert len(grids) > 1, "Eight calls of Initialize() all made the same grid."
    digits = {cell for grid in grids for cell in grid}
    assert digits == {1, 2, 3, 4}, (
        f"Eight grids from Initialize() held the values {digits}, not 1 to 4. Every cell needs a digit. "
        "randint(a, b) can give b, but range(a, b) and randrange(a, b) stop before it."
    )
    assert len({id(row) for row in puzzle.S}) == 4, "Initialize() made one list serve as several rows."


@item("Initialize")
def test_pure_luck(sudoku, inside):
    """Initialize() draws each digit a quarter of the time, whatever the other cells hold."""
    made = inside(random_rows)(sudoku)
    cells = [cell for row in made for cell in row]
    for digit in (1, 2, 3, 4):
        share = cells.count(digit) / len(cells)
        assert 0.2 < share < 0.3, f"Initialize() put a {digit} in {share:.0%} of the cells, not about 25%."
    assert any(len(set(row)) == 3 for row in made), (
        "In 200 grids from Initialize(), no row had just one digit twice. Draw each cell by itself."
    )


@item("VerifySolution")
@pytest.mark.parametrize(
    ("grid", "flaw"),
    [
        ("3432 1214 4321 2143", "its first row has two 3s"),
        ("4132 3214 4321 2143", "its first column has two 4s"),
        ("1234 2341 3412 4123", "its top left block has two 2s"),
        ("1432 3214 4321 2144", "its last row, last column and last block each have two 4s"),
        ("2323 3232 2323 3232", "it has no 1 or 4, though each group adds up to 10"),
        ("0432 3214 4321 2143", "it holds a 0"),
    ],
)
def test_verify(sudoku, grid, flaw):
    """VerifySolution() accepts the handout's example, and rejects a grid that breaks a rule."""
    puzzle = sudoku.Sudoku()
    for text, right, reason in [(EXAMPLE, True, "it is a solution"), (grid, False, flaw)]:
        puzzle.S = rows(text)
        answer = puzzle.VerifySolution()
        assert answer == right, f"For {text.replace(' ', ' / ')} it returned {answer!r}, but {reason}."
        assert [list(row) for row in puzzle.S] == rows(text), "VerifySolution() changed S."


@item("expected")
def test_total_is_possible(sudoku):
    """TotalGrids() is a number of a possible size. Only the hidden tests know whether it is right."""
    total = call(sudoku, "TotalGrids")
    assert isinstance(total, int | float), f"TotalGrids() returned {total!r}, not a number."
    assert total > 1_000_000, (
        f"TotalGrids() returned {total:,}, but there are far too many grids to try them all. "
        "If you used ^, look up what it means in Python."
    )


@item("expected")
def test_count_is_possible(sudoku):
    """CountSolutions() is a number of a possible size."""
    total, proper = call(sudoku, "TotalGrids"), call(sudoku, "CountSolutions")
    assert isinstance(proper, int | float), f"CountSolutions() returned {proper!r}, not a number."
    assert 0 < proper < total, f"Some grids are proper, but not all. Your figures say {proper} of {total}."


@item("expected")
def test_trials_are_possible(sudoku):
    """ExpectedTrials() is a number of a possible size."""
    trials = call(sudoku, "ExpectedTrials")
    assert trials is not None, "ExpectedTrials() returned None, not a number."
    assert float(str(trials).partition("/")[0]) > 1000, (
        f"ExpectedTrials() returned {trials}, but the real search is slow: a solution takes far more tries."
    )


@item("main", hint="Count each grid once, stop at the last solution wanted, and divide by solutions with /.")
def test_average_trials(sudoku, inside):
    """When the 3rd and the 7th grids are proper, AverageTrials for two solutions returns 3.5."""
    puzzle = inside(make_puzzle)([False, False, True, False, False, False, True, True], pytest.fail)
    assert call(sudoku, "AverageTrials", puzzle, 2) == 3.5


def numbers_in(text):
    return [float(number) for number in re.findall(r"\d+(?:\.\d+)?(?:[eE][+-]?\d+)?", text)]


@item("main")
def test_main(sudoku, inside, console):
    """When every 150th grid is proper, Main(2) prints an average of 150, and the expected average."""
    inside(make_lucky)(sudoku, 150, pytest.fail)
    with suppress(SystemExit):
        call(sudoku, "Main", 2)
    assert any(abs(number - 150) <= 1.5 for number in numbers_in(console.printed)), (
        "Main did not print the measured average, 150."
    )
    # A large number may be written as 1,234,567 or as 1.2 x 10^6.
    text = re.sub(r"(?<=\d)[,_ ](?=\d\d\d)", "", console.printed)
    text = re.sub(r" *[xX×*] *10 *(\^|\*\*) *", "e", text)
    assert any(number > 1000 for number in numbers_in(text)), (
        "Main did not print the expected average. Print what ExpectedTrials() returns, in digits."
    )
