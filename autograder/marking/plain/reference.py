"""What the reference shows: which tests the plain run can speak for, and which only it can judge."""

from autograder.course.rubric import Item
from autograder.marking.attempts import Runner, RunOptions
from autograder.marking.cases import Case
from autograder.marking.harness import Harness
from autograder.marking.outcomes import Outcome, how_it_failed
from autograder.marking.plain.runs import PlainRun, Question, Verdict
from autograder.sandbox.program import Program

ADVICE = (
    'Add the line judge = "plain" to this assignment in coursework/course.toml.\n'
    "With it, a student who sets out to cheat can read the hidden tests from their code and forge a pass, as "
    "under pytest or nbgrader. No hidden text reaches feedback, which therefore says less about these tests."
)
# A test's own work in the child gets these seconds at first, and then this multiple of what it took on the
# reference.
_UNMEASURED_SECONDS, _MULTIPLE = 30, 3


class OnReference:
    """The plain run's verdicts on the reference, for the tests of one runner."""

    def __init__(self, harness: Harness, runner: Runner, plain: PlainRun) -> None:
        self._harness, self._runner, self._plain = harness, runner, plain
        self._verdicts: dict[Case, Verdict] = {}

    def verdict(self, item: Item, case: Case) -> Verdict:
        if case not in self._verdicts:
            self._measure([(item, case)])
        return self._verdicts[case]

    def _measure(self, tests: list[tuple[Item, Case]]) -> None:
        assert self._harness.reference
        tests = [(item, case) for item, case in tests if case not in self._verdicts]
        self._plain.spare_seconds |= {case: _UNMEASURED_SECONDS for _, case in tests}
        for item, case in reversed(tests):  # A notebook's cells share one run if the last comes first.
            self._verdicts[case] = self._plain.alone(self._question(item, case, self._harness.reference))
        self._plain.spare_seconds |= {case: _MULTIPLE * self._verdicts[case].seconds for _, case in tests}
        self._plain.forget()

    def only_plain(self) -> dict[str, list[Case]]:
        """Give, by item, the tests that cannot be run apart, if the reference passes all in one process."""
        assert self._harness.reference
        tests, found = self._runner.tests, {}
        unimported = tests.import_failed and self._plain.find_cases(self._harness.reference)
        items = [] if tests.problems else self._harness.items
        if self._plain.RUNS_ALL_AT_ONCE:
            self._measure([(item, case) for item in items for case in tests.cases[item.id]])
        for item in items:
            cases = tests.cases[item.id] if unimported else self._failing_apart(item)
            states = {case: self.verdict(item, case).state for case in cases}
            self._runner.on_reference |= {
                case: Outcome(case, None) for case in cases if states[case] == "skipped"
            }
            if cases and {*states.values()} <= {"passed", "skipped"}:
                found[item.id] = cases
        return found

    def _failing_apart(self, item: Item) -> list[Case]:
        """Give the item's tests that the reference fails when they are run apart.

        A test that changes its process may pass only once, so it is run again after all the others.
        """
        assert self._harness.reference
        tests, known = self._runner.tests, self._runner.on_reference
        first = [known[case] for case in tests.cases[item.id] if case in known]
        if first and not any(outcome.used_work or outcome.passed is False for outcome in first):
            return self._reading_the_source(item)
        if first and (tests.is_stateless or any(outcome.stop for outcome in first)):
            again = []
        else:
            program = tests.program_for(item, self._harness.reference)
            again = self._runner.attempt(item, program, RunOptions()).outcomes
        if first and not self._harness.faults.get(item.id):
            self._harness.faults[item.id] = [
                f"{outcome.case.name} fails on the reference when the tests have been run once before. "
                + " ".join(how_it_failed(outcome))
                for outcome in again
                if outcome.passed is False
            ]
        return list(dict.fromkeys(outcome.case for outcome in (*first, *again) if outcome.passed is False))

    def _reading_the_source(self, item: Item) -> list[Case]:
        """Give the item's tests if the stub fails any of them in the plain run.

        None of them uses the student's module, but they may still read or run its file.
        """
        cases, stub = self._runner.tests.cases[item.id], self._harness.stub
        fails = any(self._plain.alone(self._question(item, case, stub)).state == "failed" for case in cases)
        return cases if fails else []

    def _question(self, item: Item, case: Case, program: Program) -> Question:
        known = self._runner.on_reference.get(case, Outcome(case, None))
        seeds = self._runner.seed, self._runner.seed_of(case)
        program = self._runner.tests.program_for(item, program)
        return Question(item, case, program, item.cpu_seconds, *seeds, known.crossing, explains=True)
