from unittest import mock

import ex
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_index_equal, assert_series_equal

SALES = pd.DataFrame(
    {
        "shop": ["a", "b", "a", "d"],
        "kind": ["x", "x", "y", "y"],
        "sold": [3, 1, 4, 9],
        "when": pd.to_datetime(
            ["2024-01-01 09:00", "2024-01-01 17:00", "2024-01-03 08:00", "2024-01-04 12:00"]
        ),
    }
)


def test_in_place():
    assert ex.add_double(SALES) is SALES
    assert list(SALES["double"]) == [6, 2, 8, 18]


def test_groupby():
    before = SALES.copy()
    assert_frame_equal(ex.totals(SALES), pd.DataFrame({"shop": ["a", "b", "d"], "sold": [7, 1, 9]}))
    assert SALES.equals(before)
    assert "double" not in SALES


def test_pivot():
    table = ex.by_kind(SALES)
    assert_index_equal(table.columns, pd.Index(["x", "y"], name="kind"))
    assert (table.loc["b"] == [1, 0]).all()


def test_merge():
    assert ex.with_towns(SALES)["town"].isna().tolist() == [False, False, False, True]


def test_a_patched_table():
    with mock.patch("ex.SHOPS", pd.DataFrame({"shop": ["d"], "town": ["Deal"]})):
        assert ex.with_towns(SALES)["town"].iloc[-1] == "Deal"


def test_resample():
    days = pd.date_range("2024-01-01", periods=4, name="when", unit=SALES["when"].dt.unit)
    assert_series_equal(ex.daily(SALES), pd.Series([4, 0, 4, 9], days, name="sold"))


def test_cut():
    assert ex.bands(SALES).to_dict() == {pd.Interval(0, 3): 2, pd.Interval(3, 9): 2}


def test_describe():
    found = ex.summary(SALES)
    assert isinstance(found, pd.Series)
    assert found["std"] == pytest.approx(3.4034, abs=1e-4)


def test_scalar():
    assert ex.latest(SALES) == pd.Timestamp("2024-01-04 12:00")


def test_a_function_of_the_tests_gets_each_row():
    assert ex.each_row(SALES, lambda row: row["shop"] * row["sold"]).tolist() == ["aaa", "b", "aaaa", "d" * 9]


def test_a_missing_column():
    with pytest.raises(KeyError):
        ex.totals(SALES[["kind"]])
