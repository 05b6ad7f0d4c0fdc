import random

import pytest

from autograder.files import decode, encode_as, text_of
from autograder.source.file import decode_source

TEXT = '# Zoë’s\ndef f():\n    return "café €"\n'
MARKED = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
SAVED = [("", "utf-8"), ("", "cp1252"), *(("\ufeff", encoding) for encoding in MARKED)]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("mark", "encoding"), SAVED)
def test_a_file_reads_the_same_however_it_was_saved_and_is_written_back_so(mark, encoding, ending):
    data = (mark + TEXT.replace("\n", ending)).encode(encoding)
    assert text_of(data) == TEXT
    assert encode_as(decode(data), str(decode(data))) == data


@pytest.mark.parametrize(
    ("encoding", "letters"), [("utf-8", "é×✓♠┌─█→π数да🎉\xa0\u200b"), ("cp1252", "é×€£°“”’–½ñ\xa0")]
)
def test_odd_symbols_never_change_the_encoding(encoding, letters):
    chance = random.Random(0)
    for _ in range(300):
        pieces = chance.choices([*letters, "\n", "x = 1", ",", 'encoding="cp1252"'], k=chance.randrange(30))
        text = chance.choice(["", "#", " "]) + "".join(piece + chance.choice(" a1") for piece in pieces)
        assert text_of(text.encode(encoding)) == text


def test_any_bytes_are_some_text():
    assert [len(text_of(bytes([byte]) + b"x")) for byte in range(256)] == [2] * 256


@pytest.mark.parametrize(("encoding", "word"), [("koi8-r", "да"), ("cp1251", "да"), ("shift_jis", "数字")])
def test_a_python_files_declared_encoding_is_used(encoding, word):
    assert decode_source(f"# coding: {encoding}\n# {word}".encode(encoding))[0].endswith(word)


def test_a_declared_encoding_that_does_not_fit_is_passed_over():
    assert decode_source(b"# coding: zip\n# \xe9")[0].endswith("é")
    assert decode_source("# coding: cp1252\n# é".encode())[0].endswith("# é")


def test_padding_at_the_end_is_dropped():
    assert text_of(TEXT.encode() + b"\x1a" + b"\0" * 4000) == TEXT
