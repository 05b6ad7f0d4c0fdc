import pytest

from autograder.python.decoding import decode

TEXT = '# Zoë’s\ndef f():\n    return "café €"\n'


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_a_file_reads_the_same_however_it_was_saved(encoding, ending):
    assert decode(TEXT.replace("\n", ending).encode(encoding)) == TEXT


def test_one_windows_byte_does_not_garble_utf8():
    assert decode("♠ ".encode() + b"\x92") == "♠ ’"


def test_a_declared_encoding_is_used_if_there_is_such_a_one():
    assert decode("# coding: koi8-r\n# да".encode("koi8-r")).endswith("да")
    assert decode(b"# coding: zip\n# \xe9").endswith("é")


def test_padding_at_the_end_is_dropped():
    assert decode(TEXT.encode() + b"\x1a" + b"\0" * 4000) == TEXT
