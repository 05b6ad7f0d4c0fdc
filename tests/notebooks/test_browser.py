"""Each lesson in real JupyterLab: click, type, and look at what is drawn."""

import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect
from walkthrough.patjack.rules import card_name, match
from walkthrough.sudoku.rules import broken, trials
from walkthrough.trash.rules import game

pytestmark = [pytest.mark.exhaustive, pytest.mark.xdist_group("browser")]

SOLUTIONS = Path(__file__).parents[2] / "solutions"


def button(panel, label):
    # An icon is part of a button's name.
    return panel.get_by_role("button", name=re.compile(rf"^\W*{label}$"))


def enter(panel, label, value):
    panel.get_by_label(label, exact=True).fill(str(value))
    panel.get_by_label(label, exact=True).press("Enter")


def expect_step(panel, steps, index):
    expect(panel.locator(".dm-position")).to_contain_text(
        re.compile(rf"^\s*{index + 1:,} of {len(steps):,}$")
    )
    expect(panel.locator(".dm-says")).to_have_text(steps[index].says)


def labels(locator):
    return locator.evaluate_all("found => found.map(each => each.getAttribute('aria-label'))")


def expect_to_fit(page, panel):
    """Nothing sticks out sideways on a phone, and on a laptop all of it is seen without scrolling."""
    for width in (420, 1366):
        page.set_viewport_size({"width": width, "height": 768})
        fits = "panel => panel.clientWidth < innerWidth && panel.scrollWidth <= panel.clientWidth + 1"
        page.wait_for_function(fits, arg=panel.element_handle())
    whole = """panel => panel.offsetHeight <= panel.closest('.jp-WindowedPanel-outer').clientHeight
        && [...panel.querySelectorAll('.dm-picture')].every(e => e.scrollHeight <= e.clientHeight + 1)"""
    page.wait_for_function(whole, arg=panel.element_handle())


def hand_in(lab, part, ending=""):
    source = (SOLUTIONS / part / f"{part}.py").read_text(encoding="utf-8")
    (lab.root / "coursework" / part / f"{part}.py").write_text(f"{source}\n{ending}", encoding="utf-8")


@pytest.fixture(autouse=True)
def stubs_put_back(lab):
    yield
    shutil.copytree(SOLUTIONS.parent / "coursework", lab.root / "coursework", dirs_exist_ok=True)


def test_trash(lab, open_notebook):
    page = open_notebook("notebooks/trash.ipynb")
    panel, steps = page.locator(".dm-trash"), game(2, 3, 3728)
    expect_step(panel, steps, 0)
    assert labels(panel.locator(".dm-slot .dm-card")) == ["face-down card"] * 6

    panel.get_by_role("slider").press("ArrowRight")
    expect(panel.locator(".dm-says")).to_contain_text("Answer the question below first.")
    expect(panel.get_by_role("slider")).to_have_attribute("aria-valuenow", "1.0")
    button(panel, "Discard").press("Enter")
    expect(panel.locator(".dm-reply")).to_contain_text("The discard pile is empty.")
    button(panel, "Deck").press("Enter")
    expect(panel.locator(".dm-quiz")).to_contain_text("Where does D3 go?")
    assert labels(panel.locator(".dm-hand .dm-card")) == ["D3"]
    button(panel, "3").press("Space")
    expect(panel.locator(".dm-says")).to_have_text(f"✓ Yes{steps[2].says}")
    assert labels(panel.locator(".dm-active .dm-slot .dm-card"))[2] == "D3"

    panel.get_by_label("Wait for my answer").press("Space")
    panel.get_by_role("slider").press("ArrowRight")
    expect_step(panel, steps, 3)
    button(panel, "Back").press("Enter")
    expect_step(panel, steps, 2)
    page.keyboard.press("Tab")
    expect(button(panel, "Play")).to_be_focused()
    button(panel, "Next turn").click()
    expect_step(panel, steps, 5)
    button(panel, "Next round").click()
    expect(panel.locator(".dm-title")).to_have_text("Round 2")
    expect(panel.locator(".dm-slot")).to_have_count(5)
    button(panel, "Restart").click()
    expect_step(panel, steps, 0)
    button(panel, "Play").click()
    expect(panel.locator(".dm-position")).not_to_contain_text(re.compile(r"^\s*[12] of"))
    button(panel, "Pause").click()
    expect(button(panel, "Play")).to_be_visible()

    expect_to_fit(page, panel)
    enter(panel, "Players", 8)
    enter(panel, "Starting slots", 10)
    enter(panel, "Seed", 5)
    expect_step(panel, game(8, 10, 5), 0)
    expect(panel.locator(".dm-slot")).to_have_count(80)
    expect_to_fit(page, panel)

    guess = page.locator(".dm-guess", has_text="six orders")
    expect(guess).to_be_visible()
    assert "To see why" not in page.content()
    button(guess, "Yes").click()
    button(guess, "All runs").click()
    expect(guess.locator(".dm-order .dm-title")).to_have_text(list("455544"))
    expect_to_fit(page, guess)

    mine, check = page.locator(".dm-mine"), page.locator(".deckmark")
    button(mine, "Run my code").click()
    expect(mine.locator(".dm-status-line")).to_contain_text("Write createDeck next")
    expect_to_fit(page, mine)
    hand_in(lab, "trash", "def playTurn(c, T):\n    for _ in iter(int, 1): pass\n")
    button(mine, "Run my code").click()
    expect(mine.locator(".dm-progress")).to_be_visible()
    button(mine, "Stop").click()
    expect(mine.locator(".dm-status-line")).to_contain_text("Stopped.")
    button(mine, "Run my code").click()
    expect(mine.locator(".dm-status-line")).to_contain_text("Your functions, step")
    page.evaluate("jupyterapp.commands.execute('notebook:interrupt-kernel')")
    expect(mine.locator(".dm-compare .dm-wrong")).to_contain_text("loop that never ends")
    expect(mine.locator(".dm-compare .dm-right")).to_contain_text("Discarding")
    expect_to_fit(page, mine)
    hand_in(lab, "trash")
    button(mine, "Run my code").click()
    expect(mine.locator(".dm-status-line")).to_contain_text("✓ All public tests pass")
    button(check, "Check my work").click()
    expect(check.locator(".dk-item .good")).to_have_text(["passed"] * 12)


def test_sudoku(lab, open_notebook):
    page = open_notebook("notebooks/sudoku.ipynb")
    panel, steps = page.locator(".dm-sudoku"), trials(seed=1)
    button(panel, "Forward").click()
    expect_step(panel, steps, 1)
    expect(panel.locator(".dm-cell")).to_have_text(list(steps[1].scene))
    assert labels(panel.locator(".dm-mark.dm-wrong")) == [
        f"{name} is broken" for name in broken(steps[1].scene)
    ]
    expect_to_fit(page, panel)

    editor = page.locator(".dm-editor")
    expect(editor.locator(".dm-says")).to_contain_text("is a solution")
    editor.locator(".dm-keys button").last.press("Enter")
    expect(editor.locator(".dm-mark.dm-wrong")).to_have_text(["✗row 4", "✗col 4", "✗bottom-right"])
    expect(editor.locator(".dm-clash")).to_have_text(["4"] * 3)

    hand_in(lab, "sudoku", "Sudoku.VerifySolution = lambda self: False")
    experiment, mine = page.locator(".dm-experiment"), page.locator(".dm-mine")
    button(experiment, "Search").click()
    expect(experiment).to_contain_text("Guess first.")
    enter(experiment, "Your guess", 5000)
    expect(experiment).to_contain_text("Found 25 solutions")
    expect(experiment.get_by_alt_text("beside your ExpectedTrials()")).to_be_visible()
    expect_to_fit(page, experiment)
    enter(experiment, "Solutions", 1000)
    button(experiment, "Search").click()
    expect(experiment.locator(".dm-count")).to_contain_text(re.compile(r"[1-9]\d* of 1000"))
    button(experiment, "Stop").click()
    expect(experiment).to_contain_text("Stopped after")
    enter(experiment, "Solutions", 3)
    button(experiment, "Search").click()
    expect(experiment).to_contain_text("Found 3 solutions")

    button(mine, "Run my code").click()
    expect(mine.locator(".dm-compare .dm-wrong")).to_contain_text("returns False")
    expect(mine.locator(".dm-tally")).to_have_text("12 of 12 groups are whole")
    expect_to_fit(page, mine)


def test_patjack(lab, open_notebook):
    page = open_notebook("notebooks/patjack.ipynb")
    ring = page.locator(".dm-ring")
    button(ring, "Go on").click()
    expect(ring.locator("mark")).to_contain_text("ant = PlayerNode")
    button(ring, "Go on").click()
    button(ring, "ant.Next = ant").click()
    expect(ring.locator("mark")).to_have_text("ant.Next = ant")
    assert labels(ring.locator(".dm-lit")) == ["ant.Next is ant"]
    expect_to_fit(page, ring)

    panel, steps = page.locator(".dm-patjack"), match(5, 1)
    kinds = [step.kind for step in steps]
    hidden = [card_name(seat.cards[1]) for seat in steps[kinds.index("reveal")].scene.seats]
    button(panel, "Next reveal").click()
    expect_step(panel, steps, kinds.index("reveal"))
    assert labels(panel.locator(".dm-plate .dm-card"))[1::2] == hidden
    button(panel, "Back").click()
    expect(panel.locator(".dm-plate .dm-back")).to_have_count(5)
    assert not [card for card in hidden if card in page.content()]

    button(panel, "Next bust").click()
    expect_step(panel, steps, kinds.index("unlink"))
    assert labels(panel.locator(".dm-arrow.dm-lit")) == ["Crow's Next is Eel"]
    expect(panel.locator(".dm-lines")).to_contain_text("crow.Next = eel")
    expect(panel.locator(".dm-arrow")).to_have_count(4)
    button(panel, "Plot the money so far").click()
    expect(panel.get_by_alt_text("Deer is bust after 13")).to_be_visible()

    enter(panel, "Players", 26)
    expect(panel.locator(".dm-arrow")).to_have_count(26)
    expect_to_fit(page, panel)

    panel.get_by_label("Take a seat").press("Space")
    enter(panel, "Name", "<u>$x$</u>")
    expect(panel.locator(".dm-plate .dm-name").first).to_contain_text("<u>$x$</u>")
    button(panel, "Go on").click()
    expect(panel.locator(".dm-reply")).to_contain_text("Your turn")
    enter(panel, "Your bet", 15)
    expect(panel.locator(".dm-reply")).to_contain_text("bets go up in steps of $10")
    enter(panel, "Your bet", 30)
    expect(panel.locator(".dm-reply")).to_contain_text(re.compile(r"You (won \$30|lost \$30|stood pat)"))
    expect_to_fit(page, panel)

    hand_in(lab, "patjack", "Patjack.RemoveBusted = lambda self: None")
    mine = page.locator(".dm-mine")
    button(mine, "Run my code").click()
    expect(mine.locator(".dm-compare .dm-right")).to_contain_text("numPlayers is 4")
    expect(mine.locator(".dm-compare .dm-wrong")).to_contain_text("numPlayers is 5")
