"""What a file's name, or its first bytes, say about it."""

import re

from autograder.words import folded

SOURCE_SUFFIXES = {"py", "pyw", "py3", "python", "ipynb", "txt", ""}
# A folder that holds one of these is a Python environment.
ENVIRONMENT_SIGNS = frozenset({"pyvenv.cfg", "conda-meta"})
WHY_LITTER = "it is a hidden or system file"
TEST_DOCUMENT = "test-document.html"
# Work in these forms cannot be run.
_KINDS = {
    "a PDF": "pdf",
    "a Word file": "doc docx odt rtf pages",
    "C# source": "cs",
    "source in another language": "java c cpp",
    "compiled Python": "pyc",
    "an archive that is not a zip": "rar 7z tar gz tgz bz2 xz",
    "a shortcut to a file elsewhere": "lnk url webloc gdoc",
}
_KIND_OF = {suffix: kind for kind, suffixes in _KINDS.items() for suffix in suffixes.split()}
_SIGNATURES = {b"%PDF-": "a PDF", b"{\\rtf": "a Word file", b"\xd0\xcf\x11\xe0": "a Word file"}
_C_SHARP = re.compile(rb"^(?:\xef\xbb\xbf)?using System[\w.]*;", re.MULTILINE)
# Browsers, file managers and Canvas add these endings to a name that is taken.
_COPY = re.compile(r"(?: ?\(\d+\)|[- ]\d{1,2}|-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?: -)? copy)$")
_LITTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "site-packages", "node_modules"}


def base(path: str) -> str:
    return path.rpartition("/")[2]


def suffix(path: str) -> str:
    _, dot, last = base(path).rpartition(".")
    return last.strip().lower() if dot else ""


def stem(path: str) -> str:
    """Give the name without its last suffix, and without a `.py` in front of that."""
    name = base(path)
    return re.sub(r"(?i)(?<=.)\.(?:py|ipynb)$", "", name.rpartition(".")[0] or name)


def plain(path: str) -> str:
    """Give the name that was meant, such as "trash" for "work/Trash (1).PY.txt"."""
    name = stem(path)[-255:].lower().strip()
    while (shorter := _COPY.sub("", name)) != name:
        name = shorter
    return re.sub(r"[-. ]+", "_", stem(name) if name.endswith(".py") else name).strip("_")


def is_called(path: str, name: str) -> bool:
    """Say whether a file has this name, as "problem_set_1 (2).ipynb" has "Problem Set 1"."""
    written = stem(path)[-255:].lower().strip()
    # A name may end as a copy's does, so each ending is taken off only if need be.
    while _flat(written) != _flat(name) and _COPY.search(written):
        written = _COPY.sub("", written)
    return _flat(name) in (_flat(written), plain(path))


def mentions(path: str, name: str) -> bool:
    """Say whether a file's name holds this one, as "ann_lab1.ipynb" holds "lab1" and "lab12" does not."""
    wanted = re.escape(_flat(name))
    return bool(re.search(rf"(?!(?<=\d)\d){wanted}(?!(?<=\d)\d)", _flat(stem(path))))


def _flat(name: str) -> str:
    return re.sub(r"\W+", "_", folded(name)).strip("_") or name


def is_test_name(path: str, module: str) -> bool:
    return bool(re.fullmatch(rf"tests?_?{re.escape(module)}|{re.escape(module)}_?tests?", plain(path), re.I))


def is_litter(name: str) -> bool:
    return name.lower() in _LITTER or bool(re.fullmatch(r"(?:\.|~\$)[^/]*|[^/]*~", name))


def foreign_kind(path: str, data: bytes = b"") -> str:
    """Name the kind of work that is not Python, such as "a PDF".

    The content counts for more than the name.
    """
    for signature, kind in _SIGNATURES.items():
        if data.startswith(signature):
            return kind
    if data.startswith(b"PK\3\4") and b"word/document.xml" in data:
        return "a Word file"
    if _C_SHARP.search(data[:2000]):
        return "C# source"
    return _KIND_OF.get(suffix(path), "")


def is_from_pack(path: str) -> bool:
    """Say whether `pack` makes this file anew each time, out of the work itself."""
    return base(path) == TEST_DOCUMENT or suffix(path) == "pyz"
