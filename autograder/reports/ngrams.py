"""Code as hashed runs of tokens: alike whatever its names, comments, strings, layout or order.

Nothing is parsed, so a file with syntax errors reads like any other.
"""

import builtins
import keyword
import re
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from autograder.source.lines import COMMENT_OR_STRING

Hashes = NDArray[np.uint64]

# A run has this many tokens, which is two or three lines.
LENGTH = 14
MOST_CHARACTERS = 200_000

# Brackets and commas are left out, since a formatter adds and removes them.
_TOKEN = re.compile(r"(\.?)(\w+)[ \t]*(\(?)|[^\s(),:;\\]")
_WORD = re.compile(r"[^\W\d]\w{2,}")
_OWN = re.compile(r"\b(?:def|class) +(\w+)|\.(\w+) *=(?!=)")
_DEFINITION = re.compile(r"\s*(?:def|class|async +def)\b")
_ELIF = re.compile(r"\belif\b")
_DECIMALS = re.compile(r"(\.\d)(\d++)\b")
_STRING_PREFIX = re.compile(r"\b[fFrRbBuU]{1,2}\0")
_KEYWORDS = frozenset(keyword.kwlist)
_BUILTINS = frozenset(name for name, value in vars(builtins).items() if callable(value) and name[0] != "_")
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Ngrams(NamedTuple):
    """For each token of a text: the hash of the run that it ends, where it is, and its place in its block."""

    hashes: Hashes
    # Each position numbers what is tinted if the token is shared: in code its line, and in prose the word
    # itself.
    positions: NDArray[np.intp]
    places: NDArray[np.intp]
    # This says whether each token counts towards the size of the work.
    counted: NDArray[np.bool_]
    # A run has this many tokens.
    length: int

    def covered(self, wanted: Hashes) -> NDArray[np.bool_]:
        """Say, for each token, whether it is in any of these runs."""
        ends = np.flatnonzero(np.isin(self.hashes, wanted))
        found = np.zeros(len(self.hashes), dtype=bool)
        for back in range(self.length):
            found[ends[self.places[ends] >= back] - back] = True
        return found


def ngrams(texts: Sequence[str]) -> list[Ngrams]:
    """Hash the runs of files that belong together, and so may use each other's functions."""
    codes = [_one_spelling(_bare(text[:MOST_CHARACTERS])) for text in texts]
    own = {first or second for code in codes for first, second in _OWN.findall(code)}
    return [_hashed(list(_tokens(code, own))) for code in codes]


def words(texts: Sequence[str]) -> Hashes:
    """Hash what the runs leave out: the words of names, comments and strings."""
    found = {word for text in texts for word in _WORD.findall(text[:MOST_CHARACTERS].lower())}
    return np.unique(np.array([token_code(word) for word in found - _KEYWORDS - _BUILTINS], dtype=np.uint64))


def token_code(token: str) -> int:
    return zlib.crc32(token.encode(errors="replace"))


def _bare(text: str) -> str:
    """Remove the comments, and put a NUL on each line of a string. Each line keeps its number."""

    def blank(found: re.Match[str]) -> str:
        return "" if found[0][0] == "#" else "\0" + "\n\0" * found[0].count("\n")

    return _STRING_PREFIX.sub("\0", COMMENT_OR_STRING.sub(blank, text))


def _one_spelling(code: str) -> str:
    """Choose one spelling for what a tool that rewrites code may spell either way."""
    return _DECIMALS.sub(lambda found: found[1] + found[2].rstrip("0"), _ELIF.sub("else if", code))


def _tokens(code: str, own: set[str]) -> Iterator[tuple[int, int, int, int]]:
    """Yield each token's code, how far back it was last used, its line, and its place in its block.

    A name that the writer chose has no code. It is known only by that distance, which renaming keeps.
    """
    place, seen = 0, dict[str, int]()
    for number, line, starts_block in _lines(code):
        if starts_block:
            place, seen = 0, {}
        for found in _TOKEN.finditer(line.replace("\0", " ")):
            dot, word, called = found.groups()
            if not word or word in _KEYWORDS or word[0].isdigit():
                yield token_code(word or found[0]), 0, number, place
            elif word not in own and (dot or (called and word in _BUILTINS)):
                yield token_code(word), 0, number, place
            else:
                # A variable can be renamed without the attribute or function that shares its name.
                name = dot + word + called
                yield 0, place - seen.get(name, place), number, place
                seen[name] = place
            place += 1


def _lines(code: str) -> Iterator[tuple[int, str, bool]]:
    """Yield each line's number, its text and whether it starts a block.

    A block starts where a definition starts or ends, so that no run depends on the order of the definitions.
    """
    open_at: list[int] = []
    for number, line in enumerate(code.split("\n"), 1):
        if not (text := line.lstrip()).strip("\0 \t"):
            continue
        depth = len(open_at)
        indent = len(line) - len(text)
        while open_at and indent <= open_at[-1] and text[0] not in ")]}\0":
            open_at.pop()
        ended = len(open_at) < depth
        if defines := bool(_DEFINITION.match(line)):
            open_at.append(indent)
        yield number, line, ended or defines


def _hashed(tokens: list[tuple[int, int, int, int]]) -> Ngrams:
    codes, since, lines, places = np.array(tokens, dtype=np.intp).reshape(-1, 4).T
    # The first line of a block does not count, since the assignment usually dictates it.
    in_body = lines > lines[np.arange(len(lines)) - places]
    return Ngrams(run_hashes(codes, since, places, LENGTH), lines, places, in_body, LENGTH)


def run_hashes(
    codes: NDArray[np.intp], since: NDArray[np.intp], places: NDArray[np.intp], length: int
) -> Hashes:
    """Hash the run that each token ends. See `_tokens` for the arguments."""
    hashes = np.zeros(len(codes), dtype=np.uint64)
    for back in range(length):
        # A use of the name before the run began is no part of the run.
        value = codes + np.where(since < length - back, since, 0) + 1
        hashes = hashes * _MIX + np.where(places >= back, np.roll(value, back), 0).astype(np.uint64)
    return hashes
