"""Making a student's file runnable, so that a syntax error costs only the function that holds it."""

from autograder.intake.records import Note, Source


def read_python(file: str, text: str) -> tuple[Source, tuple[Note, ...]]:
    try:
        compile(text, file, "exec", dont_inherit=True)
    except SyntaxError as error:
        return Source(file=file, text=text, code=""), (Note(text=error.msg, file=file, line=error.lineno),)
    return Source(file=file, text=text, code=text), ()
