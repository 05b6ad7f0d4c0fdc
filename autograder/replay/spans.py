"""What is noted as a test fails, so that the calls which the failure is about can be recorded later."""

from typing import Any, NamedTuple

from autograder.bridge.proxies import is_remote, label_of
from autograder.marking.feedback.explain import listed_actions
from autograder.marking.pytest_adapter.asserts import Mismatch, unittest_mismatch
from autograder.sandbox.conversation import Conversation
from autograder.sandbox.endless import Runaway

_DEEPEST = 5


class Span(NamedTuple):
    # The test had made `calls` calls. `listed` numbers those that its example lists, counting from 1.
    calls: int
    listed: tuple[int, ...]
    # The last call is of a function on plain values, so nothing before it helps to explain it.
    alone: bool
    # These indexes and keys, as a drawing labels them, lead to where the two compared values first differ.
    path: tuple[str, ...]
    runaway: Runaway | None = None


def span_of(conversation: Conversation, error: BaseException) -> Span:
    """Note the calls that a failure is about, without running any of the student's code."""
    actions, _ = listed_actions(list(conversation.steps.latest))
    calls = [step for step in actions if step.kind == "call" and is_remote(step.target)]
    alone = (
        len(calls) == 1 and "." not in label_of(calls[0].target) and not any(map(is_remote, calls[0].args))
    )
    mismatch = unittest_mismatch(error) or error
    compared = type(mismatch) is Mismatch and mismatch.relation == "Eq"
    path = _difference(mismatch.left, mismatch.right, _DEEPEST) if compared else None  # type: ignore[attr-defined]
    listed = tuple(step.after + 1 for step in calls)
    return Span(conversation.calls, listed, alone, path or (), conversation.runaway)


def span_without_the_answer(span: Span, conversation: Conversation) -> Span:
    """Give a span that does not point to the wrong part, and has no call that could show the right answer.

    The test may have built that answer with the student's class, or offered it to their `__eq__`. Then only
    the top level is replayed.
    """
    if conversation.steps.given_arguments or conversation.wire.operators:
        return Span(0, (), False, ())
    return span._replace(path=())


def _difference(left: Any, right: Any, depth: int) -> tuple[str, ...] | None:
    """Give the path to the first difference, or None if no difference can be seen in plain values."""
    kind = type(left)
    if kind is not type(right):
        return None if {kind, type(right)} <= {int, float, bool} and left == right else ()
    if kind in (int, float, str, bool):
        return None if left == right else ()
    if kind not in (list, tuple, dict) or not depth:
        return None
    if kind is dict and len(left) != len(right):
        return ()
    shorter = min(len(left), len(right))
    keys = [key for key in left if type(key) in (str, int)] if kind is dict else range(shorter)
    for key in keys[:100]:
        if kind is dict and key not in right:
            return ()
        if (below := _difference(left[key], right[key], depth - 1)) is not None:
            return repr(key), *below
    return None if len(left) == len(right) else (str(shorter),)
