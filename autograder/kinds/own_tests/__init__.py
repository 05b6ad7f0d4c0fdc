"""Items of kind "tests": the tests that a student wrote, marked by the seeded faults that they catch."""

from autograder.features import Feature

FEATURE = Feature(kind="tests", marker="autograder.kinds.own_tests.marker:OwnTestsMarker")
