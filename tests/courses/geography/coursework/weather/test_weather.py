"""Your tests for weather.py. Run them with: pytest test_weather.py"""

import pytest
import weather


def test_freezing():
    """Water freezes at 32 degrees Fahrenheit."""
    assert weather.to_celsius(32) == pytest.approx(0)


# TODO: add your tests.
