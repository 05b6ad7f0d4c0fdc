"""Small otter masters and nbgrader courses to import, and ways to look at what comes of them."""

import json

from nbformat import v4

from tests.notebook_courses import answer, graded

code, prose, raw = v4.new_code_cell, v4.new_markdown_cell, v4.new_raw_cell


def notebook(*cells, **metadata):
    """A list among the cells stands for the cells in it."""
    flat = [cell for entry in cells for cell in (entry if isinstance(entry, list) else [entry])]
    return json.dumps({"nbformat": 4, "nbformat_minor": 5, "metadata": metadata, "cells": flat}).encode()


def config(*settings):
    return raw("\n".join(["# ASSIGNMENT CONFIG", *settings]))


def block(name, *cells):
    return [raw(f"# BEGIN {name}"), *cells, raw(f"# END {name}")] if cells else []


def case(source, shows=None, prints=None):
    """One of otter's test cells, with the output that it was saved with."""
    outputs = [v4.new_output("stream", text=prints)] if prints else []
    if shows:
        outputs.append(v4.new_output("execute_result", {"text/plain": shows}))
    return code(source, outputs=outputs)


def configured(source, *settings):
    return "\n".join(['""" # BEGIN TEST CONFIG', *settings, '""" # END TEST CONFIG', source])


def question(*tests, name="q1", solution="x = 7  # SOLUTION", settings="", text=(), prompt=()):
    """The solution is the source of a code cell, or else a list of cells."""
    cells = [code(solution)] if isinstance(solution, str) else solution
    return [
        raw(f"# BEGIN QUESTION\nname: {name}\n{settings}"),
        *text,
        *block("PROMPT", *prompt),
        *block("SOLUTION", *cells),
        *block("TESTS", *tests),
        raw("# END QUESTION"),
    ]


def exercise(*more, name="double", points=2):
    """An nbgrader notebook with one function to write."""
    return notebook(
        prose(f"## Write {name}"),
        answer(name, f"def {name}(n):\n    ### BEGIN SOLUTION\n    return n + n\n    ### END SOLUTION"),
        graded(
            f"{name}-test",
            f"assert {name}(1) == 2\n### BEGIN HIDDEN TESTS\nassert {name}(404) == 808\n### END HIDDEN TESTS",
            points,
        ),
        *more,
    )


def files_in(folder):
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def sources_in(path):
    return ["".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"]]


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")
