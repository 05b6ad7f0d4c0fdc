"""A suite about pandas gets plain pytest's verdicts. It is apart from the others because it is slow."""

import contextlib
from pathlib import Path

import pytest

from tests.marking import test_oracle

pytestmark = [test_oracle.pytestmark, pytest.mark.exhaustive]


def test_tables_get_plain_pytests_verdicts(tmp_path):
    trial = test_oracle.Trial(Path(__file__).parent / "suites" / "tables", tmp_path)
    with contextlib.closing(trial.verifier):
        assert trial.verifier.harness.check_tests() == []
        test_oracle.test_right_and_wrong_programs_get_plain_pytests_verdicts(trial)
