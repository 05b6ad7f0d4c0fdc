"""A student's whole job, as the README of a released handout tells it, in real JupyterLab."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

import autograder

pytestmark = [pytest.mark.install, pytest.mark.xdist_group("browser")]

SOLUTION = (Path(__file__).parents[2] / "solutions/trash/trash.py").read_text(encoding="utf-8")
RIGHT, WRONG = 'return f"{suit}{value}"', 'return f"{value}{suit}"'


def set_up(home):
    """Runs the README's commands up to `autograder lab`, and gives that one."""
    commands = re.findall(r"^    (\S.*)", (home / "README.md").read_text(encoding="utf-8"), re.MULTILINE)
    *first, lab = commands[: commands.index("autograder lab") + 1]
    subprocess.run(["bash", "-ec", "\n".join(first)], cwd=home, check=True, capture_output=True, timeout=1200)
    # The flags that follow keep the server on this machine, and without a browser of its own.
    return ["bash", "-ec", f'{first[1]}; exec {shlex.join(lab.split())} "$@"', "lab"]


def tab(page, name):
    page.locator(".lm-DockPanel-tabBar").get_by_text(name, exact=True).click()


def write(page, code):
    """In the editor, and not saved: the panel must do that."""
    tab(page, "trash.py")
    page.locator(".jp-FileEditor .cm-content").click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(code)
    tab(page, "start-here.ipynb")


def test_from_the_readme_to_a_mark(serve, browser, tmp_path):
    shutil.unpack_archive(autograder.release("trash", tmp_path / "staff").zip, tmp_path / "student")
    home = tmp_path / "student/trash"
    lab = serve(set_up(home), home)
    page = browser.new_context(viewport={"width": 1366, "height": 768}).new_page()
    page.set_default_timeout(120_000)
    page.goto(f"{lab.url}?token={lab.token}")

    panel = page.locator(".deckmark")
    expect(panel.get_by_role("link", name="trash.py")).to_be_visible()
    page.get_by_role("link", name="the task").click()
    expect(page.locator(".jp-MarkdownViewer h1")).to_contain_text("Trash")
    tab(page, "start-here.ipynb")
    page.get_by_role("link", name="trash.py").first.click()
    expect(page.locator(".jp-FileEditor")).to_contain_text("raise NotImplementedError")

    assert SOLUTION.count(RIGHT) == 1
    write(page, SOLUTION.replace(RIGHT, WRONG))
    panel.get_by_role("button", name="Check my work").click()
    first = panel.locator("section.panel")
    expect(first).to_contain_text("Fix this first: displayCard")
    expect(first.locator(".got mark").first).to_be_visible()
    expect(panel).to_contain_text("coursework/trash/trash.py")
    expect(panel.locator(".dk-item > summary > .bad")).to_have_count(1)

    first.get_by_role("button", name="Step through this call").click()
    expect(first.locator(".rp-now").first).to_be_visible()
    page.keyboard.press("Home")
    page.keyboard.press("ArrowRight")
    expect(first.locator(".rp-now").first).to_contain_text(WRONG)
    page.keyboard.press("ArrowLeft")
    expect(first.locator(".rp-now").first).to_contain_text("value, suit = c")

    write(page, SOLUTION.replace(RIGHT, "while True: value += 1"))
    panel.get_by_role("button", name="Check my work").click()
    expect(panel.locator(".dk-busy")).to_contain_text("Testing")
    page.evaluate("jupyterapp.commands.execute('notebook:interrupt-kernel')")
    panel.get_by_role("button", name="Stop").click()
    expect(panel).to_contain_text("The run was stopped.")

    write(page, SOLUTION)
    panel.get_by_role("button", name="Check my work").click()
    expect(panel.locator(".dk-verdict.good")).to_contain_text("All public tests pass")
    panel.get_by_role("button", name="Pack").click()
    with page.expect_download() as download:
        panel.get_by_role("button", name="Download trash-handin.zip").click()
    download.value.save_as(tmp_path / "class/ada" / download.value.suggested_filename)
    [row] = autograder.grade("trash", tmp_path / "class", tmp_path / "marks", jobs=1).rows
    assert (row.student, row.final) == ("ada", 100)

    # The next day: the kernel has gone, and the notebook was saved with its panel showing.
    page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
    page.goto(f"{lab.url}lab/workspaces/next-day/tree/start-here.ipynb")
    expect(panel.get_by_role("button", name="Download trash-handin.zip")).to_be_visible()
