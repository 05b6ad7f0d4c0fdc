"""A part's `rubric.toml`: what is marked, for how much, and within which limits."""

import ast
from fractions import Fraction
from functools import cache
from typing import Annotated, ClassVar, Literal

from msgspec import Meta, field

from autograder.course.toml import Settings
from autograder.features import item_kinds
from autograder.source.definitions import listed_parameters

Positive = Annotated[float, Meta(gt=0, le=1_000_000)]
Marks = Annotated[float, Meta(ge=0, le=1_000_000)]
Share = Annotated[float, Meta(ge=0, le=1)]
# `forbidden` can name these constructs, besides functions, methods and "import numpy".
CONSTRUCTS = ("for", "while", "comprehension", "lambda", "import")
Detail = Literal["example", "description", "mark"]


def exact(number: float) -> Fraction:
    """Give the number that was meant: 0.1 is one tenth, and 1 / 3, written out in full, is one third."""
    simple = Fraction(number).limit_denominator(10_000)
    return simple if float(simple) == number else Fraction(str(number))


class Item(Settings, frozen=True, kw_only=True):
    id: Annotated[str, Meta(pattern=r"^[\w-]+$")]
    marks: Marks
    # People read this in place of the id, which is what files and commands use.
    title: Annotated[str, Meta(max_length=200)] = ""
    # A bonus item's marks come on top of the total.
    bonus: bool = False
    # The kind says how the item is marked. It is one of `features.item_kinds`.
    kind: str = "code"
    # The item owns these, such as "area(w, h=1)" or "Stack.push(value)" (without self). The default is its
    # id. A name in one of the rubric's `modules` is written "geometry:area(w, h)".
    functions: tuple[str, ...] | None = None
    # These patterns, such as "*::MeanTest::*", match the node ids of the item's tests that have no @item.
    tests: tuple[str, ...] = ()
    # Its public tests check the form of the answer and not its value, so `check` does not call it passed.
    form_only: bool = False
    # Aspects share out the marks, as in { logic = 3, printing = 1 }. A test that names none is in the first.
    aspects: dict[str, Positive] = {}
    # Using one of these earns nothing: "random.shuffle", any library's "*.shuffle", "list.sort" or a
    # construct.
    forbidden: tuple[str, ...] = ()
    required: tuple[Literal["recursion"], ...] = ()
    # These tell a person who marks what earns how much, and which functions or file patterns hold the answer.
    criteria: dict[str, Marks] = {}
    answer: tuple[str, ...] = ()
    # Each problem that ruff finds costs a "style" item this much.
    deduction: Positive = 1
    # Staff see the docstrings of these functions beside this item's mark.
    show_docstrings: tuple[str, ...] = ()
    # A limit that is not stated has a default, which `marking.fitting` raises for a demanding reference.
    stated_cpu_seconds: Positive | None = field(name="cpu_seconds", default=None)
    stated_memory_mb: Positive | None = field(name="memory_mb", default=None)
    output_mb: Positive = 1
    # If this is set, it replaces the rubric's `near_miss`.
    near_miss: Share | None = None

    DEFAULT_SECONDS: ClassVar[float] = 2
    DEFAULT_MB: ClassVar[float] = 256

    def __post_init__(self) -> None:
        if self.kind not in item_kinds():
            choices = ", ".join(map(repr, sorted(item_kinds())))
            raise ValueError(f"key `kind`: {self.kind!r} is not allowed. Use one of {choices}")
        for function in self.functions or ():
            parameters(_split(function)[1])
        if (self.criteria or self.answer) and self.kind != "manual":
            raise ValueError('`criteria` and `answer` are for a person to mark. Add kind = "manual"')
        if self.form_only and self.kind != "code":
            raise ValueError(f'`form_only` is about tests, and kind = "{self.kind}" has none. Remove it')
        if self.criteria and (marks := sum(map(exact, self.criteria.values()))) != self.max:
            raise ValueError(
                f"`marks` is {self.marks:g} but `criteria` add up to {float(marks):g}. Change one"
            )

    @property
    def label(self) -> str:
        """What students and markers call the item."""
        return " ".join(self.title.split()) or self.id

    @property
    def cpu_seconds(self) -> float:
        return self.stated_cpu_seconds or self.DEFAULT_SECONDS

    @property
    def memory_mb(self) -> float:
        return self.stated_memory_mb or self.DEFAULT_MB

    @property
    def states_limits(self) -> bool:
        return self.stated_cpu_seconds is not None and self.stated_memory_mb is not None

    @property
    def exact_criteria(self) -> tuple[tuple[str, Fraction], ...]:
        return tuple((text, exact(marks)) for text, marks in self.criteria.items())

    @property
    def max(self) -> Fraction:
        return exact(self.marks)

    @property
    def owns(self) -> dict[str, list[str] | None]:
        """Each owned name, with its parameters where the rubric states them."""
        return {_name(function): parameters(function) for _, function in self._listed}

    def covers(self, name: str) -> bool:
        """Say whether the item owns that name, or the class that it is a method of."""
        return not self.owns.keys().isdisjoint([name, name.partition(".")[0]])

    @property
    def homes(self) -> dict[str, str]:
        """The module of each owned name that is not in the main one."""
        return {_name(function): module for module, function in self._listed if module}

    @property
    def watched(self) -> tuple[str, ...]:
        """The forbidden functions and methods, whose use shows as the code runs."""
        return tuple(name for name in self.forbidden if name.partition(" ")[0] not in CONSTRUCTS)

    @property
    def _listed(self) -> list[tuple[str, str]]:
        default = (self.id,) if self.kind == "code" else ()
        return list(map(_split, default if self.functions is None else self.functions))


class Rubric(Settings, frozen=True, kw_only=True):
    title: str
    total: Marks
    items: Annotated[tuple[Item, ...], Meta(min_length=1)] = field(name="item")
    # The student's own tests should pin these down. Each id maps to the sentence that feedback shows.
    behaviours: dict[str, str] = {}
    # This function starts the program in the executable that `pack` builds.
    entry: str = ""
    # Students also fill in these modules, such as "geometry" or "shop.cart".
    modules: tuple[Annotated[str, Meta(pattern=r"^[^\W\d]\w*(\.[^\W\d]\w*)*$")], ...] = ()
    # An item keeps this share of its marks when one named slip is all that is wrong with it.
    near_miss: Share = 0

    def __post_init__(self) -> None:
        marks = sum(item.max for item in self.items if not item.bonus)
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

        if self.modules and any(item.kind == "tests" for item in self.items):
            raise ValueError('an item of kind "tests" needs a part of one module. Make it a part of its own')

    def near_miss_of(self, item: Item) -> Fraction:
        return exact(self.near_miss if item.near_miss is None else item.near_miss)


@cache
def parameters(function: str) -> list[str] | None:
    """Give `["w", "h=1"]` for "area(w, h=1)", or None for a bare name."""
    name, bracket, rest = function.partition("(")
    try:
        if not all(word.isidentifier() for word in name.strip().split(".", 1)):
            raise SyntaxError
        return listed_parameters(ast.parse(f"def f({rest}: ...").body[0]) if bracket else None
    except SyntaxError:
        raise ValueError(f'`functions` holds {function!r}. Use a form such as "area(w, h=1)"') from None


def _split(function: str) -> tuple[str, str]:
    """Split an entry of `functions` into its module, if it names one, and the rest."""
    module, colon, rest = function.partition(":")
    return (module.strip(), rest) if colon and "(" not in module else ("", function)


def _name(function: str) -> str:
    return function.partition("(")[0].strip()


def _refuse_repeats(key: str, names: list[str]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"two items have {name!r} in `{key}`. Leave it to one of them")
