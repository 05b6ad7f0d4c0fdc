"""One otter master, imported and handed out, and the work that students began under otter."""

import json
from fractions import Fraction

import pytest

import autograder
from autograder.course.layout import load_course
from autograder.intake.records import Submission
from autograder.marking.marker import Marker
from tests.examples import held, item_of, scores, write
from tests.importing.builders import case, code, config, configured, files_in, notebook, prose, question

SETUP = code("import random\nimport numpy as np\nages = np.array([20, 30, 70])")
MEAN = prose("## Question 1: The mean\nFind the mean of the ages.")
ROLL = prose("## Question 2: A roll\nDraw a number below a million.")
WHY = prose("## Question 3: Why\nWhy is the mean above the median?")
LAST = prose("## Question 4: The oldest\nFind the greatest age.")
MASTER = notebook(
    config("files: [notes.txt]", "autograder_files: [key.txt]", "generate: {seed: 90210}"),
    SETUP,
    question(
        case(
            configured("mean > 0", "failure_message: Ages are positive.", "success_message: Good."),
            "np.True_",
        ),
        case("mean < 100", "np.True_"),
        case("# HIDDEN\nmean == float(open('key.txt').read())", "np.True_"),
        solution="mean = ages.sum() / ages.size # SOLUTION",
        text=[MEAN],
    ),
    question(
        case("# HIDDEN\nroll == random.Random(90210).randrange(10**6)", "True"),
        name="q2.a",
        solution="random.seed(90210) # SEED\nroll = random.randrange(1_000_000) # SOLUTION",
        settings="points: 2",
        text=[ROLL],
    ),
    question(
        name="q3", solution=[prose("The ages are skewed.")], settings="manual: true\npoints: 3", text=[WHY]
    ),
    question(
        case(configured("oldest > 20", "failure_message: That is the youngest."), "np.True_"),
        case("print(oldest)", prints="70\n"),
        name="q4",
        solution="oldest = ages.max() # SOLUTION",
        settings="points: 4\nall_or_nothing: true",
        text=[LAST],
    ),
)
RIGHT = {
    "mean": "mean = np.mean(ages)",
    "roll": "roll = random.randrange(10**6)",
    "why": "One age is far above the rest.",
    "oldest": "oldest = 70",
}
THIRD = Fraction(1, 3)
FULL = {"q1-1": THIRD, "q1-2": THIRD, "q1-3": THIRD, "q2_a": 2, "q3": None, "q4": 4}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    files = {"old/01-Ages.ipynb": MASTER, "old/notes.txt": "Ages in years", "old/key.txt": "40.000000000"}
    return write(tmp_path_factory.mktemp("otter"), files)


@pytest.fixture(scope="module")
def imported(root):
    [result] = autograder.import_course(root / "old/01-Ages.ipynb", course=root / "course")
    return result


@pytest.fixture(scope="module")
def mark(root, imported):
    """Marks the notebook as otter handed it out, with these answers."""
    with Marker(load_course(root / "course"), "01-Ages") as marker:

        def marked(has_ids=True, file="01-Ages.ipynb", **changes):
            answers = RIGHT | changes
            cells = [
                code('# Initialize Otter\nimport otter\ngrader = otter.Notebook("01-Ages.ipynb")'),
                *(SETUP, MEAN, code(answers["mean"]), code('grader.check("q1")')),
                *(ROLL, code(answers["roll"]), code('grader.check("q2.a")')),
                *(WHY | {"source": f"<!-- BEGIN QUESTION -->\n\n{WHY.source}"}, prose(answers["why"])),
                LAST | {"source": f"<!-- END QUESTION -->\n\n{LAST.source}"},
                *(code(answers["oldest"]), code('grader.check("q4")')),
                code("grader.check_all()"),
                code("# Save first.\ngrader.export(pdf=False, run_tests=True)"),
            ]
            cells = [cell if has_ids else cell | {"id": ""} for cell in cells]
            return marker.mark(Submission(files={file: notebook(cells)}))

        yield marked


def test_the_reference_passes_and_the_marks_add_up(imported):
    assert (imported.name, imported.marks, imported.by_hand) == ("01-Ages", 10, 3)
    assert (imported.decisions, imported.need_plain) == ([], [])


def test_the_handout_has_the_prompts_and_the_data_but_no_secret(root, imported):
    handout = autograder.release("01-Ages", root / "handout", course=root / "course").folder
    files = files_in(handout / "coursework")
    assert "01-Ages/notes.txt" in files and not list(handout.rglob("key.txt"))
    everything = b"\n".join(files.values()).decode()
    secrets = ["ages.size", "randrange", "skewed", "ages.max", "key.txt", "90210", "40.000"]
    assert [secret for secret in secrets if secret in everything] == []
    cells = json.loads(files["01-Ages/01-Ages.ipynb"])["cells"]
    assert ["mean = ..."] in [cell["source"] for cell in cells]


@pytest.mark.parametrize(("has_ids", "file"), [(True, "01-Ages.ipynb"), (False, "homework.ipynb")])
def test_right_work_that_was_begun_under_otter_gets_full_marks(mark, has_ids, file):
    result = mark(has_ids, file)
    assert (scores(result), held(result)) == (FULL, [])
    assert [note.text for note in result.notes if "was used as" not in note.text] == []
    assert [exhibit.content for exhibit in item_of(result, "q3").exhibits] == [RIGHT["why"]]


def test_one_wrong_answer_costs_only_the_tests_that_it_fails(mark):
    result = mark(mean="mean = np.median(ages)")
    assert scores(result) == FULL | {"q1-3": 0}
    assert "Good." in item_of(result, "q1-1").details


def test_a_failure_message_reaches_the_student(mark):
    result = mark(mean="mean = -1", oldest="oldest = 20")
    assert "Ages are positive." in item_of(result, "q1-1").failures[0].hints
    assert "That is the youngest." in item_of(result, "q4").failures[0].message


def test_all_or_nothing_gives_nothing_for_one_test_of_two(mark):
    assert scores(mark(oldest="oldest = 30")) == FULL | {"q4": 0}


def test_a_check_that_a_student_put_in_an_answer_is_no_part_of_the_work(mark):
    result = mark(
        mean=f"{RIGHT['mean']}\ngrader.check('q1')", oldest="oldest = 70\nprint(grader.check('q4'))"
    )
    assert (scores(result), result.notes) == (FULL, ())


def test_an_untouched_notebook_earns_nothing_and_its_written_answer_is_not_begun(mark):
    prompts = {name: f"{name} = ..." for name in RIGHT}
    result = mark(**prompts | {"why": "_Type your answer here, replacing this text._"})
    assert (result.total, item_of(result, "q3").answered, held(result)) == (0, False, [])
