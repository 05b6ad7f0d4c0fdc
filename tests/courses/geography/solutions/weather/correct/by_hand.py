"""Another correct solution, which keeps no readings and lets NumPy do less."""

from itertools import accumulate

import numpy


def to_celsius(fahrenheit):
    if fahrenheit >= -459.67:
        return fahrenheit / 1.8 - 160 / 9
    raise ValueError(fahrenheit)


def only_wet_here(here, there):
    return {day for day in here if day not in there}


class BadReading(ValueError):
    pass


def parse_reading(text):
    try:
        if text.endswith("C"):
            return float(text[:-1])
        if text.endswith("F"):
            return to_celsius(float(text[:-1]))
    except ValueError:
        pass
    error = BadReading(f"{text!r} is not a reading")
    error.text = text
    raise error


def running_mean(readings):
    yield from (total / (before + 1) for before, total in enumerate(accumulate(readings)))


class Station:
    def __init__(self, name):
        self.name, self.count, self.warmest = name, 0, None

    def add(self, reading):
        self.count += 1
        if self.warmest is None or reading > self.warmest:
            self.warmest = reading

    def __len__(self):
        return self.count


def anomalies(grid):
    return numpy.array([column - column.sum() / len(column) for column in grid.T]).T
