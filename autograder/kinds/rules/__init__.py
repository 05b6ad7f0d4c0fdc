"""The rules that an item may have about its source: `forbidden` constructs and `required` recursion."""

from autograder.features import Feature

FEATURE = Feature(reviewer="autograder.kinds.rules.reviewer:RuleReviewer")
