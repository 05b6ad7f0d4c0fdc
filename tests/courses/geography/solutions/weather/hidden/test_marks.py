"""These give the marks. Students see a test's docstring, never its code."""

import inspect
import itertools
from collections.abc import Iterator
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder import item


@item("to_celsius", weight=3)
@pytest.mark.parametrize(("fahrenheit", "celsius"), [(50, 10), (99.5, 37.5), (0, -17.777778), (-4, -20)])
def test_conversion(weather, fahrenheit, celsius):
    """The result follows the formula, and is not rounded."""
    assert weather.to_celsius(fahrenheit) == pytest.approx(celsius)


@item("to_celsius")
def test_absolute_zero(weather):
    """Absolute zero is allowed, and anything colder raises ValueError."""
    assert weather.to_celsius(-459.67) == pytest.approx(-273.15)
    with pytest.raises(ValueError):
        weather.to_celsius(-459.68)


@item("only_wet_here")
def test_difference(weather):
    """Days that were wet only in the other place do not count."""
    days = weather.only_wet_here({1, 2, 3}, {3, 4})
    assert isinstance(days, set)
    assert days == {1, 2}


@item("only_wet_here")
def test_sets_are_kept(weather):
    """Neither set is changed."""
    here, there = {5, 6}, {6, 7}
    assert weather.only_wet_here(here, there) == {5}
    assert (here, there) == ({5, 6}, {6, 7})


@item("parse_reading")
def test_both_scales(weather):
    """Either scale comes back in Celsius."""
    assert weather.parse_reading("-3.5C") == -3.5
    assert weather.parse_reading("70F") == pytest.approx(21.111111)


@item("parse_reading")
@pytest.mark.parametrize("text", ["", "12", "warmC", "280K", "-500F"])
def test_bad_reading(weather, text):
    """Anything else raises BadReading, a ValueError that keeps the text."""
    with pytest.raises(weather.BadReading) as caught:
        weather.parse_reading(text)
    assert caught.value.text == text
    assert issubclass(weather.BadReading, ValueError)


@item("running_mean", weight=2)
@settings(max_examples=20)
@given(st.lists(st.integers(-50, 50)))
def test_any_readings(weather, readings):
    """Each value is the mean of the readings so far."""
    means = [fmean(readings[: count + 1]) for count in range(len(readings))]
    assert list(weather.running_mean(readings)) == pytest.approx(means)


@item("running_mean", hint="Yield inside the loop.")
def test_endless_readings(weather):
    """It is a generator, which reads no further than it must."""
    means = weather.running_mean(itertools.count(1))
    assert isinstance(means, Iterator)
    assert inspect.isgenerator(means)
    assert list(itertools.islice(means, 3)) == [1, 1.5, 2]


@pytest.fixture
def station(weather):
    return weather.Station("Lerwick")


@item("Station")
def test_new_station(station):
    """A new station has its name, and no readings."""
    assert station.name == "Lerwick"
    assert len(station) == 0
    assert station.warmest is None


@item("Station", weight=2)
def test_winter(weather, station):
    """Each station counts its own readings, and knows the warmest even if all are below zero."""
    for reading in (-7.5, -2.0, -4.0):
        station.add(reading)
    assert isinstance(station, weather.Station)
    assert (len(station), station.warmest) == (3, -2.0)
    assert len(weather.Station("Wick")) == 0


@item("anomalies")
def test_columns(weather):
    """Each column loses its own mean, and whole numbers give floats."""
    result = weather.anomalies(np.array([[1, 10, 5], [2, 30, 5]]))
    assert isinstance(result, np.ndarray)
    assert result.dtype == np.float64
    np.testing.assert_allclose(result, [[-0.5, -10, 0], [0.5, 10, 0]])


@item("anomalies")
def test_grid_is_kept(weather):
    """The grid that was passed in stays as it was."""
    grid = np.random.default_rng(1).normal(10, 5, size=(30, 12))
    before = grid.copy()
    assert weather.anomalies(grid) == pytest.approx(before - before.mean(axis=0))
    assert np.array_equal(grid, before)
