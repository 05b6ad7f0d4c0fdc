"""The real search is never run: luck is replaced by a script."""

import re
from contextlib import suppress
from functools import cache, wraps

import pytest
from sudoku_calls import function, script, scripted_puzzle

from autograder import item

# Long waits, so that an average printed without decimals is still good to 1%.
TWENTY_FIVE = [60, 220] * 12 + [150]
NUMBER = re.compile(r"(\d+(?:\.\d+)?)(?:(?:e|\s*[x×*]\s*10\s*(?:\^|\*\*)\s*)([+-]?\d{1,2}))?", re.IGNORECASE)


def search(sudoku, inside, waits, *solutions):
    """What AverageTrials returned, and how many grids it tried. One spare solution follows the waits."""
    puzzle, tries = inside(scripted_puzzle)(sudoku, [*waits, 2], pytest.fail)
    return function(sudoku, "AverageTrials")(puzzle, *solutions), tries


def check_average(average, waits):
    right = sum(waits) / len(waits)
    tried = ", ".join(map(str, waits))
    assert average == pytest.approx(right), (
        f"The solutions took {tried} tries, which averages {right:g}. It returned {average!r}."
    )


def prints(text, wanted):
    """How many numbers in the text are within 1%. A comma may group digits or separate two numbers."""
    return sum(abs(number - wanted) <= wanted / 100 for number in numbers_in(text))


def numbers_in(text):
    readings = text + " " + re.sub(r"(?<=\d)[,_ ](?=\d{3}(?!\d))", "", text)
    return [float(digits) * 10.0 ** int(power or 0) for digits, power in NUMBER.findall(readings)]


def remembered(original):
    cached = cache(original)
    return wraps(original)(lambda *args, **kwargs: cached(*args, **kwargs))


def prepare_main(sudoku, waits, fail):
    """Script every Sudoku, count only once however often Main asks, and note what AverageTrials returns."""
    for name in ("CountSolutions", "ExpectedTrials"):
        if hasattr(sudoku, name):
            setattr(sudoku, name, remembered(getattr(sudoku, name)))
    averages, average_trials = [], getattr(sudoku, "AverageTrials", None)

    def AverageTrials(*args, **kwargs):
        averages.append(average_trials(*args, **kwargs))
        return averages[-1]

    if average_trials:
        sudoku.AverageTrials = AverageTrials
    return script(sudoku.Sudoku, waits, fail), lambda: averages


def run_main(sudoku, inside, waits, *solutions):
    """Call Main. Returns the averages that it may print: a slip in AverageTrials is not held against it."""
    tries, averages = inside(prepare_main)(sudoku, [*waits, 100, 100], pytest.fail)
    with suppress(SystemExit):  # a program may end with exit()
        function(sudoku, "Main")(*solutions)
    right = sum(waits) / len(waits)
    if not sum(waits[:-1]) <= (tried := tries()) <= sum(waits) + 100:
        pytest.fail(f"Main tried {tried} grids, but {len(waits)} solutions took {sum(waits)}.")
    return [right, *(each for each in averages() if isinstance(each, int | float) and each > right / 2)]


@item("main", weight=2.5, hint="Count each new grid once, stop at the last solution, and divide with /.")
@pytest.mark.parametrize("waits", [[3, 4], [1, 1, 5, 2], [6]])
def test_average(sudoku, inside, waits):
    """AverageTrials returns the number of grids tried for each solution."""
    average, _ = search(sudoku, inside, waits, len(waits))
    check_average(average, waits)


@item("main", hint="One try is Initialize() and then VerifySolution(). Stop at the last solution wanted.")
def test_stops_in_time(sudoku, inside):
    """AverageTrials makes a new grid for each try, and stops as soon as it has enough solutions."""
    _, tries = search(sudoku, inside, [2, 1, 4], 3)
    made = tries()
    assert made == 7, f"The third solution was the 7th grid, but Initialize() was called {made} time(s)."


@item("main")
def test_default_number(sudoku, inside):
    """Without a second argument, AverageTrials waits for 25 solutions."""
    waits = [2] * 24 + [9]
    average, _ = search(sudoku, inside, waits)
    assert average == pytest.approx(57 / 25), (
        f"25 solutions took 57 tries. It returned {average!r}, not 2.28."
    )


@item("main", weight=0.5, hint="/ always gives a float. // does not.")
def test_float(sudoku, inside):
    """The average is a float, even when it is a whole number."""
    average, _ = search(sudoku, inside, [3, 5], 2)
    check_average(average, [3, 5])
    assert isinstance(average, float), f"It returned {average!r}, which is not a float."


@item("main", weight=1.5, hint="Pass `solutions` on to AverageTrials, and print what it returns in digits.")
def test_main_prints_measured(sudoku, inside, console):
    """Main searches for as many solutions as it is told, and prints the measured average."""
    averages = run_main(sudoku, inside, [400, 130, 90, 302], 4)
    printed = console.read()
    average = next((each for each in averages if prints(printed, each)), None)
    assert average, (
        "4 solutions took 922 tries, but no number within 1% of their average, 230.5, was printed."
    )
    if prints(printed, average * 0.9) and prints(printed, average * 1.1):
        # Among so many numbers it may be there by chance, and then as many tries bring it again.
        run_main(sudoku, inside, [620, 302], 2)
        assert prints(printed, average) > prints(console.read(), average), (
            "Main prints many numbers, and one is near the measured average whatever that average is."
        )


@item("main", weight=1.5, hint="Print what ExpectedTrials() returns, in digits.")
def test_main_prints_expected(sudoku, inside, console):
    """Main searches for 25 solutions by default, and prints the expected average."""
    run_main(sudoku, inside, TWENTY_FIVE)
    printed, right = console.printed, 4**16 / 288
    assert not (prints(printed, right * 0.9) and prints(printed, right * 1.1)), (
        "Main prints so many large numbers that none of them can be taken for the expected average."
    )
    if not prints(printed, right):
        # A wrong figure has already cost its marks under `expected`.
        own = inside(lambda expected: expected())(function(sudoku, "ExpectedTrials"))
        assert isinstance(own, int | float) and own > 1000 and prints(printed, own), (
            "No number within 1% of the expected average was printed."
        )
