"""A part's `rubric.toml`: what is marked, for how much, and within which limits."""

import ast
from fractions import Fraction
from typing import Annotated, Literal

from msgspec import Meta, field

from autograder.course.toml import Settings
from autograder.python.definitions import listed_parameters

Positive = Annotated[float, Meta(gt=0, le=1_000_000)]
Share = Annotated[float, Meta(ge=0, le=1)]
# What an item is marked by: hidden tests, the student's own tests, or their comments.
Kind = Literal["code", "tests", "comments"]
Detail = Literal["example", "description", "mark"]


def exact(number: float) -> Fraction:
    """The number as it was typed: 0.1 is one tenth."""
    return Fraction(str(number))


class Item(Settings, frozen=True, kw_only=True):
    id: Annotated[str, Meta(pattern=r"^[^\W\d][\w-]*$")]
    marks: Positive
    kind: Kind = "code"
    # What the item owns, such as "area(w, h=1)" or "Stack.push(value)" (without self). Default: its id.
    functions: tuple[str, ...] = ()
    # Patterns, such as "*::MeanTest::*", for the node ids of its tests that have no @item.
    tests: tuple[str, ...] = ()
    # Shares of the marks, such as { logic = 3, printing = 1 }. A test that names none is in the first.
    aspects: dict[str, Positive] = {}
    # Library functions, such as "random.shuffle" or any library's "*.shuffle", whose use earns nothing here.
    forbidden: tuple[str, ...] = ()
    # Functions whose docstrings staff see beside this item's mark.
    show_docstrings: tuple[str, ...] = ()
    cpu_seconds: Positive = 2
    memory_mb: Positive = 256
    output_mb: Positive = 1
    # In place of the rubric's.
    near_miss: Share | None = None

    def __post_init__(self) -> None:
        for function in self.functions:
            parameters(function)

    @property
    def max(self) -> Fraction:
        return exact(self.marks)

    @property
    def owns(self) -> dict[str, list[str] | None]:
        """Each owned name, with its parameters where the rubric states them."""
        listed = self.functions or ((self.id,) if self.kind == "code" else ())
        return {function.partition("(")[0].strip(): parameters(function) for function in listed}


class Rubric(Settings, frozen=True, kw_only=True):
    title: str
    total: Positive
    items: Annotated[tuple[Item, ...], Meta(min_length=1)] = field(name="item")
    # What the student's own tests should pin down: id -> the sentence that feedback shows.
    behaviours: dict[str, str] = {}
    # The function that starts the program, for the executable that `pack` builds.
    entry: str = ""
    # What an item keeps when one named slip is all that is wrong with it.
    near_miss: Share = 0

    def __post_init__(self) -> None:
        marks = sum(item.max for item in self.items)
        if marks != exact(self.total):
            raise ValueError(
                f"`total` is {self.total:g} but the items' `marks` add up to {float(marks):g}. Change one"
            )
        _refuse_repeats("id", [item.id for item in self.items])
        owned = [name for item in self.items for name in item.owns]
        _refuse_repeats("functions", owned)
        for name in owned:
            if "." in name and (whole := name.partition(".")[0]) in owned:
                raise ValueError(f"`functions` holds both {whole} and {name}. List the class or its methods")

    def near_miss_of(self, item: Item) -> Fraction:
        return exact(self.near_miss if item.near_miss is None else item.near_miss)


def parameters(function: str) -> list[str] | None:
    """`["w", "h=1"]` for "area(w, h=1)"; None for a bare name."""
    name, bracket, rest = function.partition("(")
    try:
        if not all(word.isidentifier() for word in name.strip().split(".", 1)):
            raise SyntaxError
        return listed_parameters(ast.parse(f"def f({rest}: ...").body[0]) if bracket else None
    except SyntaxError:
        raise ValueError(f'`functions` holds {function!r}. Use a form such as "area(w, h=1)"') from None


def _refuse_repeats(key: str, names: list[str]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"two items have {name!r} in `{key}`. Leave it to one of them")
