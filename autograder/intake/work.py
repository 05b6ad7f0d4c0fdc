"""Choosing, from all that a student handed in, the files that answer one part."""

from autograder.course.layout import Part
from autograder.intake.records import Note, Source, Submission, Work
from autograder.intake.rescue import read_python


def find_work(submission: Submission, part: Part) -> Work:
    notes: list[Note] = []

    def named(name: str) -> Source | None:
        for file, data in submission.files.items():
            if file.rpartition("/")[2] == name:
                source, found = read_python(file, data.decode("utf-8-sig", "replace"))
                notes.extend(found)
                return source
        return None

    main, tests = named(part.stub.name), named(part.test_stub.name)
    return Work(main=main, tests=tests, notes=tuple(notes))
