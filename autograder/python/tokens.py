"""Python's tokens, found in a way that carries on past a syntax error, as `tokenize` does not."""

import re

# A string on one line. One that is never closed ends with its line.
SHORT_STRING = r"""  "(?:[^"\\\n]|\\[\s\S])*+"?  |  '(?:[^'\\\n]|\\[\s\S])*+'?  """
TOKEN = re.compile(
    rf"""\#(?P<comment>.*)
      | (?P<quotes>"{{3}}|'{{3}}) (?P<long>(?:\\[\s\S]|(?!(?P=quotes))[^\\])*+) (?P=quotes)
      | {SHORT_STRING} | \w+ | \S""",
    re.VERBOSE,
)
