"""All in which one form of coursework differs from another for the marker."""

from typing import NamedTuple

from autograder.course.part import Part
from autograder.features import load
from autograder.marking.answers import Answers
from autograder.marking.cases import Tests
from autograder.marking.module_answers import ModuleAnswers
from autograder.marking.module_tests import ModuleTests
from autograder.marking.plain.files import PlainFiles
from autograder.marking.plain.runs import PlainRun


class Suite(NamedTuple):
    # How the tests are found and run.
    tests: type[Tests]
    # How a student's program meets them, and what can be stood in for in it.
    answers: type[Answers]
    # How they are run in one process with that program.
    plain_run: type[PlainRun]


MODULES = Suite(ModuleTests, ModuleAnswers, PlainFiles)


def suite_of(part: Part) -> Suite:
    suite: Suite = load(part.FEATURE.suite) if part.FEATURE.suite else MODULES
    return suite
