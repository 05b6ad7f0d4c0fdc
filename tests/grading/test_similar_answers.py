"""The class report compares written answers: reports, and a notebook's cells."""

import csv

import nbformat

from autograder.grading.grade import grade
from autograder.reports.prose import stretches
from autograder.reports.similarity import PROSE, SimilarityIndex
from tests.benchmarks.made_up import essay, reworded
from tests.gradebook.classroom import RIGHT, RUBRIC, Classroom, write
from tests.notebook_courses import course_of, notebook_with

REPORT = '[[item]]\nid = "{}"\nmarks = 0\nkind = "manual"\nanswer = ["report.*"]\n'


def pairs_in(folder):
    with (folder / "similar.csv").open(encoding="utf-8", newline="") as file:
        return [tuple(row[:3]) for row in csv.reader(file)][1:]


def listed(answers):
    index = SimilarityIndex("", PROSE)
    for student, text in answers.items():
        index.add(student, [text])
    return [pair[:2] for group in index.compare().groups for pair in group.pairs]


def test_a_copied_report_is_listed_once_and_linked_from_the_top(tmp_path):
    room, form = Classroom(tmp_path), essay("the form", 300)
    write(room.rubric, RUBRIC + REPORT.format("argument") + REPORT.format("style"))
    write(room.course / "coursework/sums/report.md", form)
    reports = {"ann": essay("ann"), "bo": "<b>" + reworded(essay("ann"), 0.1, 1), "cy": essay("cy"), "di": ""}
    room.hand_in(**dict.fromkeys([*reports, "ed"], RIGHT))
    for student, text in reports.items():
        write(room.work / student / "report.md", f"{form}\n\n{text}")
    write(room.work / "ed/report.pdf", "%PDF-1.4")
    room.grade()
    assert pairs_in(room.out) == [("ann", "bo", "sums.argument")]
    page = (room.out / "report.html").read_text(encoding="utf-8")
    assert '<a href="#similar">Similar submissions</a>: 1 group, with 2 students.' in page.partition("<h2")[0]
    assert "the written answer to sums.argument" in page and "&lt;b&gt;" in page
    assert "ed.html" in page.partition("<b>Not compared</b>")[2].partition("</details>")[0]

    write(room.work / "bo/report.md", essay("bo"))
    room.grade()
    assert not pairs_in(room.out)


def test_a_notebooks_short_answers_are_also_compared_together(tmp_path):
    names = ["q1", "q2", "q3", "q4"]
    settings = {"solution": True, "grade": True, "points": 1}
    cells = [
        nbformat.v4.new_markdown_cell("A model.", metadata={"nbgrader": settings | {"grade_id": name}})
        for name in names
    ]
    course = course_of(tmp_path, cells)
    for student, writer in {"ann": "ann", "bo": "ann", "cy": "cy"}.items():
        answers = {name: essay(writer + name, 24) for name in names}
        write(tmp_path / "class" / student / "lab.ipynb", notebook_with(course, **answers))
    grade("lab", tmp_path / "class", tmp_path / "marks", course=tmp_path, jobs=1)
    assert pairs_in(tmp_path / "marks") == [("ann", "bo", "lab.*")]


def test_a_passage_that_most_of_the_class_quotes_is_no_evidence():
    answers = {f"s{number:02}": essay("quoted", 200) + essay(number, 60) for number in range(20)}
    assert listed(answers | {"twin": answers["s03"].upper().replace(" ", "\n")}) == [("s03", "twin")]


def test_text_without_spaces_is_compared_by_its_characters():
    text = "".join(chr(0x4E00 + number * number % 997) for number in range(200))
    assert listed({"ann": text, "bo": text[:90] + "。" + text[100:], "cy": text[::-1]}) == [("ann", "bo")]


def test_tinting_keeps_all_of_the_text():
    assert stretches("One, two\nthree. Four!", {1, 2}) == [
        ("One, ", False),
        ("two\nthree", True),
        (". Four!", False),
    ]
