"""A packed replay, read as the viewer reads it."""

import base64
import zlib

import msgspec

from autograder.replay.packing import Replay


class Shown:
    def __init__(self, packed):
        assert packed, "There is no replay."
        self.replay = unpack(packed)
        self.text = msgspec.json.encode(self.replay).decode()
        self.steps, self.jump, self.things = self.replay.steps, self.replay.jump, []
        for step in self.steps:
            before = self.things[-1] if self.things else {}
            self.things.append({key: each for key, each in (before | step.things).items() if each})
        self.lines = [step.line for step in self.steps]
        self.printed = "".join(step.printed for step in self.steps)
        self.calls = [self.view(at).name for at in self.replay.calls]

    def view(self, at):
        return self.replay.views[self.steps[at].function]

    def code(self, at):
        return next(text.strip() for line, text, *_ in self.view(at).lines if line == self.steps[at].line)

    def variables(self, at):
        return self.things[at][self.steps[at].stack[-1]].cells

    def value(self, at, name):
        """As nested lists and dicts of text."""

        def drawn(value):
            if isinstance(value, str):
                return value
            thing = self.things[at][value]
            cells = {label: drawn(each) for label, each in thing.cells.items()}
            return cells if thing.kind in ("object", "dict") else list(cells.values())

        return drawn(self.variables(at)[name])


def unpack(packed):
    return msgspec.json.decode(zlib.decompress(base64.b64decode(packed)), type=Replay)
