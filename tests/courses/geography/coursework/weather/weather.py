"""Readings from weather stations. README.md says what each part must do."""

import numpy as np


def to_celsius(fahrenheit):
    """Return the temperature in degrees Celsius. Raise ValueError below absolute zero."""
    # TODO: use the formula in README.md.
    raise NotImplementedError


def only_wet_here(here, there):
    """Return a new set of the days that are in here but not in there."""
    # TODO: write your code here.
    raise NotImplementedError


# TODO: define the exception class BadReading.
def parse_reading(text):
    """Return a reading such as "21.5C" or "70F" in degrees Celsius. Raise BadReading if it is not one."""
    # TODO: write your code here.
    raise NotImplementedError


def running_mean(readings):
    """After each reading, yield the mean of all so far."""
    # TODO: write your code here.
    raise NotImplementedError


class Station:
    """A named place and its readings."""

    def __init__(self, name):
        # TODO: write your code here.
        raise NotImplementedError

    def add(self, reading):
        # TODO: write your code here.
        raise NotImplementedError

    def __len__(self):
        # TODO: write your code here.
        raise NotImplementedError

    @property
    def warmest(self):
        # TODO: write your code here.
        raise NotImplementedError


def anomalies(grid: np.ndarray) -> np.ndarray:
    """Return a new array: each value less the mean of its column."""
    # TODO: write your code here.
    raise NotImplementedError
