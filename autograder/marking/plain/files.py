"""The plain run of a folder of test files."""

import ast
import contextlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import msgspec

from autograder.marking.attempts import limits_of
from autograder.marking.module_tests import ModuleTests
from autograder.marking.plain import runs
from autograder.marking.plain.messages import TestEnding
from autograder.marking.plain.runs import PlainRun, Question, Verdict
from autograder.marking.programs import widest_limits
from autograder.marking.pytest_adapter.asserts import rewrite_asserts
from autograder.marking.pytest_adapter.collect import Listed
from autograder.sandbox.limits import FROM_STUDENT_CODE, Limits
from autograder.sandbox.program import Program
from autograder.sandbox.script import runnable
from autograder.sandbox.session import Session, start_session
from autograder.source.file import decode_source
from autograder.source.rescue import rescued_tree

_COLLECTING_SECONDS = 20


class PlainFiles(PlainRun):
    CHILD = "autograder.marking.plain.child.files"
    tests: ModuleTests
    # This holds the current program and its child, if each test can be given a fork of that child.
    _forking: tuple[Program, Session] | None = None

    def find_cases(self, program: Program) -> bool:
        limits = widest_limits(self.tests.part)
        with contextlib.suppress(*FROM_STUDENT_CODE), self._loaded(program, limits, 0, 0) as session:
            self.tests.collected_elsewhere(msgspec.convert(self._collect(session, ""), list[Listed]))
            return True
        return False

    def together(self, questions: list[Question]) -> list[Verdict]:
        verdicts: dict[int, Verdict] = {}
        while waiting := [(at, question) for at, question in enumerate(questions) if at not in verdicts]:
            first = waiting[0][1]
            alike = {at: question for at, question in waiting if _fit_one_child(question, first)}
            verdicts |= zip(alike, self._in_one_child(list(alike.values())), strict=False)
        return [verdicts[at] for at in range(len(questions))]

    def alone(self, question: Question) -> Verdict:
        (verdict,) = self._in_one_child([question])
        return verdict

    def forget(self) -> None:
        forking, self._forking = self._forking, None
        if forking:
            forking[1].close()

    def _in_one_child(self, questions: list[Question]) -> list[Verdict]:
        """Run the tests in one child, as far as the first test that stops it."""
        first, verdicts = questions[0], list[Verdict]()
        only = first.case.key[0] if len(questions) == 1 else ""
        try:
            with self._loaded(first.program, limits_of(first.item), first.seed, first.test_seed) as session:
                if self._collect(session, only) is None:
                    return [Verdict("unknown")] * len(questions)
                for question in questions:
                    verdicts.append(self._run(session, question))
        except FROM_STUDENT_CODE as stop:
            question = questions[len(verdicts)]
            verdicts.append(runs.stopped(question, stop, question.seconds))
        return verdicts

    @contextlib.contextmanager
    def _loaded(self, program: Program, limits: Limits, seed: int, test_seed: int) -> Iterator[Session]:
        known, session = self._forking or (None, None)
        if not (session and known is program and session.running and session.fits(limits)):
            session = start_session(self._sandbox(), self._among_the_tests(program), limits)
        self._forking = program, session
        try:
            session.renew(limits)
            session.load(test_seed + 1, seed)
            yield session
        finally:
            if not session.forks:
                self.forget()

    def _among_the_tests(self, program: Program) -> Program:
        """Add the student's modules as files too, both where they would be and in the reference's place."""
        part, sources = self.tests.part, program.sources
        modules = {
            file: sources[name].code.encode() for name, file in part.modules.items() if name in sources
        }
        home = self.folder.rpartition("/")[0]
        tests = self._test_files | {f"{home}/{file}": code for file, code in modules.items()}
        if self.tests.runs_script and not program.script:
            program = runnable(program)
        return replace(program, files=program.files | modules, temp_files=tests)

    def _collect(self, session: Session, only: str) -> Any:
        sources = {source.file: source.code for source in session.program.sources.values()}
        session.allow(_COLLECTING_SECONDS)
        wanted = sorted(self.tests.names), self._imported, only
        return self._ask(session, "collect", self.folder, sources, _COLLECTING_SECONDS, *wanted)

    def _run(self, session: Session, question: Question) -> Verdict:
        seconds = question.seconds + self.spare_seconds.get(question.case, 0)
        session.allow(seconds)
        session.conversation.doubts.clear()
        settings = question.crossing.shared_randomness, question.crossing.raw, question.explains
        answer = self._ask(session, "run", question.case.key, question.test_seed, seconds, *settings)
        ending = session.conversation.checked(answer, TestEnding)
        return Verdict(
            ending.state,
            runs.seconds_of(ending.seconds),
            doubts=runs.refusals(list(session.conversation.doubts)),
            failure=runs.failure_from(ending.account, question),
        )

    def _ask(self, session: Session, function: str, *arguments: Any) -> Any:
        return session.conversation.request("run beside", (self.CHILD, function, *arguments))

    @cached_property
    def _imported(self) -> list[tuple[str, str]]:
        """The module and name of all that the tests take from the student's modules with `from`."""
        return [
            (node.module, alias.name)
            for tree in self.tests.trees
            for node in ast.walk(tree)
            if isinstance(node, ast.ImportFrom) and node.module in self.tests.part.modules
            for alias in node.names
        ]

    @cached_property
    def _test_files(self) -> dict[str, bytes]:
        """The course's files, with each public test's `assert` rewritten to give feedback its values."""
        files = dict(self.course_files)
        if not self.tests.public:
            return files
        for name in files:
            if name.startswith(self.folder) and name.endswith(".py"):
                rewrite_asserts(tree := rescued_tree(decode_source(files[name])[0]), keeps_operands=False)
                files[name] = ast.unparse(tree).encode()
        return files


def _fit_one_child(one: Question, other: Question) -> bool:
    def limits(question: Question) -> Limits:
        return replace(limits_of(question.item), cpu_seconds=0)

    return one.program is other.program and limits(one) == limits(other)
