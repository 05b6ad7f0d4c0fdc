import pandas as pd

SHOPS = pd.DataFrame({"shop": ["a", "b", "c"], "town": ["Ayr", "Bude", "Ayr"]})


def totals(sales):
    return sales.groupby("shop", as_index=False)["sold"].sum()


def by_kind(sales):
    return sales.pivot_table("sold", "shop", "kind", aggfunc="sum", fill_value=0)


def with_towns(sales):
    return sales.merge(SHOPS, on="shop", how="left")


def daily(sales):
    return sales.set_index("when")["sold"].resample("D").sum()


def bands(sales):
    return pd.cut(sales["sold"], [0, 3, 9]).value_counts(sort=False)


def summary(sales):
    return sales["sold"].describe()


def add_double(sales):
    sales["double"] = sales["sold"] * 2
    return sales


def latest(sales):
    return sales["when"].max()


def each_row(sales, change):
    return sales.apply(change, axis=1)
