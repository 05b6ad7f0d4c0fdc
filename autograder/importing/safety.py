"""The check that a notebook can be handed out, made before anything of it is written to the course."""

import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from autograder.authoring.leaks.markers import markers_left_in
from autograder.authoring.leaks.texts import sections_of
from autograder.course.layout import part_in
from autograder.errors import UserError
from autograder.files import write_atomically
from autograder.importing.drafts import Notebook, notebook_text


def refuse_if_unsafe(source: Path, reference: Notebook, numbers: Sequence[int] = ()) -> None:
    """Raise UserError unless the students' copy can be made, and has no marker left in it.

    Where the reference is a translation, `numbers` gives the number that each of its cells has in `source`.
    """
    with TemporaryDirectory(prefix="deckmark-") as folder:
        path = Path(folder, "solutions", "draft", "draft.ipynb")
        write_atomically(path, notebook_text(reference))
        try:
            part = part_in(Path(folder), "draft")
            stub = part.given(part.stub).encode()
            mistakes = markers_left_in(str(path), sections_of(path.name, stub))
        except UserError as error:
            mistakes = [str(error)]
    if mistakes:
        message = mistakes[0].replace(str(path), str(source)).replace(" in a file of solutions/", "")
        if numbers:
            message = re.sub(
                r"\bcell (\d+)(, line \d+)?", lambda at: f"cell {numbers[int(at[1]) - 1]}", message
            )
        raise UserError(message)
