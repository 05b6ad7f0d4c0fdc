"""The speed of the marking desk in real JupyterLab: `bench.py desk`. It needs Chromium on PATH."""

import itertools
import os
import shutil
import statistics
import sys
from functools import partial
from time import perf_counter

from msgspec.structs import replace
from timing import ROOT, report

from autograder import demo
from autograder.grading.folder import MarksFolder

sys.path.insert(0, str(ROOT))
from tests.grading.desk.tabs import Tab
from tests.notebooks.conftest import BROWSER_FLAGS, serving

ITEM, TIMED = "trash.playTurn", 40
# Milliseconds from a criterion's key and N, pressed together, until the next student has been painted.
IN_THE_BROWSER = """async desk => {
    const name = desk.querySelector(".dk-student h2"), before = name.textContent, began = performance.now();
    const moved = new Promise((done) =>
        new MutationObserver(() => name.textContent !== before && done()).observe(name, { childList: true }));
    for (const key of "1n") desk.dispatchEvent(new KeyboardEvent("keydown", { key }));
    await moved;
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - began;
}"""


def copied_class(source, folder, count):
    """The demo's results, each stored again and again under new ids."""
    model, book = MarksFolder(source), MarksFolder(folder)
    manifest, ids = model.manifest(), [f"{number:05}" for number in range(count)]
    book.save_manifest(replace(manifest, students=dict(zip(ids, ids, strict=True))))
    for student, file in zip(ids, itertools.cycle(map(model.result_file, manifest.students.values()))):
        result = replace(file.result, student=student)
        book.publish(student, result, file.summary.fingerprints, file.summary.context)
    return ids


def timed(label, action):
    began = perf_counter()
    reply = action()
    assert "error" not in reply and not reply.get("left"), reply
    report(label, perf_counter() - began, "s")
    return reply


def in_the_kernel(tab, student):
    """Milliseconds for the same two requests with no browser, for students who are already marked."""
    tab.show(student, ITEM)
    began = perf_counter()
    assert "error" not in tab.save(1, comment="Again.") | tab.ask(
        "show", onward=True, order="everyone", item=ITEM
    )
    return (perf_counter() - began) * 1000


def next_student(playwright, marks, left):
    with (
        serving([sys.executable, "-m", "autograder", "desk", marks], marks, marks.parent) as lab,
        playwright.chromium.launch(executable_path=shutil.which("chromium"), args=BROWSER_FLAGS) as browser,
    ):
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(120_000)
        page.goto(f"{lab.url}?token={lab.token}")
        for label, value in (("Item", ITEM), ("Go through", "everyone"), ("Student", left[0])):
            page.get_by_label(label, exact=True).select_option(value)
            page.wait_for_selector(".dk-open[aria-busy=false]")
        page.wait_for_timeout(3000)
        times = [page.locator(".dk-open").evaluate(IN_THE_BROWSER) for _ in range(TIMED)]
    book = MarksFolder(marks)
    assert all(book.record(each, each).mark_of(ITEM).override.criteria for each in left[:TIMED])
    return times


def desk(folder):
    from playwright.sync_api import sync_playwright

    source, medians = demo("trash", folder / "demo", course=ROOT).folder, []
    for count in (50, 1000):
        marks = folder / str(count) / "marks"
        ids, tab = copied_class(source, marks, count), Tab(marks)
        timed(f"{count:,} students of Trash: opening the folder", partial(tab.ask, "open"))
        timed("  listing an item's groups", partial(tab.ask, "groups", item=ITEM))
        # The desk is slowest near the end, when most students have a file of overrides.
        done = [tab.show(student, ITEM)["state"] for student in ids[: -TIMED - 1]]
        tab.criterion(text="Hard to follow", marks="-1")
        choice = {"criteria": [tab.state["criteria"][0]["id"]]}
        timed(f"  marking {len(done)} together", partial(tab.act, "markgroup", done, choice=choice))
        timed("  changing their criterion", partial(tab.criterion, 1, marks="-2"))
        kernel = statistics.median(in_the_kernel(tab, student) for student in ids[: len(done)][:TIMED])
        tab.ask("here")
        with sync_playwright() as playwright:
            times = next_student(playwright, marks, ids[len(done) :])
        medians.append(statistics.median(times))
        report(f"  saving and showing the next, median of {TIMED}", medians[-1], "ms", most=200)
        report("  the slowest of them", max(times), "ms")
        report("  the kernel's part, with no browser", kernel, "ms")
    report("the median for 1,000 over that for 50", medians[1] / medians[0], "x")
    report("load average over the last minute", os.getloadavg()[0], "")
