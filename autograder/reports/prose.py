"""A written answer as hashed runs of words: alike whatever its capitals, punctuation or line breaks."""

import re
import unicodedata
from collections.abc import Container, Sequence
from itertools import groupby

import numpy as np

from autograder.reports.ngrams import MOST_CHARACTERS, Ngrams, run_hashes, token_code

# A run has this many words. Longer runs do not survive light rewording, and everybody shares shorter ones.
LENGTH = 3

# Chinese, Japanese and Thai put no spaces between words, so there each character counts as one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0300-\u036f])+")


def word_ngrams(texts: Sequence[str]) -> list[Ngrams]:
    return [_hashed(_WORD.findall(text[:MOST_CHARACTERS])) for text in texts]


def stretches(text: str, marked: Container[int]) -> list[tuple[str, bool]]:
    """Cut the whole text where its words go from `marked` to unmarked. Words are numbered from 0."""
    pieces, done = [], 0
    for is_marked, run in groupby(enumerate(_WORD.finditer(text)), lambda word: word[0] in marked):
        if is_marked:
            words = [word for _, word in run]
            start, end = words[0].start(), words[-1].end()
            pieces += [(text[done:start], False), (text[start:end], True)]
            done = end
    return [*pieces, (text[done:], False)]


def _hashed(words: list[str]) -> Ngrams:
    spellings = (unicodedata.normalize("NFKC", word).casefold() for word in words)
    codes = np.array([token_code(word) for word in spellings], dtype=np.intp)
    numbers = np.arange(len(words))
    hashes = run_hashes(codes, np.zeros_like(codes), numbers, LENGTH)
    return Ngrams(hashes, numbers, numbers, np.ones(len(words), dtype=bool), LENGTH)
