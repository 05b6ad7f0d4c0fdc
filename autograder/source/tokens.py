"""Python's tokens, found in a way that carries on past a syntax error, as `tokenize` does not."""

import re

# A string on one line. One that is never closed ends with its line.
SHORT_STRING = r"""  "(?:[^"\\\n]|\\[\s\S])*+"?  |  '(?:[^'\\\n]|\\[\s\S])*+'?  """
# Quotes after a backslash open no long string, or each in an unclosed one would search to the file's end.
TOKEN = re.compile(
    rf"""\#(?P<comment>.*)
      | (?<!\\) (?P<quotes>"{{3}}|'{{3}}) (?P<long>(?:\\[\s\S]|(?!(?P=quotes))[^\\])*+) (?P=quotes)
      | {SHORT_STRING} | \w+ | \S""",
    re.VERBOSE,
)


COMMENT_OR_STRING = re.compile(rf"""(?=[\#'"])(?:{TOKEN.pattern})""", re.VERBOSE)
