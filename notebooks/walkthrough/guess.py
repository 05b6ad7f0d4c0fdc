"""A question whose answer stays in the kernel until the student has guessed."""

from dataclasses import dataclass
from functools import partial
from html import escape

import ipywidgets as widgets

from walkthrough.drawing import Picture
from walkthrough.stepper import Panel, button, note, row


@dataclass(frozen=True)
class Question:
    asks: str
    choices: tuple[str, ...]
    right: str
    because: str


class Guess(Panel):
    """Asks a question. The first guess brings the answer, with the text, plot or widget that bears it out."""

    def __init__(self, question: Question, evidence: str | Picture | widgets.Widget = "") -> None:
        self.question, self.evidence = question, evidence
        self.buttons = {choice: button(choice, partial(self.guess, choice)) for choice in question.choices}
        self.answer = widgets.VBox().add_class("dm-answer")
        asks = widgets.HTML(f'<p class="dm-asks"><b>Guess first.</b> {escape(question.asks)}</p>')
        parts = [asks, row(*self.buttons.values()), self.answer]
        super().__init__("guess", "to see a question, and guess its answer", parts)

    def guess(self, choice: str) -> None:
        if self.answer.children:
            return
        question = self.question
        self.buttons[question.right].add_class("dm-right")
        if choice == question.right:
            verdict = note("right", f"✓ {question.right}.", question.because)
        else:
            self.buttons[choice].add_class("dm-wrong")
            verdict = note("wrong", f"✗ The answer is “{question.right}”.", question.because)
        self.answer.children = [widgets.HTML(f'<div role="status">{verdict}</div>'), self.shown_evidence()]

    def shown_evidence(self) -> widgets.Widget:
        if isinstance(self.evidence, Picture):
            return widgets.HTML(self.evidence.html())
        if isinstance(self.evidence, str):
            return widgets.HTML(f"<pre>{escape(self.evidence)}</pre>")
        return self.evidence
