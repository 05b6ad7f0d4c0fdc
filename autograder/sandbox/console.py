"""A test's view of what the student's code printed, and its script for `input()`."""

from collections.abc import Callable


class LinesMissing(AssertionError):
    def __init__(self, expected: list[str], printed: list[str]) -> None:
        super().__init__("The required lines were not all printed, in this order.")
        self.expected, self.printed = expected, printed


class Console:
    def __init__(self) -> None:
        self.unread: list[str] = []
        self.typed: list[str] = []
        self.remarks: list[str] = []
        self._answer: Callable[[str], object] | None = None
        self._chunks: list[str] = []
        self._chunks_read = 0

    @property
    def printed(self) -> str:
        return "".join(self._chunks)

    def read(self) -> str:
        """What was printed since the last `read`."""
        start, self._chunks_read = self._chunks_read, len(self._chunks)
        return "".join(self._chunks[start:])

    def type(self, *answers: object) -> None:
        self.unread += map(str, answers)

    def answer_with(self, function: Callable[[str], object]) -> None:
        self._answer = function

    def remark(self, text: str) -> None:
        """Tell the student something that costs no marks."""
        self.remarks.append(text)

    def expect_lines(self, *lines: str) -> None:
        printed = [line.rstrip() for line in self.read().splitlines()]
        extra, waiting = [], [line.rstrip() for line in reversed(lines)]
        for line in printed:
            if waiting and line == waiting[-1]:
                waiting.pop()
            elif line:
                extra.append(line)
        if waiting:
            raise LinesMissing(list(lines), printed)
        if extra:
            self.remark(
                f"It prints lines that were not asked for, such as {extra[0][:80]!r}. That costs nothing."
            )

    def _write(self, text: str) -> None:
        self._chunks.append(text)

    def _next_answer(self, prompt: str) -> str | None:
        if not self.unread and self._answer is None:
            return None
        self.typed.append(
            self.unread.pop(0) if self.unread or not self._answer else str(self._answer(prompt))
        )
        return self.typed[-1]
