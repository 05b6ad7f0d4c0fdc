"""Text from bytes, however an editor saved them."""

import codecs
import re
from contextlib import suppress

# UTF-32 comes first, because its little-endian mark starts like that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
}
_DECLARED = re.compile(rb"(?:[^\n]*\n)??[ \t]*#[^\n]*?coding[:=][ \t]*([-\w.]+)")
_WINDOWS = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}


def decode(data: bytes) -> str:
    return decode_with_name(data)[0]


def decode_with_name(data: bytes) -> tuple[str, str]:
    """The text, with "\\n" line ends, and the name of the encoding that it was in."""
    text, encoding = _decode(data)
    # Some editors pad a file with NULs, or end it with Ctrl-Z.
    return tidy(text.rstrip("\0\x1a")), encoding


def tidy(text: str) -> str:
    """Text that any later stage can split on "\\n" and store as UTF-8."""
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def _decode(data: bytes) -> tuple[str, str]:
    if wide := _wide_encoding(data):
        return data.decode(wide, "replace"), wide
    with suppress(UnicodeDecodeError):
        return data.decode(), "UTF-8"
    if declared := _DECLARED.match(data[:500]):
        with suppress(LookupError, ValueError):
            return data.decode(declared[1].decode()), declared[1].decode()
    # Byte by byte, so that one pasted Windows character does not garble a file that is otherwise UTF-8.
    return data.decode("utf-8", "surrogateescape").translate(_WINDOWS), "Windows-1252"


def _wide_encoding(data: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    start = data[:2000]
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) // 4 > 4 * min(even, odd):
        return "UTF-16-BE" if even > odd else "UTF-16-LE"
    return ""
