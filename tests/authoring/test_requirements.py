"""What a handout and the Gradescope zip install, and what is said when a library is missing."""

import io
import json
import sys
import zipfile
from importlib import metadata

import pytest
from packaging.requirements import Requirement

import autograder
from autograder.authoring.requirements import for_grading, for_students
from autograder.course.layout import load_course
from autograder.files import read_text, zipped
from autograder.reports.checkup import all_pass
from tests.examples import solved, write

PUBLIC, HIDDEN = "coursework/lab/public/test_examples.py", "solutions/lab/hidden/test_marks.py"
REFERENCE, SETTINGS = "solutions/lab/lab.py", "coursework/course.toml"
WHEEL = "campus_maps-1.2-py3-none-any.whl"
OURS = f"3.{sys.version_info.minor}"


@pytest.fixture
def course(tmp_path):
    autograder.new("lab", course=tmp_path / "course")
    return tmp_path / "course"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes it look as if a package had been installed, in this process alone."""
    site = tmp_path / "site"
    site.mkdir()
    monkeypatch.syspath_prepend(site)

    def install(name, module, version="1.2", fields="", tag="py3-none-any", **others):
        info = {
            "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{fields}",
            "WHEEL": f"Tag: {tag}\n",
            "top_level.txt": module,
            "INSTALLER": others.get("installer", "pip"),
        }
        if "url" in others:
            info["direct_url.json"] = json.dumps({"url": others["url"]})
        write(site / f"{name.replace('-', '_')}-{version}.dist-info", info)
        if module:
            write(site, {f"{module}.py": ""})

    return install


def append(course, file, text):
    path = course / file
    write(course, {file: f"{read_text(path) if path.exists() else ''}\n{text}\n"})


def secretly(code):
    return f"# BEGIN HIDDEN\n{code}\n# END HIDDEN"


def pins(installation, python=OURS):
    """Gives what requirements.txt asks of an index, on that Python."""
    lines = installation.files["requirements.txt"].decode().splitlines()
    found = [Requirement(line) for line in lines if not line.startswith(("#", "./"))]
    return {
        library.name: str(library.specifier)
        for library in found
        if not library.marker or library.marker.evaluate({"python_version": python})
    }


def asked_by_the_wheel(installation):
    with zipfile.ZipFile(io.BytesIO(installation.files[installation.wheels[0]])) as wheel:
        [info] = [name for name in wheel.namelist() if name.endswith("METADATA")]
        lines = wheel.read(info).decode().splitlines()
    return {line.removeprefix("Requires-Dist: ") for line in lines if line.startswith("Requires-Dist")}


def students(course):
    return for_students(load_course(course), "lab")


@pytest.mark.parametrize(
    "file",
    [
        REFERENCE,
        *(pytest.param(file, marks=pytest.mark.exhaustive) for file in (PUBLIC, "coursework/lab/given.py")),
    ],
)
def test_an_import_is_installed_by_its_packages_name_at_the_staffs_version(course, install, file):
    install("campus-maps", "maps", version="1.2+cpu")
    append(course, file, "def draw():\n    from maps.roads import lane")
    installation = students(course)
    assert pins(installation) == {"campus-maps": "==1.2", "pytest": f"=={pytest.__version__}"}
    assert "campus-maps" in asked_by_the_wheel(installation)
    assert installation.libraries == ("campus-maps",)


@pytest.mark.exhaustive
def test_only_gradescope_gets_what_the_hidden_tests_import_and_it_gets_all_that_students_do(course, install):
    install("campus-maps", "maps")
    install("oracle", "oracle")
    append(course, HIDDEN, "import oracle")
    lesson = {"nbformat": 4, "metadata": {}, "cells": [{"cell_type": "code", "source": "import maps"}]}
    write(course, {"notebooks/lab.ipynb": json.dumps(lesson)})
    handout, grading = students(course), for_grading(load_course(course), "lab")
    assert handout.libraries == ("campus-maps",) and grading.libraries == ("campus-maps", "oracle")
    assert asked_by_the_wheel(grading) == asked_by_the_wheel(handout) | {"oracle"}
    assert pins(grading).items() > pins(handout).items()
    assert pins(grading)["oracle"] == "==1.2" and "oracle" not in pins(handout)


@pytest.mark.exhaustive
def test_a_module_of_the_course_is_not_taken_for_the_package_of_that_name(course, install):
    install("campus-maps", "maps")
    write(course, {"coursework/lab/maps.py": ""})
    append(course, PUBLIC, "import maps")
    assert students(course).libraries == ()


def test_a_version_is_asked_only_of_the_pythons_that_can_have_it(course, install):
    newer, newest = (f"3.{sys.version_info.minor + step}" for step in (1, 2))
    built_for = f"Classifier: Programming Language :: Python :: {newer}\n"
    needs = "Requires-Dist: tiles>=1\nRequires-Dist: drivers; sys_platform == 'linux'\n"
    install("compiled", "compiled", fields=built_for + needs, tag="cp311-cp311-linux_x86_64")
    install("pure", "pure", fields=f"Requires-Python: >={OURS}\n")
    install("nightly", "nightly", version="2.0.dev3")
    install("tiles", "tiles")
    install("drivers", "drivers")
    append(course, PUBLIC, "import compiled, nightly, pure")
    installation = students(course)
    assert set(pins(installation)) == {"compiled", "pure", "tiles", "pytest"}
    assert set(pins(installation, newer)) == {"compiled", "pure", "pytest"}
    assert set(pins(installation, newest)) == {"pure", "pytest"}
    assert {"compiled", "nightly", "pure"} <= asked_by_the_wheel(installation)


@pytest.mark.exhaustive
def test_staff_can_name_a_library_or_choose_its_versions(course, install):
    install("sheets", "sheets")
    install("campus-maps", "maps", url="file:///home/staff/maps")
    append(course, PUBLIC, "import maps")
    append(course, SETTINGS, 'requires = ["Sheets", "campus_maps>=1"]')
    assert pins(students(course)) == {
        "Sheets": "==1.2",
        "campus_maps": ">=1",
        "pytest": f"=={pytest.__version__}",
    }


def test_the_whole_course_can_require_a_library(course, install):
    install("sheets", "sheets")
    install("campus-maps", "maps")
    listed = 'requires = ["sheets", "campus-maps>=1"]\n'
    write(course, {SETTINGS: listed + read_text(course / SETTINGS)})
    append(course, SETTINGS, 'requires = ["campus-maps==1.2"]')
    assert students(course).libraries == ("campus-maps==1.2", "sheets")


@pytest.mark.parametrize("line", ["maps @ https://example.org/maps.whl", "--pre", "maps\\n--pre", "../maps"])
def test_requires_holds_only_names_and_versions(course, line):
    append(course, SETTINGS, f'requires = ["{line}"]')
    with pytest.raises(autograder.UserError, match="Give the name of a package"):
        load_course(course).assignment("lab")


@pytest.mark.exhaustive
def test_a_style_item_pins_ruff(tmp_path):
    autograder.new("lab", course=tmp_path, kind="rules")
    assert pins(students(tmp_path))["ruff"] == f"=={metadata.version('ruff')}"


@pytest.mark.exhaustive
def test_a_package_from_conda_is_not_taken_for_a_local_one(course, install):
    install("campus-maps", "maps", url="file:///home/conda/build", installer="conda")
    append(course, PUBLIC, "import maps")
    assert pins(students(course))["campus-maps"] == "==1.2"


@pytest.mark.exhaustive
def test_an_editable_install_goes_out_as_the_wheel_that_staff_give(course, install, tmp_path, monkeypatch):
    write(tmp_path, {"source/maps.py": ""})
    monkeypatch.syspath_prepend(tmp_path / "source")
    install("campus-maps", "", url=(tmp_path / "source").as_uri())
    append(course, PUBLIC, "import maps")
    with pytest.raises(autograder.UserError, match="pip wheel --no-deps --wheel-dir coursework/wheels"):
        students(course)

    (course / "coursework/wheels").mkdir()
    (course / "coursework/wheels" / WHEEL).write_bytes(zipped({"maps.py": b""}))
    installation = students(course)
    text = installation.files["requirements.txt"].decode()
    assert f"./wheels/{WHEEL}" in text.splitlines() and f"wheels/{WHEEL}" in installation.files
    assert str(tmp_path) not in text
    assert "campus-maps" not in {*pins(installation), *asked_by_the_wheel(installation)}


@pytest.mark.exhaustive
def test_a_wheel_that_holds_the_reference_is_not_released(course, install, tmp_path):
    install("campus-maps", "maps")
    append(course, PUBLIC, "import maps")
    (course / "coursework/wheels").mkdir()
    (course / "coursework/wheels" / WHEEL).write_bytes(zipped({"maps.py": (course / REFERENCE).read_bytes()}))
    with pytest.raises(autograder.UserError, match=f"(?s)a secret could go out.*{WHEEL}"):
        autograder.release("lab", tmp_path / "handout", course=course)


def test_check_gives_the_command_for_a_library_that_the_handout_lists(course, tmp_path):
    handout = autograder.release("lab", tmp_path / "handout", course=course).folder
    append(handout, SETTINGS, 'requires = ["no-such-library", "other; python_version < \'3\'"]')
    with pytest.raises(autograder.UserError, match=r"installed: no-such-library\. .* -r requirements.txt$"):
        autograder.check("lab", handout / "coursework/lab", course=handout)


@pytest.mark.exhaustive
@pytest.mark.parametrize("file", [REFERENCE, HIDDEN])
def test_staff_get_the_command_for_a_missing_library_and_no_student_gets_a_zero(course, tmp_path, file):
    write(tmp_path / "class/ann", solved(load_course(course).part("lab")))
    if file == REFERENCE:
        append(
            course, file, secretly("import no_such\ndef count_vowels(word):\n    return no_such.count(word)")
        )
    else:
        append(course, file, "import no_such")
    [finding] = autograder.verify(course=course, jobs=1)[0].findings
    assert finding.endswith("pip install no_such")
    for make in (autograder.release, autograder.gradescope):
        with pytest.raises(autograder.UserError, match="pip install no_such"):
            make("lab", tmp_path / "out", course=course)
    run = autograder.grade("lab", tmp_path / "class", tmp_path / "marks", course=course, jobs=1)
    assert [row.final for row in run.rows] == [None]
    assert "pip install no_such" in read_text(tmp_path / "marks/results/ann.json")


@pytest.mark.exhaustive
def test_an_optional_import_stops_nothing_and_is_named(course, tmp_path):
    append(course, PUBLIC, "try:\n    import no_such\nexcept ImportError:\n    pass")
    made = autograder.release("lab", tmp_path / "handout", course=course)
    assert made.unknown_modules == ("no_such",)
    write(made.folder / "coursework/lab", solved(load_course(course).part("lab")))
    assert all_pass(autograder.check("lab", made.folder / "coursework/lab", course=made.folder))


@pytest.mark.exhaustive
def test_check_gives_the_command_in_the_staffs_course_too(course, tmp_path):
    append(course, PUBLIC, "import no_such")
    with pytest.raises(autograder.UserError, match="pip install no_such"):
        autograder.check("lab", course / REFERENCE, course=course)
    [finding] = autograder.verify(course=course, jobs=1)[0].findings
    assert finding.endswith("pip install no_such")
