"""The speed of replays: `bench.py replays`. It needs Chromium on PATH."""

import shutil
import statistics
import sys
from time import perf_counter

from timing import ROOT, report

from autograder.course.faults import load_faults
from autograder.intake.records import Submission
from autograder.marking.marker import Marker
from autograder.replay.illustrator import _ReplayMaker

sys.path.insert(0, str(ROOT))
from tests.replay.scenes import COURSE, EDITS, page_for, work_of

# Milliseconds from the click to the first step, and for each later one, up to and including its layout.
IN_THE_BROWSER = """async button => {
    const timed = async (action) => {
        const began = performance.now();
        await action();
        document.body.offsetHeight;
        return performance.now() - began;
    };
    const shown = () => new Promise((done) => {
        new MutationObserver(done).observe(button.parentNode, { childList: true });
        button.click();
    });
    const times = [await timed(shown)], viewer = button.nextSibling;
    const press = (key) => viewer.dispatchEvent(new KeyboardEvent("keydown", { key }));
    press("Home");
    for (let step = 0; step < viewer.querySelector("input").max; step++) {
        times.push(await timed(() => press("ArrowRight")));
    }
    return times;
}"""


def faulty_work(name):
    part = COURSE.part(name)
    reference = part.read_solution(part.reference, markers=False)
    for fault in load_faults(part):
        yield Submission(files=part.as_handed_in(reference | {fault.piece: fault.source})), name, fault.item
    yield from (each for each in map(work_of, EDITS) if each[1] == name)


def recorded():
    """Each faulty item as the public tests mark it, and the seconds that it took to make each replay."""
    results, seconds, make = [], [], _ReplayMaker._replay

    def timed(*arguments):
        began = perf_counter()
        packed = make(*arguments)
        seconds.append(perf_counter() - began)
        return packed

    _ReplayMaker._replay = timed
    try:
        for name in ("trash", "sudoku", "patjack"):
            with Marker(COURSE, name, public=True, replays=True) as marker:
                results += [marker.mark_item(*each) for each in faulty_work(name)]
    finally:
        _ReplayMaker._replay = make
    return results, seconds


def viewed(results, folder):
    """Milliseconds to open each page's first replay, and to draw each of its steps."""
    from playwright.sync_api import sync_playwright

    opening, steps = [], []
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        for item in results:
            if any(each.replay for each in item.failures):
                (file := folder / f"{len(opening)}.html").write_text(page_for(item), encoding="utf-8")
                page.goto(file.as_uri())
                first, *others = page.locator(".replay-open").first.evaluate(IN_THE_BROWSER)
                opening.append(first)
                steps += others
    return opening, steps


def cost_to_correct_work():
    """In turns, since a shared machine's speed drifts."""
    part = COURSE.part("trash")
    work = Submission(files=part.as_handed_in(part.read_solution(part.reference, markers=False)))

    def seconds(marker):
        began = perf_counter()
        assert marker.mark(work).total == 100
        return perf_counter() - began

    with Marker(COURSE, "trash", replays=True) as on, Marker(COURSE, "trash") as off:
        return statistics.median(seconds(on) / seconds(off) for _ in range(41))


def replays(folder):
    results, seconds = recorded()
    report(f"recording a replay, median of {len(seconds)}", statistics.median(seconds) * 1000, "ms")
    report("  the slowest", max(seconds), "s", most=1)
    opening, steps = viewed(results, folder)
    report(f"opening a replay, the slowest of {len(opening)}", max(opening), "ms", most=1000)
    report(f"a step, median of {len(steps):,}", statistics.median(steps), "ms")
    report("  the slowest", max(steps), "ms", most=50)
    report("a correct Trash with replays on, over off", cost_to_correct_work(), "x", most=1.02)
