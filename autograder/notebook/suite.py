"""What the marker uses for a notebook."""

from autograder.marking.suite import Suite
from autograder.notebook.answers import CellAnswers
from autograder.notebook.plain import PlainCells
from autograder.notebook.tests import CellTests

CELLS = Suite(CellTests, CellAnswers, PlainCells)
