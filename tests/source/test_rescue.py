import warnings

import pytest

from autograder.source import file as python_source
from autograder.source import rescue
from autograder.source.rescue import read_python

GOOD = "def good():\n    return 1\n"


def run(text):
    source, notes = read_python("work.py", text)
    assert source.text == text
    assert source.code.count("\n") == text.count("\n")
    names = {}
    exec(source.code, names)
    return names, source.broken, notes


@pytest.mark.parametrize(
    ("bad", "line"),
    [
        ("def bad(x)\n    return x", 1),
        ("def bad(x:\n    return x", 1),
        ("def bad x):\n    return x", 1),
        ("def bad(x, x):\n    return x", 1),
        ("Def bad(x):\n    return x", 1),
        ("bad(x):\n    return x", 1),
        (" def bad(x):\n    return x", 1),
        ("   def bad(x):\n    return x", 1),
        ("\u200bdef bad(x):\n    return x", 1),
        ("def bad(x):", 1),
        ("def bad(x):\nreturn x", 2),
        ("def bad(x):\n    return [x,", 2),
        ("def bad(x):\n    return 'x", 2),
        ('def bad(x):\n    """Never closed.\n    return x', 2),
        ("def bad(x):\n    return “x”", 2),
        ("def bad(x):\n    print 'x'", 2),
        ("def bad(x):\n    nonlocal y", 2),
        ("def bad(x):\n    return x\0", 2),
        ("def bad(x):\n    y = x\n\treturn y", 3),
        ("def bad(x):\n    y = x\nreturn y", 3),
        ("def bad(x):\n    y = x\n\nreturn y", 4),
        ("def bad(x):\n    y = x\nz = y\n    print(z)", 4),
        ("def bad(x):\n    y = x\nif y:\n        return y", 4),
        ("def bad(x):\n    def inner()\n        pass\n    return inner", 2),
        ("@decorate(\ndef bad(x):\n    return x", 1),
        ("def bad(x):\n    return " + "(" * 500 + ")" * 500, 2),
        ("def bad(x):\n    return " + "-" * 50_000 + "1", 1),
        ("def bad(x):\n    return " + "+".join("x" * 50_000), 1),
    ],
    ids=lambda value: ascii(value)[:50],
)
def test_an_error_costs_its_function_only(bad, line):
    names, broken, notes = run(f'{GOOD}{bad}\nLIMIT = 3\ndef after():\n    """Doc."""\n    return LIMIT\n')
    assert (names["good"](), names["after"]()) == (1, 3)
    assert list(broken) == ["bad"]
    assert [(note.file, note.line, note.review) for note in notes] == [("work.py", line + 2, False)]
    with pytest.raises(SyntaxError, match=f"line {line + 2} of work.py"):
        names["bad"](1, 2, any_keyword=3)


@pytest.mark.parametrize(
    "junk",
    [
        "Written by me, for week 2",
        " show(1)",
        "x = 1\n    show(x)",
        "print 'hello'",
        "NUMBERS = [1,\n    2,",
        'while True:\n    if input() == "q":\n        return',
        'if __name__ == "__main__"\n    show(1)',
        'if __name__ == "__main__":\nshow([])\n    show([])',
        "x = 1\nglobal x",
        "from __future__ import annotations",
        "```",
        "\xa0",
        "# \0",
        "@dangling",
        "def (x):\n    pass",
    ],
    ids=ascii,
)
def test_a_slip_in_top_level_code_costs_no_function(junk):
    names, broken, notes = run(f"import math\ndef show(x):\n    x.append(math.pi)\n\n{junk}\n\nA = 2\n{GOOD}")
    shown = []
    names["show"](shown)
    assert (len(shown), names["good"](), names["A"], broken) == (1, 1, 2, {})
    assert notes[0].line in (5, 6, 7)


@pytest.mark.parametrize(
    "header",
    [
        "class Box(list)",
        "class Box(list:",
        "Class Box(list):",
        " class Box(list):",
        "class Box(list):\n    size = = 3",
        "class Box(list):\n    size = [3,",
        'class Box(list):\n    """Never closed.',
        'class Box(list):\n"""Not indented."""',
        'class Box(list):\n     """Too far."""',
        "@oops(\nclass Box(list):",
    ],
    ids=ascii,
)
def test_methods_survive_a_slip_in_their_class(header):
    methods = (
        '    def one(self):\n        """Doc."""\n        return 1\n    def two(self):\n        return 2\n'
    )
    names, broken, notes = run(f"{GOOD}{header}\n{methods}")
    box = names["Box"]()
    assert (box.one(), box.two(), names["good"](), box, broken) == (1, 2, 1, [], {})
    assert len(notes) == 1


@pytest.mark.parametrize(
    "method",
    [
        "    def bad(self)\n        pass",
        "     def bad(self):\n        pass",
        "def bad(self):\n        pass",
        "    @staticmethod\n def bad():\n        pass",
        "\tdef bad(self):\n\t\tpass",
        "    def bad(self):\n\tself.x = 1",
        "    def bad(self):\n    self.x = 1",
        "    def bad(self):\n        self.x = 1\nself.y = 2",
    ],
    ids=ascii,
)
def test_an_error_costs_its_method_only(method):
    text = (
        f"class Box:\n    def one(self):\n        return 1\n{method}\n    def two(self):\n        return 2\n"
    )
    names, broken, _ = run(text)
    box = names["Box"]()
    assert (box.one(), box.two(), list(broken)) == (1, 2, ["Box.bad"])
    with pytest.raises(SyntaxError):
        box.bad()


def test_a_function_that_has_returned_is_not_blamed_for_what_follows():
    names, broken, notes = run(f"{GOOD}return 2\n")
    assert (names["good"](), broken, notes[0].line) == (1, {}, 3)


@pytest.mark.parametrize("ending", ["\\\n", "x = 1 \\\n", "@\n\u200b\nclass", "x = (", '"""'], ids=ascii)
def test_a_slip_at_the_very_end_costs_nothing(ending):
    names, broken, (note,) = run(GOOD + ending)
    assert (names["good"](), broken, note.review) == (1, {}, False)


def test_a_method_below_an_inner_class_stays_the_outer_ones():
    inner = "    class Node:\n        def f(self):\n            pass\n"
    _, broken, _ = run(f"class A:\n{inner}    def bad(self):\n         x = 1\n        return x\n")
    assert list(broken) == ["A.bad"]


def test_a_line_between_methods_does_not_end_the_class():
    names, broken, notes = run(
        "class A:\n    def f(self):\n        return 1\nprint(1)\n    def g(self): return 2"
    )
    assert (names["A"]().f(), names["A"]().g(), broken, notes[0].line) == (1, 2, {}, 4)


def test_a_broken_getter_leaves_a_property():
    getter = "    @property\n    def x(self)\n        return 1\n"
    names, broken, _ = run(f"class A:\n{getter}    @x.setter\n    def x(self, value): self.y = value\n")
    thing = names["A"]()
    thing.x = 4
    assert (thing.y, list(broken)) == (4, ["A.x"])
    with pytest.raises(SyntaxError):
        _ = thing.x


def test_functions_under_an_if_are_rescued_singly():
    names, broken, _ = run("if True:\n    def bad()\n        pass\n    def good():\n        return 1\n")
    assert (names["good"](), list(broken)) == (1, ["bad"])


def test_the_last_definition_wins():
    bad = "def good()\n    return 2\n"
    names, broken, _ = run(bad + GOOD)
    assert (names["good"](), broken) == (1, {})
    names, broken, _ = run(GOOD + bad)
    assert broken["good"].line == 3
    with pytest.raises(SyntaxError):
        names["good"]()
    assert run("class A:\n    def f(self)\n        pass\nclass A:\n    def f(self): pass\n")[1] == {}


def test_two_unclosed_docstrings_do_not_pair_up():
    unclosed = 'def {}():\n    """\n    Never closed.\n    return 1\n'
    closed = 'def {}():\n    """\n    Closed.\n    """\n    return 1\n'
    text = unclosed.format("a") + closed.format("b") + unclosed.format("c") + closed.format("d")
    names, broken, _ = run(text)
    assert (names["b"](), names["d"](), list(broken)) == (1, 1, ["a", "c"])


def test_lines_in_pythons_message_are_the_files():
    _, broken, _ = run(f"{GOOD}def bad():\n    if True:\n    pass\n")
    assert "after 'if' statement on line 4" in broken["bad"].text


def test_a_correct_file_is_compiled_once_and_warns_of_nothing(monkeypatch):
    calls = []
    monkeypatch.setattr(
        python_source, "compile", lambda *a, **k: calls.append(compile(*a, **k)), raising=False
    )
    text = 'def f(x):\n    return x is 1, "\\d"\n'
    with warnings.catch_warnings(record=True, action="always") as caught:
        source, notes = read_python("work.py", text)
    assert (source.code, notes, len(calls), caught) == (text, (), 1, [])


def test_the_work_of_a_rescue_grows_with_the_file(monkeypatch):
    sizes = []

    def counted(code, *rest, **options):
        sizes.append(len(code))
        return compile(code, *rest, **options)

    monkeypatch.setattr(python_source, "compile", counted, raising=False)
    text = "".join(f'def f{n}(x):\n    """Open.\n    return (x\n' for n in range(1000))
    source, notes = read_python("work.py", text)
    assert (len(source.broken), len(notes)) == (1000, rescue.MAX_NOTES + 1)
    assert sum(sizes) < 6 * len(text)


@pytest.mark.parametrize(
    "text", ["#" * 500_001, "\n" * 20_001, "lambda: 0," * 5_001], ids=["characters", "lines", "scopes"]
)
def test_a_file_past_the_limits_is_refused_for_review(text):
    source, (note,) = read_python("work.py", GOOD + text)
    assert (source.code, note.review) == ("", True)
    assert "limit" in note.text


def _numbered(form, count, between=", "):
    return between.join(form.format(n) for n in range(count))


CROWDED = {
    "fields": lambda n: f'x = f"{"{good}" * n}"',
    "fields on many lines": lambda n: "x = Rf'''" + "{good}\n" * n + "'''",
    "keywords": lambda n: f"x = dict({_numbered('a{}=[1]', n)})",
    "captures": lambda n: f"match 1:\n    case [{_numbered('a{}', n)}]: pass",
}


@pytest.mark.parametrize("make", CROWDED.values(), ids=CROWDED)
def test_what_python_reads_in_quadratic_time_is_refused_before_it_is_compiled(make, monkeypatch):
    assert read_python("work.py", GOOD + make(990))[1] == ()
    monkeypatch.setattr(python_source, "compile", None, raising=False)
    source, (note,) = read_python("work.py", GOOD + make(1001))
    assert (source.code, note.review) == ("", True)
    assert "limit of 1,000" in note.text
    assert "limit of 1,000" in python_source.find_problem(make(1001)).message


@pytest.mark.parametrize(
    "text",
    [
        "x = '" + "{}" * 2000 + "'",
        "x = 1 if'" + "{}" * 2000 + "' else 2",
        "x = f'" + "{{}}" * 2000 + "'",
        "x = f#" + "{}" * 2000,
        "x = [" + "f'{good}', " * 2000 + "]",
        "x = [" + "dict(a=1, b=2), " * 2000 + "]",
        "x = [" + "good == 1, good <= 2, " * 2000 + "]",
        "x = (1,\n" + "y = 1\n" * 2000,
        "case = {" + "good: good, " * 2000 + "}",
    ],
    ids=range(9),
)
def test_large_data_is_within_the_limits(text):
    source, notes = read_python("work.py", GOOD + text)
    assert "def good" in source.code and not [note for note in notes if note.review]


def test_nested_finally_blocks_are_refused_before_they_are_compiled():
    nest = "".join(f"{' ' * n}try: pass\n{' ' * n}finally:\n" for n in range(1, 9)) + " " * 9 + "pass\n"
    names, broken, _ = run(f"def deep():\n{nest}{GOOD}")
    assert names["good"]() == 1
    assert "too deeply" in broken["deep"].text
