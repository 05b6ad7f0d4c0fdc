"""Whole programs, run by the `script` fixture."""

import subprocess
import sys
from textwrap import dedent

import pytest

from autograder.marking import harness
from autograder.sandbox.script import runnable
from tests.examples import example, held, item_of, scores

FULL = {"share": 5, "refusal": 2, "receipt": 3}
IN_A_FUNCTION = """
    import sys

    def read():
        try:
            return float(sys.stdin.readline())
        except ValueError:
            print("Not a number", file=sys.stderr)
            raise SystemExit(1)

    def main():
        bill = read()
        open("receipt.txt", "w").write("%.2f\\n" % bill)
        print(f"Each pays {bill / int(sys.argv[1]):.2f}")

    if __name__ == "__main__":
        main()
"""


@pytest.fixture(scope="module")
def bill(tmp_path_factory):
    with example(tmp_path_factory.mktemp("bill"), "program") as made:
        yield made


def test_a_program_may_have_functions_or_none_and_any_name(bill):
    for files in (bill.right, {"lab.py": IN_A_FUNCTION}, {"homework 1.py": IN_A_FUNCTION}):
        assert scores(bill.mark(files)) == FULL


def test_a_missing_refusal_costs_that_item_and_shows_the_run(bill):
    result = bill.mark(bill.changed("except ValueError", "except KeyError"))
    assert (scores(result), held(result)) == (FULL | {"refusal": 0}, [])
    (failure,) = item_of(result, "refusal").failures
    assert failure.transcript.startswith("$ python lab.py 2\nBill: twelve\nTraceback")
    assert "autograder" not in failure.transcript
    assert (failure.line, failure.code.strip()) == (6, 'bill = float(input("Bill: "))')


def test_a_syntax_error_costs_the_runs_that_meet_it(bill):
    unused = f"{dedent(IN_A_FUNCTION)}\ndef spare(x)\n    return x\n"
    assert scores(bill.mark({"lab.py": unused})) == FULL
    assert bill.mark(bill.changed("try:", "try")).total == 0


def test_a_receipt_that_is_handed_in_earns_nothing(bill):
    files = bill.changed('open("receipt.txt", "w")', 'open("receipt.txt.tmp", "w")')
    assert scores(bill.mark(files | {"receipt.txt": "7.50\n"})) == FULL | {"receipt": 0}


def test_a_loop_on_bad_input_costs_that_item_and_waits_for_nobody(bill):
    result = bill.mark(bill.changed('sys.exit("Not a number")', "while True: pass"))
    assert (scores(result), held(result)) == (FULL | {"refusal": 0}, [])


PROGRAMS = [
    "print(input('a'), input('b')); print(input())",
    "import sys; sys.stdout.write(sys.stdin.read().upper()); sys.exit(3)",
    "print(open(0).read().split())",
    "import argparse; p = argparse.ArgumentParser(); p.add_argument('n', type=int); p.parse_args()",
    "import atexit; atexit.register(print, 'bye'); print(__name__); exit()",
    "import os, sys; os.write(1, b'raw'); sys.exit('why')",
    "import fileinput, sys; sys.argv[1:] = []; print([line for line in fileinput.input()])",
    "import threading; threading.Timer(0.01, print, ['late']).start()",
    "import sys; sys.stdout.buffer.write('é\\r\\n'.encode()); sys.exit(256)",
]


def test_a_run_ends_as_it_does_in_a_process_of_its_own(marker_for, tmp_path):
    source = "import sys\n" + "".join(
        f"if sys.argv[1] == 'p{number}':\n    {text}\n" for number, text in enumerate(PROGRAMS)
    )
    (tmp_path / "ex.py").write_text(source, encoding="utf-8")
    cases = []
    for number in range(len(PROGRAMS)):
        command = [sys.executable, "-X", "utf8", "ex.py", f"p{number}"]
        done = subprocess.run(command, cwd=tmp_path, input="x\ny\n", capture_output=True, encoding="utf-8")
        cases.append((f"p{number}", done.stdout, done.stderr.splitlines()[-1:], done.returncode))
    tests = f"""
        @pytest.mark.parametrize("case", {cases!a})
        def test_run(script, case):
            done = script(case[0], input="x\\ny\\n")
            assert (done.stdout, done.stderr.splitlines()[-1:], done.returncode) == case[1:]
    """
    (item,) = marker_for({"run": "functions = []"}, source, tests)(source).items
    assert (item.passed, item.for_staff) == (len(PROGRAMS), ())


def test_of_two_misnamed_programs_the_one_with_the_nearer_name_is_taken(bill):
    assert scores(bill.mark({"bank.py": "print(0)", "lap.py": IN_A_FUNCTION})) == FULL


def test_a_file_that_was_never_written_is_named(marker_for):
    tests = "def test_it(script):\n    script()\n    assert open('out.csv').read() == ''\n"
    (item,) = marker_for({"run": "functions = []"}, "open('out.csv', 'w')", tests)("print()").items
    assert "the file out.csv, which was not written" in item.failures[0].message


@pytest.mark.parametrize(
    ("test", "runs"),
    [
        ("def test_f(script): assert script().stdout == '2\\n'", True),
        ("def test_f(request): assert request.getfixturevalue('script')().stdout == '2\\n'", True),
        ("@pytest.mark.parametrize('script', [2])\ndef test_f(ex, script): assert ex.f() == script", False),
    ],
    ids=["fixture", "asked for late", "a parameter"],
)
def test_a_parameter_called_script_does_not_cost_each_test_a_fork(marker_for, monkeypatch, test, runs):
    source, made = "def f():\n    return 2\nif __name__ == '__main__':\n    print(f())\n", []
    mark = marker_for({"f": ""}, source, f"@item('f')\n{test}")
    monkeypatch.setattr(harness, "runnable", lambda program: made.append(program) or runnable(program))
    assert mark(source).total == 10 and bool(made) == runs


ASKS_AGAIN = """
def ask(prompt):
    while True:
        try:
            return int(input(prompt))
        except {}:
            print("Again")

try:
    print("Twice that is", 2 * ask("First: "))
    print("Done", ask("Second: "))
except {}:
    print("Gave up")
"""
HALFWAY = """
@item("f")
def test_halfway(script):
    done = script(input="x\\n4\\n")
    assert (done.stdout, done.returncode) == ("First: Again\\nFirst: Twice that is 8\\nSecond: ", 1)
    assert script(input="4\\n5\\n").stdout.endswith("Done 5\\n")
"""


@pytest.mark.parametrize("caught", ["Exception", "", "(ValueError, EOFError)"])
def test_a_program_that_keeps_asking_ends_where_its_input_does(marker_for, caught):
    mark = marker_for({"f": "functions = []"}, ASKS_AGAIN.format("ValueError", "KeyError"), HALFWAY)
    assert mark(ASKS_AGAIN.format(caught, caught)).items[0].status == "passed"


def test_a_program_that_should_stop_at_the_end_of_its_input_but_asks_again_fails(marker_for):
    test = (
        '@item("f")\ndef test_ends(script):\n    assert script(input="4\\n").stdout.endswith("Gave up\\n")\n'
    )
    mark = marker_for({"f": "functions = []"}, ASKS_AGAIN.format("ValueError", "EOFError"), test)
    [failure] = mark(ASKS_AGAIN.format("", "")).items[0].failures
    assert (failure.line, failure.hints) == (5, ("It asked for more input than the test gives.",))
    assert failure.message.endswith("and the program went on asking")


def test_the_end_of_another_file_may_be_caught_any_number_of_times(marker_for):
    program = "import pickle\nfor _ in range(2000):\n    try: pickle.loads(b'')\n    except EOFError: pass\n"
    test = '@item("f")\ndef test_ends(script):\n    assert script().returncode == 0\n'
    assert marker_for({"f": "functions = []"}, program, test)(program).items[0].status == "passed"
