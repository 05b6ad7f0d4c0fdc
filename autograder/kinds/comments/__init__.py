"""Items of kind "comments": a provisional mark for the comments and docstrings that a student added."""

from autograder.features import Feature

FEATURE = Feature(kind="comments", marker="autograder.kinds.comments.marker:CommentsMarker")
