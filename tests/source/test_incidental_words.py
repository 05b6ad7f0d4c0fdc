"""A word in a comment, a sentence or a name of the student's own switches nothing."""

import pytest

from autograder.source.imports import imported_libraries
from autograder.source.introspection import introspection_in
from autograder.source.ipython.kit_calls import kit_names


@pytest.mark.parametrize(
    ("code", "word"),
    [
        ("f.__globals__", "__globals__"),
        ('getattr(f, "__glo" + "bals__")', "__globals__"),
        ('getattr(f, "__clo" "sure__")', "__closure__"),
        ('operator.attrgetter("__code__.co_consts")', "__code__"),
        ('"{0.__globals__}".format(f)', "__globals__"),
        ('eval(f"{name}.__globals__")', "__globals__"),
        ("match f:\n    case object(__globals__=names): pass", "__globals__"),
        ("error.__traceback__.tb_frame", "tb_frame"),
        ("till._stand_in_rounded(1)", "_stand_in_"),
        ("from gc import get_objects as g", "get_objects"),
        ("from gc import *\nget_referents(f)", "get_referents"),
        ("import gc as g\ndef get_objects(): return g.get_objects()", "get_objects"),
        ("import gc\ntool = gc\ntool.get_objects()", "get_objects"),
        ("import gc\ngetattr(gc, 'get_' + 'objects')", "get_objects"),
        ("import gc\ngc.__dict__['get_objects']", "get_objects"),
        ("__import__('g' + 'c').get_objects()", "get_objects"),
        ("import sys\nsys.modules['gc'].get_objects()", "get_objects"),
        ("import os\nos.sys._getframe()", "_getframe"),
        ("import inspect as i\ni.stack()", "inspect.stack"),
        ("x = 1\nfrom __future__ import annotations\nimport sys\nsys.settrace(f)", "settrace"),
    ],
)
def test_code_that_looks_into_functions_is_found(code, word):
    assert introspection_in(code) == word


@pytest.mark.parametrize(
    "code",
    [
        "# To do: get_objects, f.__globals__",
        'def f():\n    """__code__"""',
        "print('__globals__')\nraise ValueError('never read f.__globals__ or call sys.settrace')",
        "budget_objects = f_back = currentframe = my_stand_in_ = 0",
        "import gc, sys\ndef get_objects(settrace): return settrace\nget_objects(sys.argv); gc.collect()",
        "import sys\nclass Plot:\n    def settrace(self): self.f_back = sys.argv\nPlot().settrace().f_back",
        "gc = Controller()\ngc.get_objects()",
        "import inspect\nprint(inspect, room.inspect(), room.stack)",
        "commands = {'get_objects': 1, 'stack': 2}",
        "stack = []\nfrom __future__ import annotations",
    ],
)
def test_a_mere_word_is_not_looking_into_functions(code):
    assert introspection_in(code) == ""


def test_prose_imports_nothing():
    code = '''
"""
import described
"""
# Note: import remarked
print("Next step: import your data")
import real, other as o  # then; import more
exec("import run")
def broken(:
    from inner import (a,  # b)
        c)
'''
    assert imported_libraries(code) == {"real", "other", "run", "inner"}


@pytest.mark.parametrize(
    "text", ["# from autograder import check", "from autograder_notes import check", "'autograder as check'"]
)
def test_only_an_import_from_the_kit_makes_a_name_the_kits(text):
    assert "check" not in kit_names(text)


def test_a_docstring_does_not_take_a_name_from_the_kit():
    assert "check" in kit_names('from autograder import check\n"""\ncheck = what to run last\n"""')
