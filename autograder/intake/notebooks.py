"""Source that was written for IPython: what is run of it, and the files that it writes."""

from collections.abc import Collection, Iterable, Sequence

from msgspec import structs

from autograder.source.file import Note, Source, first_lines
from autograder.source.ipython.magics import RUNS
from autograder.source.ipython.translation import LeftOut, Translated, writes_in
from autograder.source.rescue import MAX_NOTES, read_cells
from autograder.words import some_of


def read_translated(
    file: str,
    cells: Sequence[str],
    translated: Sequence[Translated],
    numbers: Sequence[int],
    guarded: Collection[str],
) -> tuple[Source, tuple[Note, ...]]:
    """`numbers` and `guarded` are as in `Candidate`."""
    source, notes = read_cells(file, [each.code for each in translated])
    starts = first_lines(cells)
    left_out = {
        start + line - 1: magic
        for start, each in zip(starts, translated, strict=False)
        for line, magic in sorted(each.left_out.items())
    }
    for line, row in enumerate(source.code.split("\n") if guarded else (), 1):
        if (run := RUNS.match(row)) and run[1].lower() in guarded:
            left_out[line] = LeftOut(f"%run {run[1]} (its __main__ block)", False)
    needed = {line: _short(magic.text) for line, magic in left_out.items() if not magic.harmless}
    told = [
        Note(text=f"`{text}` was left out, because the grader cannot run it.", file=file, line=line)
        for line, text in list(needed.items())[:MAX_NOTES]
    ]
    if harmless := list(dict.fromkeys(_short(each.text) for each in left_out.values() if each.harmless)):
        listed = some_of([f"`{text}`" for text in harmless])
        told.append(Note(text=f"Not needed for marking, and so left out: {listed}.", file=file))
    source = structs.replace(
        source,
        text="\n".join(cells),
        translated=source.text,
        ipython=True,
        left_out=needed,
        cells=tuple(zip(starts, numbers, strict=False)),
    )
    return source, (*notes, *told)


def written_files(cells: Iterable[str]) -> dict[str, list[str]]:
    """The pieces of each file that `%%writefile` makes."""
    files: dict[str, list[str]] = {}
    for write in writes_in(cells):
        if not write.appends:
            files.pop(write.file, None)
        files.setdefault(write.file, []).append(write.text)
    return files


def _short(text: str) -> str:
    return text if len(text) <= 60 else f"{text[:57]}..."
