"""Saying once what is true of many files, so that one student's 600 pictures bury nothing else."""

from collections.abc import Iterable

from autograder.source.file import Note
from autograder.words import MOST_LISTED, count, some_of


def merged_notes(notes: Iterable[Note]) -> tuple[Note, ...]:
    """Merge many notes that differ only in their file into one. Every reason and every flag is kept."""
    alike: dict[object, list[Note]] = {}
    for note in dict.fromkeys(notes):
        is_about_a_file = note.file and note.line is None and not note.mistake
        key = (note.text.replace(note.file, "", 1), note.review) if is_about_a_file else note
        alike.setdefault(key, []).append(note)
    merged = []
    for first, *others in alike.values():
        if len(others) < MOST_LISTED:
            merged += [first, *others]
        else:
            files = some_of([note.file for note in others])
            text = f"{first.text} The same goes for {count(len(others), 'other file')}: {files}."
            merged.append(Note(text=text, file=first.file, review=first.review))
    return tuple(merged)


def merged_skips(skipped: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Give paths and reasons for showing. Many paths with the same reason become a count and a few names."""
    by_reason: dict[str, list[str]] = {}
    for path, reason in skipped:
        by_reason.setdefault(reason, []).append(path)
    merged = []
    for reason, paths in by_reason.items():
        if len(paths) <= MOST_LISTED:
            merged += [(path, reason) for path in paths]
        else:
            merged.append((f"each of {count(len(paths), 'file')} ({some_of(paths)})", reason))
    return merged
