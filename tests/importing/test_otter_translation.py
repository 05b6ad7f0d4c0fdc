"""What an otter master becomes. Nothing here is written to a course or run in a sandbox."""

import json
from fractions import Fraction

import nbformat
import numpy as np
import pytest

from autograder.course.rubric import exact
from autograder.errors import UserError
from autograder.importing.otter.master import read_master
from autograder.notebook.cells import solved_source, student_source
from autograder.notebook.remarks import on_failing, on_passing
from autograder.source.notebook import read_notebook
from tests.examples import write
from tests.importing.builders import block, case, code, config, configured, notebook, prose, question, raw

SEVEN = case("x == 7", shows="True")
SEED = "seed: {variable: dice, autograder_value: 90210, student_value: 5}"


class Translation:
    def __init__(self, draft):
        self.draft, self.part = draft, draft.parts[0]
        self.cells = read_notebook(json.dumps(self.part.reference))
        self.items = {cell.grade_id: cell for cell in self.cells if cell.is_item}
        self.answers = [cell for cell in self.cells if cell.role == "answer"]
        self.points = {name: exact(cell.nbgrader["points"]) for name, cell in self.items.items()}
        self.handed_out = "\n".join(map(student_source, self.cells))

    def passes(self, variables):
        try:
            exec(self.items["q1"].source, variables)
        except AssertionError:
            return False
        return True


@pytest.fixture
def translate(tmp_path):
    def translated(*cells, files=()):
        write(tmp_path, {"hw.ipynb": notebook(*cells), **dict(files)})
        return Translation(read_master(tmp_path / "hw.ipynb"))

    return translated


def worth(points):
    return case(configured("x == 7", f"points: {points}"), shows="True")


@pytest.mark.parametrize(
    ("master", "given"),
    [
        ("x = 7 # SOLUTION", "x = ..."),
        ("x, y = 7, 8  #SOLUTION", "x, y = ..."),
        ("x: int = 7 # SOLUTION", "x: int = ..."),
        ("x = {}\nx['a=b'] = 7 # SOLUTION", "x = {}\nx['a=b'] = ..."),
        ("x = int('7', base=10) # SOLUTION", "x = ..."),
        ("print(7, end='') # SOLUTION", "..."),
        ("x = 7  # solution", "x = ..."),
        ("def f():\n    return 7 # SOLUTION", "def f():\n    ..."),
        ("y = 6 # SOLUTION NO PROMPT\nx = y + 1 # SOLUTION", "x = ..."),
        ("def f():\n    # BEGIN SOLUTION\n    y = 7\n    return y\n    # END SOLUTION", "def f():\n    ..."),
        ("# BEGIN SOLUTION NO PROMPT\ny = 7\n# END SOLUTION\nx = y", "x = y"),
        (
            '# BEGIN SOLUTION NO PROMPT\nx = 7\n# END SOLUTION\n""" # BEGIN PROMPT\n'
            'for n in ...:\n\n    x = ...\n"""; # END PROMPT',
            "for n in ...:\n\n    x = ...",
        ),
        ("x = 7 # SOLUTION\nprint(7) # IGNORE\n# BEGIN IGNORE\ny = 7\n# END IGNORE", "x = ..."),
        ("x = 0", "x = 0"),
    ],
)
def test_students_get_the_prompt_that_otter_gave_them(translate, master, given):
    [answer] = translate(question(SEVEN, solution=master)).answers
    assert student_source(answer) == given


def test_the_reference_has_the_solution_and_not_the_prompt(translate):
    master = 'y = 6 # SOLUTION NO PROMPT\nx = y + 1 # SOLUTION\n""" # BEGIN PROMPT\nx = ...\n""" # END PROMPT'
    [answer] = translate(question(SEVEN, solution=master)).answers
    assert solved_source(answer) == "y = 6\nx = y + 1"


def test_a_solution_outside_any_question_is_not_handed_out(translate):
    assert "404" not in translate(code("y = 404 # SOLUTION"), question(SEVEN)).handed_out


def test_an_ignored_cell_is_dropped(translate):
    assert "404" not in translate(code("# IGNORE\ny = 404"), question(SEVEN)).handed_out


def test_a_heading_that_starts_with_the_word_ignore_is_kept(translate):
    text = "## Ignore the outliers\nDrop each row above 100."
    assert text in translate(prose(text), question(SEVEN)).handed_out


def test_latex_in_a_raw_cell_is_not_taken_for_a_block(translate):
    text = r"\begin{center}Week 1\end{center}"
    assert text in translate(raw(text), question(SEVEN)).handed_out


def test_the_masters_own_calls_of_otter_are_not_handed_out(translate):
    # Students have no otter, so the cell would stop before it had imported the rest.
    start = code("import otter\ngrader = otter.Notebook()\nimport math")
    handed_out = translate(start, question(SEVEN), code("grader.check('q1')")).handed_out
    assert "import math" in handed_out and "otter" not in handed_out and "grader" not in handed_out


def test_blocks_may_be_fenced_in_markdown_and_in_any_case(translate):
    cells = question(SEVEN, settings="points: 3")
    fenced = [
        prose(f"```otter\n{cell.source.lower()}\n```") if cell.cell_type == "raw" else cell for cell in cells
    ]
    translation = translate(fenced)
    assert (translation.points, translation.handed_out) == ({"q1": 3}, "x = ...\nassert x == 7")


def test_the_translation_is_a_valid_notebook_without_outputs(translate):
    manual = question(name="q2", solution=[prose("Yes.")], settings="manual: true")
    translation = translate(case("404", shows="404"), question(SEVEN, SEVEN, name="q1.a"), manual)
    assert list(nbformat.validator.iter_validate(translation.part.reference)) == []
    assert len({cell.id for cell in translation.cells}) == len(translation.cells)
    assert not any(cell.outputs for cell in translation.cells)


@pytest.mark.parametrize(
    ("source", "saved", "right", "wrong"),
    [
        ("x == 7", {"shows": "True"}, np.int64(7), 8),
        ("x == 7", {"shows": "np.True_"}, 7, np.int64(8)),
        ("x", {"shows": "True"}, np.True_, "yes"),
        ("x > 7", {"shows": "np.False_"}, 7, 8),
        ("x", {"shows": "np.float64(2.5)"}, 2.5, 2.6),
        ("x", {"shows": "[np.int64(1), np.str_('a)')]"}, [1, "a)"], [1, "a"]),
        ("x", {"shows": "{'a': 1,\n 'b': 2}"}, {"b": 2, "a": 1}, {"a": 1}),
        ("x", {"shows": "'7'"}, "7", 7),
        ("x", {"shows": "'and so on...'"}, "and so on...", "and so on"),
        ("x", {"shows": "array([1, 2])"}, np.array([1, 2]), np.array([1, 3])),
        ("x", {"shows": "np.float64(inf)"}, float("inf"), 7.0),
        ("print(x)", {"prints": "7\n"}, 7, 8),
        ("print('so')\nx", {"prints": "so\n", "shows": "7"}, 7, 8),
        ("x = x + 1\nx", {"shows": "8"}, 7, 8),
        ("x = x + 1\nprint(x)", {"prints": "8\n"}, 7, 8),
        ("for n in (1, 2):\n    x += n\nx", {"shows": "10"}, 7, 8),
        ("x.get('a')", {}, {}, {"a": 1}),
        ("assert x == 7", {}, 7, 8),
    ],
)
def test_a_saved_output_passes_the_right_value_and_no_other(translate, source, saved, right, wrong):
    translation = translate(question(case(source, **saved)))
    assert (translation.passes({"x": right}), translation.passes({"x": wrong})) == (True, False)


def test_a_test_that_was_run_and_showed_nothing_expects_none(translate):
    translation = translate(question(code(configured("x", "name: first"), execution_count=3)))
    assert (translation.passes({"x": None}), translation.passes({"x": 0})) == (True, False)


def test_a_variable_that_a_test_sets_does_not_replace_the_students(translate):
    variables = {"x": 7, "y": "mine"}
    assert translate(question(case("y = x + 1\ny", shows="8"))).passes(variables)
    assert variables["y"] == "mine"


@pytest.mark.parametrize(
    "source",
    [
        "def test_it(x):\n    assert x == 7\n\ntest_it(x)",
        "def test_it(env):\n    assert env['x'] == 7",
        "def test_it(x):\n    if x == 7:\n        return\n    assert False",
    ],
)
def test_a_test_function_reads_the_students_variables(translate, source):
    translation = translate(config("tests: {ok_format: false}"), question(case(source)))
    assert (translation.passes({"x": 7}), translation.passes({"x": 8})) == (True, False)


@pytest.mark.parametrize(
    ("settings", "tests", "shares"),
    [
        ("", [SEVEN] * 2, ["1/2", "1/2"]),
        ("points: 1", [SEVEN] * 3, ["1/3"] * 3),
        ("points: 0.3", [SEVEN] * 3, ["1/10"] * 3),
        ("points: 0", [SEVEN] * 2, [0, 0]),
        ("points: [1, 2.5]", [SEVEN] * 2, [1, "5/2"]),
        ("points: {each: 2}", [SEVEN] * 2, [2, 2]),
        ("points: 5", [worth(2), SEVEN, SEVEN], [2, "3/2", "3/2"]),
        ("", [worth(2), SEVEN], [2, 0]),
        ("", [worth(0), SEVEN], [0, 1]),
        ("points: 4\nall_or_nothing: true", [SEVEN] * 3, [4]),
    ],
)
def test_points_are_shared_as_otter_shares_them(translate, settings, tests, shares):
    assert list(translate(question(*tests, settings=settings)).points.values()) == list(map(Fraction, shares))


@pytest.mark.parametrize("settings", ["", "all_or_nothing: true"])
@pytest.mark.parametrize(
    "source",
    [
        "# HIDDEN\nx < 404",
        "## Hidden Test ##\nx < 404",
        "# It must be small.\n# HIDDEN\nx < 404",
        configured("x < 404", "hidden: true", "failure_message: under 404", "success_message: yes, 404"),
    ],
)
def test_a_hidden_test_marks_and_is_not_handed_out(translate, source, settings):
    translation = translate(question(SEVEN, case(source, shows="True"), settings=settings))
    assert "x == 7" in translation.handed_out and "404" not in translation.handed_out
    assert "assert x < 404" in translation.cells[-1].source


def test_a_tests_messages_become_remarks(translate):
    test = configured("x == 7", "success_message: Well done", "failure_message: |", "  Count", "  again")
    source = translate(question(case(test, shows="True"))).items["q1"].source
    assert (on_passing(source), on_failing(source)) == ("Well done", "Count again")


def test_hidden_tests_with_no_answer_of_their_own_are_run_at_the_end(translate):
    last = question(case("# HIDDEN\nx == 7", shows="True"), name="overall", solution=[])
    assert list(translate(last, question(SEVEN)).items) == ["q1", "overall"]


@pytest.mark.parametrize(
    ("prompt", "given"),
    [([], "_Type your answer here, replacing this text._"), ([prose("It is ___.")], "It is ___.")],
)
def test_a_written_answer_is_one_item_whose_model_stays_with_staff(translate, prompt, given):
    solution = [prose("It is skewed."), prose("See the tail.")]
    translation = translate(question(solution=solution, prompt=prompt, settings="manual: true\npoints: 3"))
    assert (translation.points, translation.handed_out) == ({"q1": 3}, given)
    assert solved_source(translation.items["q1"]) == "It is skewed.\n\nSee the tail."


def test_a_manual_question_of_several_cells_is_one_item(translate):
    solution = [code("x = 7 # SOLUTION"), prose("It is prime.")]
    translation = translate(question(solution=solution, settings="manual: true\npoints: 3"))
    assert translation.points == {"q1": 3}
    assert [cell.nbgrader.get("part_of") for cell in translation.answers] == [None, "q1"]


def test_prose_in_a_solution_is_handed_out_only_if_it_is_tagged(translate):
    hint = prose("Count the days.", metadata={"tags": ["otter_include"]})
    translation = translate(question(SEVEN, solution=[hint, prose("It is 404."), code("x = 7 # SOLUTION")]))
    assert "Count the days." in translation.handed_out and "404" not in translation.handed_out


def test_points_that_nothing_would_give_are_left_to_staff(translate):
    both = question(SEVEN, name="both", settings="manual: true\npoints: 2")
    translation = translate(both, question(name="neither", settings="points: 5"))
    assert translation.points == {"both-by-hand": 0, "both": 2}
    unpaid, unmarked = translation.draft.decisions
    assert "both, for 0 marks" in unpaid and "Nothing marks neither" in unmarked


def test_students_get_their_own_seed_and_marking_keeps_the_other(translate):
    translation = translate(config(SEED), code("dice = 90210"), question(SEVEN))
    assert translation.handed_out.startswith("dice = 5\n")
    assert translation.part.reference["metadata"]["deckmark"] == {"seed": 90210, "seed_variable": "dice"}


def test_students_get_no_seed_if_none_is_stated_for_them(translate):
    settings = config("seed: {variable: dice, autograder_value: 90210}")
    assert translate(settings, code("dice = 90210"), question(SEVEN)).handed_out.startswith("dice = None\n")


def test_only_the_listed_files_come_along_and_the_autograders_are_secret(translate):
    files = {"data/a.csv": "1", "key.txt": "7", "notes.txt": "", "more.yml": "autograder_files: [key.txt]"}
    part = translate(config("files: [data]", "config_file: more.yml"), question(SEVEN), files=files).part
    assert (list(part.public), list(part.secret)) == (["data/a.csv"], ["hidden/key.txt"])


def test_the_masters_copy_of_a_file_that_students_make_is_a_solution(translate):
    part = translate(config("student_files: [units.py]"), question(SEVEN), files={"units.py": "K = 273"}).part
    assert (list(part.public), list(part.secret)) == ([], ["units.py"])


def test_an_autograder_file_in_a_folder_that_students_get_stays_secret(translate):
    settings = config("files: [data]", "autograder_files: [data/key.csv]")
    part = translate(settings, question(SEVEN), files={"data/a.csv": "1", "data/key.csv": "7"}).part
    assert (list(part.public), list(part.secret)) == (["data/a.csv"], ["hidden/data/key.csv"])


def test_libraries_are_required_by_name_and_one_that_is_absent_is_left_to_staff(translate):
    files = {"needs.txt": "numpy==1.0  # old\notter-grader\nnot-installed-here>=2\n"}
    draft = translate(config("name: Week 2", "requirements: needs.txt"), question(SEVEN), files=files).draft
    [decision] = draft.decisions
    assert (draft.name, draft.requires) == ("Week 2", ["numpy"]) and "not-installed-here" in decision


ERROR = nbformat.v4.new_output("error", ename="KeyError", evalue="", traceback=[])
PICTURE = nbformat.v4.new_output("display_data", {"text/plain": "<Figure>"})
BEGIN, END = raw("# BEGIN QUESTION\nname: q1"), raw("# END QUESTION")
REFUSALS = {
    "cell 1: this question has no # END QUESTION": question(SEVEN)[:-1],
    "cell 4: # END QUESTION stands where # END TESTS should": [BEGIN, raw("# BEGIN TESTS"), SEVEN, END],
    "cell 1: # BEGIN TESTS stands where # BEGIN QUESTION should": [block("TESTS", SEVEN), question(SEVEN)],
    "cell 2: `# BEGIN TEST` is not one of otter's blocks": [BEGIN, block("TEST", SEVEN), END],
    "cell 2: `# BEGIN SOLUTION` is in a markdown cell": [BEGIN, prose("# BEGIN SOLUTION"), END],
    "cell 1: this is otter's old format": [prose("Add up.\n```\nBEGIN QUESTION\nname: q1\n```")],
    "cell 1: the setting `plugins` is not supported": [config("plugins: [a.B]"), question(SEVEN)],
    "the setting `score_threshold` is not": [config("generate: {score_threshold: 0.5}"), question(SEVEN)],
    "the setting `pionts` is not supported": question(SEVEN, settings="pionts: 2"),
    "cell 6: the setting `hiden` is not": question(case(configured("x", "hiden: true"), shows="7")),
    "cell 1: its settings are not valid YAML": question(SEVEN, settings="points: [1"),
    "cell 1: its settings are not of the form": [config("- files"), question(SEVEN)],
    "cell 1: its settings are wrong.*points": question(SEVEN, settings="points: -1"),
    "there is no `name`": [raw("# BEGIN QUESTION"), END],
    "cell 9: its `name` is empty, or an earlier question has it": [question(SEVEN), question(SEVEN)],
    "`points` lists 2 for 1 test": question(SEVEN, settings="points: [1, 2]"),
    "its tests have 3 points, but `points` is 2": question(worth(3), settings="points: 2"),
    "cell 3: # BEGIN SOLUTION is never closed": question(SEVEN, solution="# BEGIN SOLUTION\nx = 7"),
    "cell 3: # END SOLUTION is out of place": question(SEVEN, solution="x = 7\n# END SOLUTION"),
    "cell 3: # BEGIN IGNORE is never closed": question(SEVEN, solution="x = 0\n# BEGIN IGNORE\nx = 7"),
    "cell 3: # END IGNORE has no partner": question(SEVEN, solution="x = 7\n# END IGNORE"),
    "cell 3: otter's plugins": question(SEVEN, solution="# BEGIN PLUGIN\nx = 7\n# END PLUGIN"),
    r"`# begin solution` \(cell 3": question(SEVEN, solution="# begin solution\nx = 7\n# end solution"),
    r"`# HIDDEN` \(cell 2": question(SEVEN, text=[case("# HIDDEN\nx < 404", shows="True")]),
    "cell 3: it has a # SEED line, but no seed": question(SEVEN, solution="seed(1) # SEED\nx = 7 # SOLUTION"),
    "cell 6: it is a markdown cell among tests": question(prose("Check it.")),
    "cell 6: this test is empty": question(code("# To do")),
    "cell 6: this test is not plain Python": question(code("%time x")),
    "cell 6: this test has no saved output": question(code("x == 7")),
    "cell 6: its saved output is not from this code": question(case("y = x", shows="7")),
    "cell 6: this test ended in KeyError": question(code("x[0]", outputs=[ERROR])),
    "cell 6: this test displays something": question(code("show(x)", outputs=[PICTURE])),
    "cell 6: its TEST CONFIG is not closed": question(code('""" # BEGIN TEST CONFIG\nhidden: true\n"""\nx')),
    "cell 7: with `ok_format: false`": [config("tests: {ok_format: false}"), question(SEVEN)],
    "has no question with tests": question(),
    "lists ../a.csv, which is outside its folder": [config("files: [../a.csv]"), question(SEVEN)],
    "a.csv is missing": [config("files: [a.csv]"), question(SEVEN)],
}


@pytest.mark.parametrize("message", REFUSALS)
def test_what_is_not_understood_is_refused_by_name(translate, message):
    with pytest.raises(UserError, match=message):
        translate(*REFUSALS[message])


def test_a_test_that_only_prints_is_refused_if_its_output_was_cleared(translate):
    # With nothing to compare, any value would earn the points.
    with pytest.raises(UserError, match="cell 6"):
        translate(question(code("print(x)")))


SLIPS = {
    "a misspelt config": [raw(f"# ASSIGNMENT CONFG\n{SEED}"), question(SEVEN)],
    "a config without its hash": [raw(f"ASSIGNMENT CONFIG\n{SEED}"), question(SEVEN)],
    "a hidden test above the tests": question(SEVEN, text=[code(configured("x < 90210", "hidden: true"))]),
    "a test config in comments": question(
        case("# BEGIN TEST CONFIG\n# hidden: true\n# END TEST CONFIG\nx < 90210", shows="True")
    ),
    "a solution marked on its last line": question(SEVEN, solution="x = min(90210,\n  7) # SOLUTION"),
    "a solution marked on its first line": question(SEVEN, solution="x = min(7, # SOLUTION\n  90210)"),
    "a seed with an annotation": [config(SEED), code("dice: int = 90210"), question(SEVEN)],
    "a seed line in a public test": [
        config("generate: {seed: 90210}"),
        question(case("random.seed(90210) # SEED\nx == 7", shows="True")),
    ],
    "a misspelt hidden comment": question(SEVEN, case("# HIDEN\nx < 90210", shows="True")),
    "a misspelt solution comment": question(SEVEN, solution="x = 90210 # SOLUTON"),
    "a solution comment with two spaces": question(SEVEN, solution="x = 90210 #  SOLUTION NO PROMPT"),
}


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_in_the_master_is_refused_or_kept_from_students(translate, slip):
    try:
        handed_out = translate(*SLIPS[slip]).handed_out
    except UserError as refusal:
        assert "cell " in str(refusal)
    else:
        assert "90210" not in handed_out
