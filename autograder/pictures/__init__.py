"""Pictures of the figures that a student's code draws, for the student and for whoever marks by hand."""

from autograder.features import Feature

# At most this many figures are kept of one top level, and of one test.
MAX_FIGURES = 24

FEATURE = Feature(
    illustrator="autograder.pictures.illustrator:Pictures", extension="autograder.pictures.child:FigureKeeper"
)
