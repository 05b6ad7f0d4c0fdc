"""The viewer in a real browser, on the feedback page that a student gets."""

from functools import cache

import pytest

from autograder.gradebook.record import make_record
from autograder.reports.feedback import feedback_page
from tests.notebooks.conftest import browser, chromium  # noqa: F401
from tests.replay.scenes import EDITS, page_of

pytestmark = pytest.mark.exhaustive
scene = cache(page_of)

# What is wrong with each step's drawing, from the first to the last.
FLAWS = """viewer => {
    const press = (key) => viewer.dispatchEvent(new KeyboardEvent("keydown", { key }));
    const flaws = [], all = (selector) => [...viewer.querySelectorAll(selector)];
    press("Home");
    for (let step = 0; step <= viewer.querySelector("input").max; step++, press("ArrowRight")) {
        const pane = viewer.querySelector(".rp-lines").getBoundingClientRect();
        const now = viewer.querySelector(".rp-now").getBoundingClientRect();
        const checks = {
            "the line is out of sight": now.top < pane.top - 1 || now.top > pane.bottom - 10,
            "a pointer has no arrow": all(".rp-dot").length !== all("svg path").length,
            "the page scrolls sideways": document.documentElement.scrollWidth > innerWidth,
            "a gap in the words": /undefined|NaN|\\[object/.test(viewer.innerHTML),
        };
        flaws.push(...Object.keys(checks).filter((name) => checks[name]).map((name) => `${step}: ${name}`));
    }
    return flaws;
}"""


@pytest.fixture
def opened(browser, tmp_path):  # noqa: F811
    """Opens the first replay by keyboard. A script's error, or a request for anything, fails the test."""
    pages, trouble = [], []

    def open_page(html, width=1280, theme="light"):
        (file := tmp_path / "feedback.html").write_text(html, encoding="utf-8")
        pages.append(page := browser.new_page(viewport={"width": width, "height": 768}, color_scheme=theme))
        page.on("pageerror", lambda error: trouble.append(error.message))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda request: request.url == file.as_uri() or trouble.append(request.url))
        page.goto(file.as_uri())
        page.locator(".replay-open").first.press("Enter")
        page.wait_for_selector(".rp-viewer:focus")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert trouble == []


def after(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    return " ".join(page.inner_text(".rp-story").split())


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


@pytest.mark.parametrize(("width", "theme"), [(1280, "light"), (390, "dark")])
@pytest.mark.parametrize("name", EDITS)
def test_every_step_is_drawn_whole(opened, name, width, theme):
    assert opened(scene(name), width, theme).locator(".rp-viewer").evaluate(FLAWS) == []


def test_a_chain_is_stepped_through_by_keyboard(opened):
    page = opened(scene("chain"))
    assert after(page).startswith("The call begins: playTurn(c=(2, 'B')")
    assert "calls _fits(" in after(page, "ArrowRight")
    assert "set uncovered to (2, 'B')" in after(page, "j")
    assert texts(page, ".rp-wrong") == ["(2, 'B')"] and "uncovered = " in page.inner_text(".rp-ran")
    assert "T[1]" in after(page, "ArrowLeft")
    assert "playTurn returns (2, 'B')" in after(page, "End")
    assert "Discarding" in page.inner_text(".rp-screen")
    page.get_by_role("button", name="label", exact=True).press("Enter")
    assert "set label to 2" in after(page)
    assert after(page, "Home").startswith("The call begins") and texts(page, ".rp-screen pre") == [""]
    page.keyboard.press("Escape")
    page.wait_for_selector(".replay-open[aria-expanded=false]:focus")
    assert page.locator(".rp-viewer").count() == 0


def test_four_rows_that_are_one_list_are_one_box(opened):
    page = opened(scene("shared row"))
    assert "self.S[0], self.S[1] and 2 more are one and the same list" in after(page, "j")
    assert texts(page, ".rp-heap .rp-title b") == ["one list, in 4 places"]
    assert page.locator(".rp-heap .rp-dot").count() == 4


def test_a_broken_ring_leads_back_to_the_second_node(opened):
    page = opened(scene("ring"))
    assert "made Next of PlayerNode #2 point to PlayerNode #3" in after(page, "End", "ArrowLeft")
    assert texts(page, ".rp-heap .rp-pointer") == ["#1", "#2", "#3", "#2"]


def test_a_recursion_shows_each_call_and_where_it_waits(opened):
    page = opened(scene("recursion"))
    assert "raises IndexError" in after(page, "j")
    titles = [text.rstrip("0123456789") for text in texts(page, ".rp-frame > .rp-title")]
    assert titles == ["unfilled waits on line ", *["any_down waits on line "] * 2, "any_down"]


def test_an_endless_loop_marks_what_never_changes(opened):
    page = opened(scene("endless loop"))
    assert "Nothing in this loop changes i." in after(page, "j")
    assert texts(page, ".rp-variable:has(.rp-stuck) .rp-name") == ["i"]


@pytest.mark.parametrize("first", [100, 1000, 10_000])
@pytest.mark.parametrize("width", [1280, 390])
def test_a_long_line_number_stays_on_one_row(opened, mark, first, width):
    source = "#\n" * first + "def count_to(n):\n    n -= 1\n    return n"
    page = opened(feedback_page(make_record(mark(source))), width)
    rows = """all => all.map((number) => {
        const range = new Range();
        range.selectNodeContents(number);
        const roomForArrow = range.getBoundingClientRect().left - number.getBoundingClientRect().left;
        return [range.getClientRects().length, roomForArrow > 14];
    })"""
    assert page.locator(".rp-line > i").evaluate_all(rows) == [[1, True]] * 3


def test_the_lists_of_an_endless_recursion_stay_in_sight(opened, mark):
    page = opened(
        feedback_page(make_record(mark("def mean(numbers):\n    a = b = 0\n    return mean(numbers)")))
    )
    assert "Each of these calls gets the same numbers." in after(page, "j")
    after(page, "End")
    pane, box = (page.locator(name).bounding_box() for name in (".rp-memory", ".rp-heap > .rp-box"))
    assert pane["y"] <= box["y"] and box["y"] + box["height"] <= pane["y"] + pane["height"]


def test_a_grid_keeps_its_rows_on_a_narrow_screen(opened, mark):
    result = mark("def count_to(n):\n    grid = [[0] * 9 for _ in range(9)]")
    page = opened(feedback_page(make_record(result)), 390)
    after(page, "End")
    tops = page.locator(".rp-heap .rp-value").evaluate_all("all => all.map(each => each.offsetTop)")
    assert (len(tops), len(set(tops))) == (81, 9)


def test_markup_in_a_line_a_value_a_name_or_an_error_stays_text(opened, mark):
    markup = "</script><img src=x onerror=alert(1)>"
    source = f"""
    def count_to(n):
        text = "{markup}"
        keyed, made = {{text: 1}}, type(text, (), {{}})()
        print(text)
        raise ValueError(text)
    """
    page = opened(feedback_page(make_record(mark(source))))
    after(page, "End")
    for pane in ("story", "lines", "screen", "frames", "dict", "object"):
        assert markup in page.text_content(f".rp-{pane}")
    assert page.locator("img").count() == 0


def test_paper_has_the_step_that_is_open_and_no_buttons(opened):
    page = opened(scene("ring"))
    after(page, "End")
    page.emulate_media(media="print")
    assert page.locator(".replay-open:visible, .rp-controls button:visible, .rp-slider:visible").count() == 0
    assert page.locator(".rp-memory").evaluate("pane => pane.scrollHeight <= pane.clientHeight")
    assert page.locator(".rp-object:visible").count() == 7


def test_a_browser_without_scripts_shows_no_dead_button(browser):  # noqa: F811
    with browser.new_context(java_script_enabled=False) as context:
        (page := context.new_page()).set_content(scene("chain"))
        assert page.locator(".replay-open").count() and not page.locator(".replay-open:visible").count()
