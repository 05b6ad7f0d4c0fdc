"""The undocumented names of pytest and Hypothesis that the engine uses. Run this before raising their bounds.

The engine sets some of them, which would go on without an error after the library had renamed them.
"""

import ast
import inspect
import pkgutil
import re

import pytest
from hypothesis import given, strategies

from autograder.course.layout import ENGINE

USED = {
    "_pytest.assertion.rewrite": "rewrite_asserts",
    "_pytest.config": "_prepareconfig parse_warning_filter ConftestImportFailure",
    "_pytest.config:Config": "_do_configure _ensure_unconfigure",
    "_pytest.config:PytestPluginManager": "_conftest_plugins",
    "_pytest.fixtures:FuncFixtureInfo": "argnames name2fixturedefs",
    "_pytest.main:Session": "from_config genitems",
    "_pytest.nodes:Item": "_report_sections",
    "_pytest.python:Function": "_obj _instance _initrequest _fixtureinfo _repr_failure_py callspec",
    "_pytest.python:Module": "_getobj funcnamefilter",
    "_pytest.runner": "runtestprotocol",
    "_pytest.tmpdir:TempPathFactory": "_basetemp",
    "_pytest.unittest:TestCaseFunction": "_instance _excinfo",
    "hypothesis.core:HypothesisHandle": "inner_test",
    "hypothesis.internal.conjecture.providers": "_get_local_constants Constants",
}
ON_A_PROPERTY_TEST = ("is_hypothesis_test", "_hypothesis_internal_use_settings")
ON_THE_CONFIG = "_tmp_path_factory"


@pytest.mark.parametrize(
    ("owner", "name"), [(owner, name) for owner, names in USED.items() for name in names.split()]
)
def test_the_library_still_has(owner, name):
    found = pkgutil.resolve_name(owner)
    on_objects = inspect.isclass(found) and re.search(
        rf"\bself\.{name}\b|\n +{name}:", inspect.getsource(found)
    )
    assert hasattr(found, name) or on_objects, f"{owner} no longer has {name}"


@pytest.mark.parametrize("name", ON_A_PROPERTY_TEST)
def test_a_property_test_still_has(name):
    assert hasattr(given(strategies.none())(lambda value: None), name), f"Hypothesis no longer sets {name}"


def test_the_config_still_holds_the_maker_of_temporary_folders(pytestconfig, tmp_path_factory):
    assert getattr(pytestconfig, ON_THE_CONFIG) is tmp_path_factory


@pytest.mark.parametrize("parameter", [0])
def test_a_parameter_is_still_a_fixture_of_pytests_python_module(request, parameter):
    assert request.node._fixtureinfo.name2fixturedefs["parameter"][-1].func.__module__ == "_pytest.python"


def test_monkeypatch_still_finds_setattr_in_its_module(monkeypatch):
    told = []
    with pytest.MonkeyPatch.context() as spy:
        spy.setitem(vars(pkgutil.resolve_name("_pytest.monkeypatch")), "setattr", lambda *a: told.append(a))
        monkeypatch.setattr(re, "purge", None)
    assert told == [(re, "purge", None)]


def test_these_are_all_that_the_engine_imports_or_reaches_for():
    listed = {*" ".join(USED.values()).split(), *ON_A_PROPERTY_TEST, ON_THE_CONFIG}
    used = set()
    for file in ENGINE.rglob("*.py"):
        if not re.search(r"(?m)^ *(?:import|from) _?pytest\b", text := file.read_text(encoding="utf-8")):
            continue
        for node in ast.walk(ast.parse(text)):
            match node:
                case ast.ImportFrom(str(module), names) if module.startswith("_pytest"):
                    used |= {each.name for each in names}
                case ast.Attribute(owner, name) if re.match(r"_[a-z]", name):
                    used |= {name} if re.search(r"config|^test\b", ast.unparse(owner)) else set()
    assert {"_prepareconfig", "_initrequest"} <= used <= listed, used - listed
