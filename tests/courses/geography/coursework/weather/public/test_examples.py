"""Students run these with `autograder check`. They give no marks."""

import numpy as np
import pytest

from autograder import item


@item("to_celsius")
def test_boiling(weather):
    """Water boils at 100 degrees Celsius."""
    assert weather.to_celsius(212) == pytest.approx(100)


@item("only_wet_here")
def test_one_day(weather):
    """A day that was wet in both places is left out."""
    assert weather.only_wet_here({"Mon", "Tue"}, {"Tue"}) == {"Mon"}


@item("parse_reading")
def test_celsius(weather):
    """A reading in Celsius needs no conversion."""
    assert weather.parse_reading("21.5C") == 21.5


@item("running_mean")
def test_two_readings(weather):
    """There is a mean for each reading."""
    assert list(weather.running_mean([2, 4])) == [2, 3]


@item("Station")
def test_one_reading(weather):
    """A station's only reading is its warmest."""
    station = weather.Station("Oban")
    station.add(12)
    assert station.warmest == 12


@item("anomalies")
def test_one_column(weather):
    """The mean of 1 and 3 is 2."""
    assert weather.anomalies(np.array([[1.0], [3.0]])).tolist() == [[-1], [1]]
