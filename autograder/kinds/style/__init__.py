"""Items of kind "style": a mark from the problems that ruff finds."""

from autograder.features import Feature

FEATURE = Feature(kind="style", marker="autograder.kinds.style.marker:StyleMarker")
