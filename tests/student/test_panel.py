"""The panel says what `check` says, and packs what it checked."""

import html
import re
import shutil
import zipfile
from pathlib import Path

import pytest

import autograder
from autograder.reports.terminal import Screen, check_text

ROOT = Path(__file__).parents[2]
WRONG_CARD = "def displayCard(c):\n    return '<b>?</b>'\n"


def trash_with(folder, code):
    file = folder / "trash.py"
    file.write_text((ROOT / "solutions/trash/trash.py").read_text(encoding="utf-8") + code, encoding="utf-8")
    return file


def press(panel, button, path):
    panel.press(button, str(path)).join()
    return panel.report


def words(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    file = trash_with(tmp_path_factory.mktemp("work"), WRONG_CARD)
    panel, heard = autograder.check_panel("trash"), []
    panel.observe(lambda change: heard.append(change.new), "progress")
    # In quotes, as Windows copies a path.
    return press(panel, "check", f'"{file}"'), check_text(autograder.check("trash", file), Screen()), heard


def test_it_has_every_row_of_the_terminals_table_and_the_same_first_thing(checked):
    report, text, _ = checked
    table = text.split("\n\n")[0].split("\n")
    assert len(table) > 10
    assert [row for row in table if words(row) not in words(report)] == []
    assert "Fix this first: displayCard" in text
    assert "<h2>Fix this first: displayCard</h2>" in report


def test_one_mistake_is_one_red_row_and_the_rest_wait(checked):
    report, text, _ = checked
    assert re.findall(r'<code>(\w+)</code><span class="dk-tests">[^<]*</span><span class="bad"', report) == [
        "displayCard"
    ]
    assert '<span class="quiet">waiting</span>' in report
    assert re.search(r"showTable +0/\d+ +waiting +fix displayCard first", text)


def test_it_marks_the_difference_offers_a_replay_and_keeps_the_students_text_as_text(checked):
    first = checked[0].partition("</section>")[0]
    assert "<mark>" in first
    assert "Step through this call" in first
    assert "<b>" not in checked[0]
    assert "&lt;" in first


def test_it_shows_their_own_failing_tests(tmp_path):
    shutil.copy(ROOT / "solutions/sudoku/sudoku.py", tmp_path)
    (tmp_path / "test_sudoku.py").write_text("import sudoku\n\ndef test_sum():\n    assert 1 + 1 == 3\n")
    report = press(autograder.check_panel("sudoku"), "check", tmp_path / "sudoku.py")
    assert "Your own tests 0 of 1 pass test_sum failed" in words(report)
    assert 'class="dk-verdict good"' not in report


def test_progress_counts_the_items_and_ends(checked):
    *going, last = checked[2]
    assert last == []
    assert going[0][0] == "Starting"
    assert "Testing playTurn" in [each[0] for each in going]
    assert [each[1] for each in going] == sorted(each[1] for each in going)


def test_stop_ends_a_check_and_the_panel_works_again(tmp_path):
    file = trash_with(tmp_path, "def createDeck(*_):\n    for _ in iter(int, 1): pass\n")
    panel, started = autograder.check_panel("trash"), []

    def click(change):
        if "Testing createDeck" in change.new:
            started.extend([panel.press("check", str(file)), panel.press("stop", "")])

    panel.observe(click, "progress")
    assert words(press(panel, "check", file)) == "The run was stopped."
    assert (set(started), panel.progress) == ({None}, [])
    panel.unobserve(click, "progress")
    assert "All public tests pass" in press(panel, "check", trash_with(tmp_path, ""))


def test_a_missing_file_is_named(tmp_path):
    assert "nowhere.py does not exist" in press(autograder.check_panel("trash"), "check", "nowhere.py")


def test_pack_offers_the_zip_of_the_file_that_it_names(tmp_path):
    handout = autograder.release("trash", tmp_path).folder
    file = trash_with(handout / "coursework/trash", WRONG_CARD)
    panel = autograder.check_panel("trash", course=handout)
    report = words(press(panel, "pack", ""))
    assert "Packed coursework/trash/trash.py Download trash-handin.zip" in report
    assert "Check your work to see what to fix." in report
    assert zipfile.ZipFile(handout / "trash-handin.zip").read("trash.py") == file.read_bytes()


def test_pack_names_what_it_leaves_out(tmp_path):
    autograder.new("ex", course=tmp_path / "course", kind="essay")
    (tmp_path / "work").mkdir()
    for name, text in {"ex.py": "def fib(n): ...", "report.md": "![](gone.png)", "R&D.txt": ""}.items():
        (tmp_path / "work" / name).write_text(text, encoding="utf-8")
    report = press(autograder.check_panel("ex", course=tmp_path / "course"), "pack", tmp_path / "work")
    assert "links to gone.png" in report and "found in your work: R&amp;D.txt." in report


def test_its_progress_and_its_report_name_an_item_by_its_title(tmp_path):
    autograder.new("vowels", course=tmp_path)
    rubric = tmp_path / "coursework/vowels/rubric.toml"
    text = rubric.read_text(encoding="utf-8")
    rubric.write_text(text.replace("marks = 4", 'marks = 4\ntitle = "1. How many?"'), encoding="utf-8")
    panel, heard = autograder.check_panel("vowels", course=tmp_path), []
    panel.observe(lambda change: heard.extend(change.new[:1]), "progress")
    report = press(panel, "check", tmp_path / "coursework/vowels/vowels.py")
    assert list(dict.fromkeys(heard)) == ["Starting", "Testing 1. How many?", "Testing most_vowels"]
    assert "<summary><span>1. How many?</span>" in report and "<summary><code>most_vowels</code>" in report
