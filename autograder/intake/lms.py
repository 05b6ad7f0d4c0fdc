"""Whose work each file is, from the names in an LMS's "download all" zip."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from autograder.errors import UserError
from autograder.files import text_of
from autograder.intake.records import Student, Submission
from autograder.intake.trees import Node, Unreadable, read_whole
from autograder.source.file import Note

GRADESCOPE_METADATA = "submission_metadata.yml"
MAX_METADATA_BYTES = 200_000_000
MAX_RECEIPT_BYTES = 1_000_000

_CANVAS_FILE = r"(?:(?P<upload>\d{%d,})_(?P<file>.+)|(?P<typed>(?:text|link)\.html))"
_CANVAS_NAMED = r"(?P<name>.*?)_(?P<late>(?i:late)_)?(?P<id>\d{%d,})_" + _CANVAS_FILE
_CANVAS = [
    re.compile(r"(?P<name>)(?P<late>(?i:late)_)?(?P<id>anon_(?=\d*[A-Za-z])[A-Za-z\d]+)_" + _CANVAS_FILE % 1),
    # Long numbers are tried first, because a group's name or a file's name can hold a short one.
    re.compile(_CANVAS_NAMED % (3, 3)),
    re.compile(_CANVAS_NAMED % (1, 1)),
]
_MOODLE = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d*))?_assignsubmission_[a-z\d]+_?(?P<file>.*)")
_BLACKBOARD = re.compile(r"(?P<who>.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))")
# Sites differ in what stands between the fields, and some put the student's number before the name.
_BRIGHTSPACE = re.compile(
    r"(\d+)-(\d+)(?: - |_)(?:(?P<alias>[^\s_]*\d[^\s_]*)(?: - |_))?(?P<name>.+?)(?: ?- |_)"
    r"(?P<time>(?:[^-_]*[ ./]\d{4}|\d{4}-\d\d-\d\d)\b.*?)(?:(?: ?- |(?:(?<=[AP]M)|(?<=\d{3}))_)(?P<file>.+))?"
)
_CLOCK = re.compile(r"(\d{4}),? (\d{1,2}?)[:_]?(\d\d)\s?([AP]M)?$", re.IGNORECASE)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


@dataclass(frozen=True, slots=True)
class Upload:
    """One file or folder at the top of the download."""

    # The path is as the download names it.
    path: str
    # This holds all that the LMS says about the upload, without files.
    about: Submission
    # The node has the name that the student gave it. It is None for a receipt.
    node: Node | None
    # The uploads of one attempt share this value.
    attempt: str = ""


def recognise(nodes: list[Node]) -> tuple[str, list[Upload]] | None:
    """Give the LMS whose names most of these files have, and what those names say."""
    if metadata := next((node for node in nodes if node.name == GRADESCOPE_METADATA), None):
        return "gradescope", _gradescope(nodes, metadata)
    # No file system allows a longer name, and the patterns would be slow on one.
    nodes = [node for node in nodes if len(node.name) <= 500 and "/" not in node.name]
    found = {layout: read(nodes) for layout, read in _READERS.items()}
    # A name or two can match by chance, and must not decide for the whole class.
    rivals = sum(bool(node.children) or node.name.lower().endswith((".py", ".zip")) for node in nodes)
    enough = max(rivals, *map(len, found.values())) / 2
    return next(((layout, uploads) for layout, uploads in found.items() if len(uploads) > enough), None)


def _renamed(node: Node, name: str | None) -> Node:
    return replace(node, name=name) if name else node


def _canvas(nodes: list[Node]) -> list[Upload]:
    matches = [
        (node, found)
        for node in nodes
        if (found := next(filter(None, (pattern.fullmatch(node.name) for pattern in _CANVAS)), None))
    ]
    digits = Counter(len(found["upload"]) for _, found in matches if found["upload"])
    uploads = []
    for node, found in matches:
        # In "team_101_48213_9917402_a.py" the file's number is the one as long as everyone else's.
        if (
            found["upload"]
            and len(found["upload"]) < (usual := max(digits, key=lambda length: (digits[length], length))) - 1
        ):
            found = re.fullmatch(_CANVAS_NAMED % (1, usual), node.name) or found
        about = Submission(
            student=Student(id=found["id"], name=found["name"]), marked_late=bool(found["late"])
        )
        uploads.append(
            Upload(node.name, about, _renamed(node, found["file"] or found["typed"]), about.student.name)
        )
    # In "ann_2031_03_work.py" and "bo_2031_03_work.py" the number is nobody's id.
    people = {(upload.about.student.id, upload.about.student.name) for upload in uploads}
    return uploads if 2 * len(dict(people)) > len(people) else []


def _moodle(nodes: list[Node]) -> list[Upload]:
    uploads = []
    for node in nodes:
        if (found := _MOODLE.fullmatch(node.name)) and (student := found["id"] or found["name"]):
            about = Submission(student=Student(id=student, name=found["name"]))
            uploads.append(Upload(node.name, about, _renamed(node, found["file"]), about.student.name))
    return uploads


def _blackboard(nodes: list[Node]) -> list[Upload]:
    matches = [(node, found) for node in nodes if (found := _BLACKBOARD.fullmatch(node.name))]
    people: dict[str, tuple[str, str]] = {}
    originals: dict[str, str] = {}
    title = ""
    for node, found in matches:
        receipt = "" if found["file"] else _receipt(node)
        person = re.match(r"[^:\n]*:(.*)\(([^()\n]+)\)\s*$", receipt.partition("\n")[0][:500])
        if person and found["who"].endswith(f"_{person[2]}"):
            people[found["who"]] = (person[2], person[1].strip())
            title = found["who"].removesuffix(person[2])
        # The student's own comment comes first in a receipt, and must not rename anyone else's file.
        for original, stored in re.findall(r"^\tOriginal filename: (.+)\n\tFilename: (.+)", receipt, re.M):
            if stored.startswith(node.name.removesuffix(".txt")):
                originals[stored.strip()] = re.split(r"[/\\]", original.strip())[-1]
    uploads = []
    for node, found in matches:
        who, time = found["who"], None
        username = who.removeprefix(title) if title and who.startswith(title) else who.rpartition("_")[2]
        student, name = people.get(who, (username or who, ""))
        with suppress(ValueError):
            time = datetime.strptime(found["time"], "%Y-%m-%d-%H-%M-%S")
        file = _renamed(node, originals.get(node.name) or found["file"]) if found["file"] else None
        uploads.append(
            Upload(
                node.name,
                Submission(student=Student(id=student, name=name), submitted=time),
                file,
                found["time"],
            )
        )
    return uploads


def _receipt(node: Node) -> str:
    try:
        return text_of(read_whole(node, MAX_RECEIPT_BYTES))
    except Unreadable:
        return ""


def _brightspace(nodes: list[Node]) -> list[Upload]:
    matches = [(node, found) for node in nodes if (found := _BRIGHTSPACE.fullmatch(node.name))]
    # One number is the assignment's and the other the student's, normally the first.
    number = max((1, 2), key=lambda group: len({found[group] for _, found in matches}))
    if len({found[1] for _, found in matches}) >= len({found["name"] for _, found in matches}):
        number = 1
    uploads = []
    for node, found in matches:
        student = Student(id=found[number], name=found["name"], aliases=tuple(filter(None, [found["alias"]])))
        about = Submission(student=student, submitted=_brightspace_time(found["time"]))
        uploads.append(Upload(node.name, about, _renamed(node, found["file"]), found["time"]))
    return uploads


def _brightspace_time(text: str) -> datetime | None:
    """Read a time such as "Mar 4, 2031 917 PM". `strptime` would misread "111 PM" as 11:01."""
    text = text.removesuffix(".zip")
    clock, day = _CLOCK.search(text), re.search(r"\b\d{1,2}\b", text)
    month = next((number for number, name in enumerate(_MONTHS, 1) if name in text.lower()), None)
    if not (clock and day and month):
        return None
    hour = int(clock[2])
    if clock[4]:
        hour %= 12
        if clock[4].upper() == "PM":
            hour += 12
    try:
        return datetime(int(clock[1]), month, int(day[0]), hour, int(clock[3]))
    except ValueError:
        return None


def _gradescope(nodes: list[Node], metadata: Node) -> list[Upload]:
    records = _gradescope_records(metadata)
    found = {node.name: node for node in nodes}
    uploads = []
    for key in sorted(
        {*records, *(node.name for node in nodes if re.fullmatch(r"submission_\d+", node.name))}
    ):
        node = found.get(key) or Node(key, refused="it is missing from the export")
        record, time = records.get(key, {}), None
        with suppress(ValueError):
            time = datetime.fromisoformat(re.sub(r" (?=Z|[-+])", "", _field(record, "created_at")))
        listed = record.get(":submitters")
        people = [person for person in listed if isinstance(person, dict)] if isinstance(listed, list) else []
        members = {_field(person, "sid") or _field(person, "email") or key: person for person in people}
        for student, person in (members or {key: {}}).items():
            aliases = tuple({_field(person, "email")} - {"", student})
            about = Submission(
                student=Student(id=student, name=_field(person, "name"), aliases=aliases),
                submitted=time,
                group=tuple(members) if len(members) > 1 else (),
                notes=() if members else (Note(text="Gradescope names no student for this.", review=True),),
            )
            uploads.append(Upload(key, about, node, key))
    return uploads


def _gradescope_records(metadata: Node) -> dict[str, dict[str, Any]]:
    import yaml

    try:
        # Some exports have document markers between two entries.
        text = re.sub(r"(?m)^(?:\.\.\.|---) *$", "", text_of(read_whole(metadata, MAX_METADATA_BYTES)))
        # This loader makes nothing but text, lists and dicts, so an id keeps its leading zeros.
        records = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)) or {}
        return {key: record for key, record in records.items() if key and isinstance(record, dict)}
    except (Unreadable, yaml.YAMLError, AttributeError, RecursionError):
        raise UserError(
            f"{GRADESCOPE_METADATA} cannot be read, so there is no telling whose work is whose. "
            "Export the submissions from Gradescope again."
        ) from None


def _field(record: dict[str, Any], key: str) -> str:
    value = record.get(f":{key}")
    return value.strip() if isinstance(value, str) and value not in ("~", "null") else ""


# Canvas comes last, since its names are so plain that the others' can have that form too.
_READERS: dict[str, Callable[[list[Node]], list[Upload]]] = {
    "moodle": _moodle,
    "blackboard": _blackboard,
    "brightspace": _brightspace,
    "canvas": _canvas,
}
