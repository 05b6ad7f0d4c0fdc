"""What is read from an nbgrader course, before any of it is written."""

import json

import nbformat
import pytest

from autograder.errors import UserError
from autograder.importing.sources import assignments_in
from autograder.notebook.cells import student_source
from autograder.source.notebook import read_notebook
from tests.examples import write
from tests.importing.builders import case, code, exercise, notebook, prose, question
from tests.notebook_courses import answer, graded

REGION = "### BEGIN SOLUTION\nx = 404\n### END SOLUTION"


@pytest.fixture
def read(tmp_path):
    def drafts(files=(), settings=(), at="."):
        config = "\n".join(["c = get_config()", *settings])
        write(tmp_path, {"nbgrader_config.py": config, "source/ps1/a.ipynb": exercise(), **dict(files)})
        return [found.read() for found in assignments_in((tmp_path / at).resolve())]

    return drafts


def handed_out(part):
    return [student_source(cell) for cell in read_notebook(json.dumps(part.reference))]


@pytest.mark.parametrize(
    ("at", "found"),
    [
        (".", {"ps1": ["a", "b"], "ps2": ["c"]}),
        ("source", {"ps1": ["a", "b"], "ps2": ["c"]}),
        ("source/ps1", {"ps1": ["a", "b"]}),
        ("source/ps1/b.ipynb", {"b": ["b"]}),
    ],
)
def test_the_source_is_a_course_an_assignment_or_a_notebook(read, at, found):
    others = ["source/ps1/b", "source/ps2/c", "source/header", "release/ps3/d", "source/.old/e"]
    drafts = read({f"{name}.ipynb": exercise() for name in others}, at=at)
    assert {draft.name: [part.source.stem for part in draft.parts] for draft in drafts} == found


def test_an_assignment_brings_its_files_and_a_module_with_solutions_is_secret(read):
    files = {"data/a.csv": "1", "given.py": "y = 1", "own.py": REGION, "Lecture.ipynb": notebook(code("1"))}
    litter = {".ipynb_checkpoints/a.ipynb": exercise(), "given.pyc": "", "feedback/a.html": ""}
    [draft] = read({f"source/ps1/{name}": data for name, data in (files | litter).items()})
    [part] = draft.parts
    assert (set(part.public), set(part.secret)) == ({"data/a.csv", "given.py", "Lecture.ipynb"}, {"own.py"})


def test_a_notebook_by_itself_brings_only_the_files_that_it_names(read):
    files = {
        "one.ipynb": exercise(code("import tools\nopen('data/a.csv')"), prose("Keep your marks high.")),
        "tools.py": "SIZES = 'sizes.txt'",
        **dict.fromkeys(["sizes.txt", "data/a.csv", "marks/ann.csv", "taxes.pdf"], "1"),
    }
    [draft] = read({f"downloads/{name}": data for name, data in files.items()}, at="downloads/one.ipynb")
    assert set(draft.parts[0].public) == {"tools.py", "sizes.txt", "data/a.csv"}


@pytest.mark.parametrize(
    ("name", "data", "why"),
    [("extra.ipynb", notebook(code(REGION)), "no graded cell"), ("old/a.ipynb", exercise(), "subfolder")],
    ids=["ungraded", "in a subfolder"],
)
def test_another_notebook_that_holds_answers_is_left_out_and_named(read, name, data, why):
    [draft] = read({f"source/ps1/{name}": data})
    [part], [decision] = draft.parts, draft.decisions
    assert not part.public and decision.startswith(name) and why in decision


def test_a_graded_notebook_beside_an_otter_master_is_not_passed_over(read):
    drafts = read({"source/ps1/hw.ipynb": notebook(question(case("x", shows="7")))})
    told = [text for draft in drafts for text in (*draft.decisions, *(p.source.name for p in draft.parts))]
    assert any("a.ipynb" in text for text in told)


def test_the_config_is_read_and_never_run(read, tmp_path):
    settings = [f"open({str(tmp_path / 'ran')!r}, 'w')", "c.CourseDirectory.source_directory = 'masters'"]
    drafts = read({"masters/ps9/a.ipynb": exercise()}, settings)
    assert [draft.name for draft in drafts] == ["ps9"] and not (tmp_path / "ran").exists()


@pytest.mark.parametrize("at", [".", "source/ps1"])
@pytest.mark.parametrize("setting", ["ignore = ['key*', 'private']", "include = ['*.ipynb', 'a.csv']"])
def test_what_the_config_keeps_back_is_not_brought(read, setting, at):
    files = {f"source/ps1/{name}": "1" for name in ("a.csv", "key.csv", "private/b.csv")}
    [draft] = read(files, [f"c.CourseDirectory.{setting}"], at)
    assert list(draft.parts[0].public) == ["a.csv"]


@pytest.mark.parametrize(
    "setting",
    [
        "c.CourseDirectory.ignore = SECRET + ['a']",
        "c.CourseDirectory.ignore += ['key*']",
        "c.CourseDirectory.ignore.append('key*')",
        "if True: c.CourseDirectory.ignore = ['key*']",
        "c.CourseDirectory.update(ignore=['key*'])",
    ],
)
def test_a_setting_that_only_a_run_would_give_is_refused(read, setting):
    with pytest.raises(UserError, match=r"nbgrader_config.py, line 2: CourseDirectory"):
        read(settings=[setting])


def test_the_header_and_footer_are_added_to_each_notebook(read):
    files = {"source/top.ipynb": notebook(prose("Your name:")), "end.ipynb": notebook(prose("Save."))}
    settings = [
        "c.IncludeHeaderFooter.header = 'source/top.ipynb'",
        "c.IncludeHeaderFooter.footer = 'end.ipynb'",
    ]
    [part] = read(files, settings)[0].parts
    first, *_, last = handed_out(part)
    assert (first, last) == ("Your name:", "Save.")
    assert list(nbformat.validator.iter_validate(part.reference)) == []


def test_the_courses_own_delimiters_hide_what_they_hid(read):
    cells = [
        answer("a", "def f():\n    # ANSWER\n    return 404\n    # ANSWER ENDS"),
        graded("t", "assert f()\n# GEHEIM\nassert f() == 404\n# OFFEN"),
    ]
    settings = [
        "c.ClearSolutions.begin_solution_delimeter = 'ANSWER'",
        "c.ClearSolutions.end_solution_delimeter = 'ANSWER ENDS'",
        "c.ClearHiddenTests.begin_test_delimeter = 'GEHEIM'",
        "c.ClearHiddenTests.end_test_delimeter = 'OFFEN'",
    ]
    [part] = read({"source/ps1/a.ipynb": notebook(cells)}, settings)[0].parts
    assert handed_out(part) == [
        "def f():\n    # YOUR CODE HERE\n    raise NotImplementedError()",
        "assert f()",
    ]


def test_a_module_with_the_courses_own_delimiters_is_not_given_as_it_is(read):
    settings = [
        "c.ClearSolutions.begin_solution_delimeter = 'GEHEIM'",
        "c.ClearSolutions.end_solution_delimeter = 'OFFEN'",
    ]
    [draft] = read({"source/ps1/own.py": "# GEHEIM\nx = 404\n# OFFEN\n"}, settings)
    assert "own.py" not in draft.parts[0].public


REFUSALS = {
    "a.ipynb is not a readable notebook": {"a.ipynb": "{"},
    "a.ipynb is in R": {"a.ipynb": notebook(graded("t", "1"), kernelspec={"language": "R"})},
    "No notebook in .*ps1 has a graded cell": {"a.ipynb": notebook(code("1"))},
    "a.ipynb, cell 4: it has a solution region, but is no answer": {"a.ipynb": exercise(code(REGION))},
    "a.ipynb, cell 4: BEGIN SOLUTION is never closed": {"a.ipynb": exercise(answer("b", "# BEGIN SOLUTION"))},
    "a.ipynb holds `# begin hidden tests`": {"a.ipynb": exercise(graded("t", "# begin hidden tests\nx"))},
    "a.ipynb, cell 4: an earlier cell has the `grade_id`": {"a.ipynb": exercise(graded("double", "1"))},
    "a.ipynb, cell 3: `points` is 'two'": {"a.ipynb": exercise(points="two")},
    "rubric.toml has the name of the rubric": {"rubric.toml": ""},
    "ps2 has notebooks only in its subfolders": {"../ps2/deep/a.ipynb": exercise()},
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_faulty_assignment_is_refused_by_name(read, message):
    with pytest.raises(UserError, match=message):
        read({f"source/ps1/{name}": data for name, data in REFUSALS[message].items()})


@pytest.mark.parametrize(
    ("at", "message"),
    [
        ("absent", "does not exist"),
        ("other/a.zip", "is not a notebook"),
        ("other", "holds no notebook"),
        ("plain.ipynb", "has neither nbgrader's graded cells nor otter's questions"),
    ],
)
def test_a_source_of_no_known_kind_is_refused(read, at, message):
    with pytest.raises(UserError, match=message):
        read({"other/a.zip": "", "plain.ipynb": notebook(code("1"))}, at=at)
