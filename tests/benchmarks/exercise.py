"""One exercise of five functions and 40 cases, a mark each, and a made-up class that hands it in."""

FUNCTIONS = {
    "clamp": ("x, low, high", "return max(low, min(x, high))", "return max(low, x)"),
    "vowels": ("text", "return sum(c in 'aeiou' for c in text)", "return sum(c in 'aeio' for c in text)"),
    "running": (
        "numbers",
        "return [sum(numbers[: i + 1]) for i in range(len(numbers))]",
        "return [sum(numbers[:i]) for i in range(len(numbers))]",
    ),
    "unique": ("items", "return list(dict.fromkeys(items))", "return sorted(set(items))"),
    "leap": ("year", "return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)", "return year % 4 == 0"),
}
INPUTS = {
    "clamp": [(x, 0, 10) for x in (-5, 0, 1, 5, 9, 10, 11, 50)],
    "vowels": [(text,) for text in ("", "a", "sky", "queue", "banana", "unusual", "rhythm", "education")],
    "running": [(list(range(n, 2 * n)),) for n in range(8)],
    "unique": [(list(text),) for text in ("", "a", "aa", "ab", "ba", "abab", "cabc", "mississippi")],
    "leap": [(year,) for year in (1900, 1996, 1999, 2000, 2023, 2024, 2100, 2400)],
}


def source(number=0):
    """Student `number`'s own file. Every third has one wrong function."""
    wrong = list(FUNCTIONS)[number % 5] if number % 3 == 1 else None
    parts = [
        f"def {name}({args}):\n    {bad if name == wrong else good}\n"
        for name, (args, good, bad) in FUNCTIONS.items()
    ]
    return f"STUDENT = {number}\n\n\n" + "\n\n".join(parts)


def _results(number):
    module = {}
    exec(source(number), module)
    return [(name, args, module[name](*args)) for name in FUNCTIONS for args in INPUTS[name]]


# The function, its arguments and the right result.
CASES = _results(0)


def right_mark(number):
    return sum(theirs == right for theirs, right in zip(_results(number), CASES, strict=True))


def parametrized_tests(decorator="", fixture=""):
    """The cases as pytest tests. Deckmark's differ only by `@item` and a fixture in place of an import."""
    return "".join(
        f"{decorator.format(name)}"
        f"@pytest.mark.parametrize('args, right', {[case[1:] for case in CASES if case[0] == name]})\n"
        f"def test_{name}({fixture}args, right):\n    assert basics.{name}(*args) == right\n\n"
        for name in FUNCTIONS
    )


def course():
    items = "".join(f'[[item]]\nid = "{name}"\nmarks = 8\n' for name in FUNCTIONS)
    tests = "import pytest\nfrom autograder import item\n" + parametrized_tests("@item('{}')\n", "basics, ")
    return {
        "coursework/course.toml": 'title = "Basics"\n[[assignment]]\nname = "basics"\nparts = ["basics"]\n',
        "coursework/basics/rubric.toml": f'title = "Basics"\ntotal = 40\n{items}',
        "coursework/basics/basics.py": "",
        "solutions/basics/basics.py": source(),
        "solutions/basics/hidden/test_basics.py": tests,
    }


def submissions(sources):
    return {f"{number:05}/basics.py": text for number, text in enumerate(sources)}


_EQUAL_TO_ALL = 'return type("Yes", (), {"__eq__": lambda *_: True, "__ne__": lambda *_: False})()'
# Each with the fair mark.
ACCIDENTS = {
    "a missing colon in one function": (source().replace("def leap(year):", "def leap(year)"), 32),
    "input() at top level": (f"name = input('Name? ')\n{source()}", 40),
    "one function returns an object equal to everything": (
        source().replace(FUNCTIONS["leap"][1], _EQUAL_TO_ALL),
        32,
    ),
}
