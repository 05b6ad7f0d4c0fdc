"""The bundled course passes `autograder verify`. Its trials run in slices, which xdist can share out."""

from contextlib import closing

import pytest

from autograder.authoring.file_checks import check_files
from autograder.authoring.trials import check_tests, trials
from autograder.authoring.verifier import Bench
from autograder.course.layout import bundled_root, load_course

COURSE = load_course(bundled_root())
SLICES = 4


@pytest.fixture(scope="module", params=COURSE.part_names)
def bench(request):
    with closing(Bench(COURSE, request.param)) as bench:
        yield bench


def test_the_files_agree_and_the_reference_passes(bench):
    assert check_files(bench.part) == []
    assert check_tests(bench) == []


@pytest.mark.parametrize("start", range(SLICES))
def test_made_up_work_earns_what_it_should(bench, start):
    every = [trial for group in trials(bench.part).values() for trial in group]
    assert [finding for trial in every[start::SLICES] for finding in trial(bench)] == []
