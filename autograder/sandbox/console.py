"""A test's view of what the student's code printed, and its script for `input()`."""

import re
from collections.abc import Callable, Collection

# Clearing the screen starts a new line. All other codes that steer a terminal show nothing.
_CLEARS = ("\x1bc", "\x1b[2J", "\x1b[3J", "\f")
_CODES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[ -/]*[0-~])|[\x07\f]")
_STEERING = re.compile(r"[\x1b\x07\x08\f]")


def as_seen(text: str) -> str:
    """Give the text as a person at a terminal would read it."""
    if not _STEERING.search(text):
        return text
    letters: list[str] = []
    for letter in _CODES.sub(lambda code: "\f" if code[0] in _CLEARS else "", text):
        if letter not in "\b\f":
            letters.append(letter)
        elif letters and letters[-1] != "\n":
            if letter == "\f":
                letters.append("\n")
            else:
                letters.pop()
    return "".join(letters)


class LinesMissing(AssertionError):
    def __init__(self, expected: list[str], printed: list[str], untrue: str = "") -> None:
        missing = "The required lines were not all printed, in this order."
        super().__init__(f"It printed {untrue[:200]!r}, which is not what happened." if untrue else missing)
        self.expected, self.printed, self.untrue = expected, printed, untrue


class Console:
    def __init__(self) -> None:
        self.unread: list[str] = []
        self.typed: list[str] = []
        self.remarks: list[str] = []
        self._answer: Callable[[str], object] | None = None
        # Each piece of output is kept with a flag that says whether it went to standard error.
        self._chunks: list[tuple[str, bool]] = []
        self._chunks_read = 0
        # If set, the test gets standard output alone, with any codes that it holds.
        self._raw = False
        # These note whether the test has read output that a terminal would show differently, whether it has
        # read output from which some was dropped, and whether any was dropped at all.
        self._views_differed = self._read_past_limit = self._dropped = False

    @property
    def printed(self) -> str:
        return self._since(0)

    def read(self) -> str:
        """Give what was printed since the last `read`."""
        start, self._chunks_read = self._chunks_read, len(self._chunks)
        return self._since(start)

    def _since(self, start: int) -> str:
        chunks = self._chunks[start:]
        raw = "".join([text for text, is_error in chunks if not is_error])
        seen = as_seen("".join([text for text, _ in chunks]))
        self._views_differed |= raw != seen
        self._read_past_limit |= self._dropped
        return raw if self._raw else seen

    def type(self, *answers: object) -> None:
        self.unread += map(str, answers)

    def answer_with(self, function: Callable[[str], object]) -> None:
        self._answer = function

    def remark(self, text: str) -> None:
        """Tell the student something that costs no marks."""
        self.remarks.append(text)

    def expect_lines(
        self, *lines: str, form: str = "", ignore: Collection[str] = (), among_others: bool = False
    ) -> None:
        """Raise LinesMissing unless these lines were printed, in this order, since the last `read`.

        Any other line that fits the regular expression `form` counts as a false statement, and not as a
        harmless extra line. The lines in `ignore` are for other tests to judge. With `among_others`, extra
        lines are expected, and get no remark.
        """
        printed = [line.rstrip() for line in self.read().splitlines()]
        printed = [line for line in printed if line in lines or line not in ignore]
        extra, waiting = [], [line.rstrip() for line in reversed(lines)]
        for line in printed:
            if waiting and line == waiting[-1]:
                waiting.pop()
            elif line:
                extra.append(line)
        if waiting:
            raise LinesMissing(list(lines), printed)
        untrue = (line for line in extra if form and re.fullmatch(form, line) and line not in lines)
        if line := next(untrue, ""):
            raise LinesMissing(list(lines), printed, line)
        if extra and not among_others:
            self.remark(
                f"It prints lines that were not asked for, such as {extra[0][:80]!r}. That costs nothing."
            )

    def _write(self, pieces: list[str], dropped: bool) -> None:
        self._chunks += [(text, bool(position % 2)) for position, text in enumerate(pieces) if text]
        self._dropped |= dropped

    def _next_answer(self, prompt: str) -> str | None:
        if not self.unread and self._answer is None:
            return None
        self.typed.append(
            self.unread.pop(0) if self.unread or not self._answer else str(self._answer(prompt))
        )
        return self.typed[-1]
