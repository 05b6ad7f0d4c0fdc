"""What a handout or the Gradescope zip installs: the engine, and the course's libraries as staff have them.

The engine's wheel asks for the libraries by name, and requirements.txt adds the versions. So a student whose
computer has no build of one of those versions can still install the wheel alone.
"""

import json
import re
import sys
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from autograder.authoring.handout import public_files
from autograder.authoring.wheel import KIT, engine_wheel, kits_requirements
from autograder.course.layout import Course
from autograder.course.libraries import (
    REQUIREMENTS,
    absent_modules,
    advice_on,
    imported_by,
    installed_as,
    is_in_course,
    require_libraries,
    wheel_of,
)
from autograder.course.part import Part
from autograder.errors import UserError
from autograder.grading.fingerprints import course_files
from autograder.grading.pool import mark_in_worker
from autograder.intake.records import Submission

# These are the x of every Python 3.x that a student might have.
_MINORS = range(11, 40)


@dataclass(frozen=True)
class Installation:
    # These are requirements.txt and the wheels, by their path in the handout or zip.
    files: dict[str, bytes]
    # The engine's comes first.
    wheels: tuple[str, ...]
    # These are what the course needs beyond the kit's own libraries, as `requires` in course.toml has them.
    libraries: tuple[str, ...]
    # The course imports these modules, but no package that staff have installed provides them.
    unknown_modules: tuple[str, ...]


def for_students(course: Course, name: str) -> Installation:
    """Of the secret files only the references count, since a student's answer may need what they import."""
    return _installation(course, name, _students_modules(course, name), ["coursework"])


def for_grading(course: Course, name: str) -> Installation:
    """A student's code may import anything that the handout installed, so that is installed too."""
    modules = _students_modules(course, name) | imported_by(course_files(course, name))
    return _installation(course, name, modules, ["coursework", "solutions"])


def _students_modules(course: Course, name: str) -> set[str]:
    parts = course.parts(name)
    files = public_files(course, parts).files
    for part in parts:
        references = [part.secret / file for file in part.modules.values() if file.endswith(".py")]
        files |= {
            path.relative_to(course.root).as_posix(): path.read_bytes()
            for path in references
            if path.is_file()
        }
        files[f"solutions/{part.name}.cells.py"] = "\n".join(part.solved_cells).encode()
    return imported_by(files)


def lacking_libraries(course: Course, part: Part) -> list[str]:
    """Give the command for each library that the part cannot be marked without, and that is not installed.

    An import that fails may be optional, or the point of an exercise, so the reference is marked to find out.
    """
    if not (absent := absent_modules(course, part)) or not part.reference.is_file():
        return []
    reference = Submission(files=part.as_handed_in(part.read_solution(part.reference)))
    causes: list[str] = []
    for public in (False, True):
        for item in mark_in_worker(course, part.name, reference, public=public).items:
            if not item.full:
                causes += [*item.for_staff, *item.doubts]
    return advice_on(absent, causes)


def _installation(course: Course, name: str, modules: set[str], folders: list[str]) -> Installation:
    """`folders` are those of the course whose wheels may go out."""
    require_libraries(course, name)
    parts = course.parts(name)
    if lacking := [advice for part in parts for advice in lacking_libraries(course, part)]:
        raise UserError("\n".join(dict.fromkeys(lacking)))
    packages, unknown = _packages_of(modules)
    stated = {_name(line): line for line in course.requires(name)}
    needed = {package: package for package in packages} | stated
    # Other versions of these could give other verdicts, whatever the course imports.
    tools = ["pytest", "ruff"] if any(part.items_of("style") for part in parts) else ["pytest"]
    kits, bounds = kits_requirements()
    indirect = _dependencies_of(needed)

    wheels, pins = {}, []
    for package in sorted({*needed, *tools, *indirect}):
        library, installed = Requirement(needed.get(package, package)), installed_as(package)
        if wheel := wheel_of(course, package, folders):
            wheels[package] = wheel
        elif library.specifier or library.marker or not installed:
            pins.append(str(library))
        elif not _origin(installed):
            pins += _pin(library, installed, is_direct=package in needed or package in tools)
        elif package not in kits:
            raise UserError(_no_index_has(package, folders[-1]))

    # A library that comes as a wheel must never be looked up by name, which could find a stranger's.
    asked_for = {bounds.get(package, package) for package in kits | packages} | set(stated.values())
    engine, engine_bytes = engine_wheel(sorted(line for line in asked_for if _name(line) not in wheels))
    files = {engine: engine_bytes} | {f"wheels/{wheel.name}": wheel.read_bytes() for wheel in wheels.values()}
    listed = tuple(files)
    lines = [
        "# Install these with: pip install -r requirements.txt",
        *(f"./{file}" for file in listed),
        *pins,
    ]
    files[REQUIREMENTS] = "\n".join([*lines, ""]).encode()
    return Installation(
        files=files,
        wheels=listed,
        libraries=tuple(needed[package] for package in sorted(needed) if package not in kits),
        unknown_modules=tuple(module for module in unknown if not is_in_course(course, module)),
    )


def inside_wheels(course: Course, installation: Installation) -> dict[str, bytes]:
    """Give the files in the course's own wheels, so that they can be searched for secrets."""
    files: dict[str, bytes] = {}
    for wheel in installation.wheels[1:]:
        try:
            with zipfile.ZipFile(course.root / "coursework" / wheel) as archive:
                files |= {f"coursework/{wheel}/{name}": archive.read(name) for name in archive.namelist()}
        except zipfile.BadZipFile:
            raise UserError(f"coursework/{wheel} is not a wheel. Build it again.") from None
    return files


def _name(requirement: str) -> str:
    return canonicalize_name(Requirement(requirement).name)


def _packages_of(modules: Iterable[str]) -> tuple[set[str], list[str]]:
    """Give the installed packages that provide these modules, and the modules that none provides."""
    providers = metadata.packages_distributions()
    packages: set[str] = set()
    unknown = []
    for module in sorted(modules):
        if found := providers.get(module) or _editable_providers(module):
            packages.update(map(canonicalize_name, found))
        else:
            unknown.append(module)
    return packages - {KIT}, unknown


def _editable_providers(module: str) -> list[str]:
    """An editable install need not list its modules, so they are known by the folder that they are in."""
    spec = None if module == "__main__" else find_spec(module)
    if not spec or not spec.origin:
        return []
    file = Path(spec.origin).resolve()
    return [
        package.name
        for package in metadata.distributions()
        if package.name != KIT
        and (origin := _origin(package)).startswith("file:")
        and file.is_relative_to(Path(url2pathname(urlparse(origin).path)).resolve())
    ]


def _origin(package: metadata.Distribution) -> str:
    """Give the folder, file or repository that the package was installed from, or "" for an index."""
    # A package from conda records the folder where it was built.
    if (package.read_text("INSTALLER") or "").strip() == "conda":
        return ""
    return str(json.loads(package.read_text("direct_url.json") or "{}").get("url", ""))


def _no_index_has(package: str, folder: str) -> str:
    return (
        f"{package} was installed from a folder, a file or a repository, so pip could not find it by name. "
        f"Put its wheel in {folder}/wheels/, with: pip wheel --no-deps --wheel-dir {folder}/wheels SOURCE\n"
        "Students get all that is in a wheel in coursework/. If a package index does have it, give its "
        f'version in course.toml instead, as in requires = ["{package}==1.0"].'
    )


def _dependencies_of(packages: Iterable[str]) -> set[str]:
    """Give all that these packages need on every system, directly or not."""
    found: set[str] = set()
    waiting = list(packages)
    while waiting:
        if not (installed := installed_as(waiting.pop())):
            continue
        for line in installed.requires or ():
            # A line with a condition is for some systems only, or for an extra.
            name = canonicalize_name(re.split(r"[^\w.-]", line)[0])
            if ";" not in line and name not in (*found, KIT) and installed_as(name):
                found.add(name)
                waiting.append(name)
    return found


def _pin(library: Requirement, installed: metadata.Distribution, is_direct: bool) -> list[str]:
    """Give the line that asks for the installed version, on the Pythons that can have it.

    What a library needs in turn is pinned only on the staff's own Python, where those versions are known to
    go together.
    """
    try:
        version = Version(installed.version)
    except InvalidVersion:
        return []
    if version.is_devrelease:
        return []
    minors = _pythons_of(installed) if is_direct else [sys.version_info.minor]
    conditions = []
    if min(minors) == max(minors):
        conditions.append(f'python_version == "3.{minors[0]}"')
    else:
        if min(minors) > min(_MINORS):
            conditions.append(f'python_version >= "3.{min(minors)}"')
        if max(minors) < max(_MINORS):
            conditions.append(f'python_version <= "3.{max(minors)}"')
    # The public version leaves out a label such as "+cpu", which no general index has.
    pin = f"{library}=={version.public}"
    return [f"{pin} ; {' and '.join(conditions)}" if conditions else pin]


def _pythons_of(installed: metadata.Distribution) -> list[int]:
    """Give the x of each Python 3.x that this version of a package can be installed on."""
    allowed = SpecifierSet(",".join(installed.metadata.get_all("Requires-Python") or []))
    minors = [minor for minor in _MINORS if f"3.{minor}.99" in allowed]
    # Compiled code is built for each Python anew, unless its tag says that one build serves them all.
    if not re.search(r"^Tag: \w+-(none|abi3)-", installed.read_text("WHEEL") or "", re.MULTILINE):
        classifiers = installed.metadata.get_all("Classifier") or []
        minors = [minor for minor in minors if f"Programming Language :: Python :: 3.{minor}" in classifiers]
    return sorted({*minors, sys.version_info.minor})
