import json
import unicodedata
from pathlib import PureWindowsPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.errors import UserError
from autograder.gradebook.stored import Damaged, Manifest, encode, load, name_files


def test_ordinary_ids_are_their_own_file_names():
    ids = ["00417", "Mira Okafor", "m.okafor@example.edu", "李伟", "Zoë", "O'Neil", "अनिल"]
    assert name_files({}, ids) == {each: each for each in ids}


def test_unsafe_ids_are_escaped():
    stems = name_files({}, ["../x", "a:b", "CON", "nul.txt", "end.", "a%3Ab"])
    assert sorted(stems.values()) == ["%2E.%2Fx", "%43ON", "%6Eul.txt", "a%253Ab", "a%3Ab", "end%2E"]


def test_a_newcomer_never_takes_an_earlier_students_name():
    stems = name_files({"ann": "ann"}, ["ANN", "ann"])
    assert stems["ann"] == "ann"
    assert stems["ANN"].startswith("ANN~")


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.sets(st.text("aAé\u0301e/\\:. ~%\0\n李", max_size=4) | st.text("李a", min_size=90, max_size=300)))
def test_any_ids_get_distinct_short_names(ids):
    stems = name_files({}, ids).values()
    assert len({unicodedata.normalize("NFD", stem.casefold()) for stem in stems}) == len(ids)
    for stem in stems:
        assert PureWindowsPath(stem).name == stem and stem.isprintable() and 0 < len(stem.encode()) <= 100


def test_half_a_surrogate_pair_is_stored_as_valid_json():
    assert json.loads(encode({"got": "a\ud800"})) == {"got": "a?"}


@pytest.mark.parametrize(
    ("data", "kind", "cause"),
    [(b'{"format": 3}', UserError, "Upgrade"), (b'{"form', Damaged, "damaged"), (b"", Damaged, "damaged")],
)
def test_newer_and_damaged_files_are_told_apart(tmp_path, data, kind, cause):
    (tmp_path / "file.json").write_bytes(data)
    with pytest.raises(UserError, match=cause) as raised:
        load(tmp_path / "file.json", Manifest)
    assert raised.type is kind
