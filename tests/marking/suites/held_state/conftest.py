import pytest

UNCHECKED = [8]


@pytest.fixture
def unchecked():
    return UNCHECKED
