"""Your tests for weather.py. Run them with: pytest test_weather.py"""

import pytest
import weather


def test_freezing():
    """Water freezes at 32 degrees Fahrenheit."""
    assert weather.to_celsius(32) == pytest.approx(0)


# STUB: # TODO: add your tests.
# BEGIN HIDDEN
def test_not_rounded():
    """A result keeps its fraction."""
    assert weather.to_celsius(33) == pytest.approx(5 / 9)


def test_too_cold():
    """Nothing is colder than absolute zero."""
    with pytest.raises(ValueError):
        weather.to_celsius(-500)


# END HIDDEN
