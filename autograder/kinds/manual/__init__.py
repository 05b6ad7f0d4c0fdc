"""Items of kind "manual": a person marks them, and the grader finds the answer for that person."""

from autograder.features import Feature

FEATURE = Feature(kind="manual", marker="autograder.kinds.manual.marker:ManualMarker")
