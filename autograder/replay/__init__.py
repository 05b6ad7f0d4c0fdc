"""Replays: a failing call, run again and recorded line by line for the student to step through."""

from pathlib import Path

from autograder.features import Feature

FEATURE = Feature(
    illustrator="autograder.replay.illustrator:Replayer",
    extension="autograder.replay.child.recorder:RecordOnRequest",
    templates=str(Path(__file__).with_name("templates")),
    recorder="autograder.replay.packing:record_block",
)
