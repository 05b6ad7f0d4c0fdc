"""Readings from weather stations. README.md says what each part must do."""

import numpy as np


def to_celsius(fahrenheit):
    """Return the temperature in degrees Celsius. Raise ValueError below absolute zero."""
    # BEGIN SOLUTION: use the formula in README.md.
    if fahrenheit < -459.67:
        raise ValueError("That is below absolute zero.")
    return (fahrenheit - 32) * 5 / 9
    # END SOLUTION


def only_wet_here(here, there):
    """Return a new set of the days that are in here but not in there."""
    # BEGIN SOLUTION
    return here - there
    # END SOLUTION


# STUB: # TODO: define the exception class BadReading.
# BEGIN HIDDEN
class BadReading(ValueError):
    def __init__(self, text):
        self.text = text


# END HIDDEN
def parse_reading(text):
    """Return a reading such as "21.5C" or "70F" in degrees Celsius. Raise BadReading if it is not one."""
    # BEGIN SOLUTION
    try:
        return {"C": float, "F": to_celsius}[text[-1:]](float(text[:-1]))
    except (KeyError, ValueError):
        raise BadReading(text) from None
    # END SOLUTION


def running_mean(readings):
    """After each reading, yield the mean of all so far."""
    # BEGIN SOLUTION
    total = 0
    for count, reading in enumerate(readings, start=1):
        total += reading
        yield total / count
    # END SOLUTION


class Station:
    """A named place and its readings."""

    def __init__(self, name):
        # BEGIN SOLUTION
        self.name = name
        self._readings = []
        # END SOLUTION

    def add(self, reading):
        # BEGIN SOLUTION
        self._readings.append(reading)
        # END SOLUTION

    def __len__(self):
        # BEGIN SOLUTION
        return len(self._readings)
        # END SOLUTION

    @property
    def warmest(self):
        # BEGIN SOLUTION
        return max(self._readings, default=None)
        # END SOLUTION


def anomalies(grid: np.ndarray) -> np.ndarray:
    """Return a new array: each value less the mean of its column."""
    # BEGIN SOLUTION
    return grid - np.mean(grid, axis=0)
    # END SOLUTION
