"""Sharing a question's points among its tests, as otter does."""

from collections.abc import Sequence
from fractions import Fraction

from autograder.course.rubric import exact
from autograder.importing.otter.settings import PointsForEach, QuestionConfig


def points_of_tests(question: QuestionConfig, own: Sequence[float | None]) -> list[Fraction]:
    """`own` has the points that each test states. Raise ValueError if they do not fit the question's."""
    total = None
    if isinstance(question.points, tuple):
        if len(question.points) != len(own):
            raise ValueError(f"`points` lists {len(question.points)} for {len(own)} tests")
        own = question.points
    elif isinstance(question.points, PointsForEach):
        total = exact(question.points.points) * len(own)
    elif question.points is not None:
        total = exact(question.points)
    stated = sum(exact(points) for points in own if points is not None)
    if total is None:
        total = stated or Fraction(1)
    if stated > total:
        raise ValueError(f"its tests have {float(stated):g} points, but `points` is {float(total):g}")
    return [(total - stated) / own.count(None) if points is None else exact(points) for points in own]
