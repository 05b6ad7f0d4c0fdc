"""A student answers, tests and checks a question in JupyterLab, and never saves."""

import itertools
import sys

import pytest

import autograder
from tests.notebooks.conftest import KERNEL_IS_READY, PATIENCE

pytestmark = pytest.mark.exhaustive


def test_a_question_is_checked_without_saving(serve, browser, tmp_path):
    from playwright.sync_api import expect

    autograder.new("lab", course=tmp_path / "course", kind="notebook")
    handout = autograder.release("lab", tmp_path / "handout", course=tmp_path / "course").folder
    file = handout / "coursework/lab/lab.ipynb"
    as_released = file.read_bytes()
    lab = serve([sys.executable, "-m", "autograder", "lab"], handout)
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.set_default_timeout(PATIENCE * 1000)
        page = context.new_page()
        page.goto(f"{lab.url}lab/tree/coursework/lab/lab.ipynb?token={lab.token}")
        page.wait_for_function(KERNEL_IS_READY)
        cells = page.locator(".jp-Notebook:visible .jp-CodeCell")
        numbers = itertools.count(1)

        def run(index):
            """Waits for the cell to end, since Jupyter drops the cells that are queued behind an error."""
            cells.nth(index).locator(".cm-content").click()
            page.keyboard.press("ControlOrMeta+Enter")
            expect(cells.nth(index).locator(".jp-InputPrompt")).to_have_text(f"[{next(numbers)}]:")
            page.wait_for_function(KERNEL_IS_READY)

        def answer_test_and_check(source):
            cells.nth(1).locator(".cm-content").click()
            page.keyboard.press("ControlOrMeta+A")
            page.keyboard.insert_text(source)
            for index in (1, 2, 3):
                run(index)
            return cells.nth(3).locator(".jp-OutputArea")

        run(0)
        expect(answer_test_and_check("mean = sum(highs) / 7")).to_contain_text("Question 1: passed.")
        said = answer_test_and_check("mean = sum(highs)")
        expect(said).to_contain_text("Question 1: failed.")
        expect(said).to_contain_text("126")
        expect(cells.nth(2).locator(".jp-OutputArea")).to_contain_text("AssertionError")
    assert file.read_bytes() == as_released
