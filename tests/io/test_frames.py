"""`read` on frames."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import dask_mlfs as mlfs

COLUMNS = {
    "key": [7, 8, 9, 10],
    "collect": ["Oil fell", "Wheat and oil", None, "Rain"],
    "tags": [["fuel"], ["fuel", "food, dry"], [], ["farmer's day"]],
}
ROLES = {"text": "collect", "labels": "tags", "id": "key"}


def with_lists(frame, n_partitions=3):
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_pandas(frame, n_partitions)


def with_cells(kind):
    return lambda columns: pd.DataFrame(columns | {"tags": list(map(kind, columns["tags"]))})


FRAMES = {
    "pandas": lambda columns: pd.DataFrame(columns, index=[3, 3, 1, 0]),
    "sets": with_cells(set),
    "tuples": with_cells(tuple),
    "arrays": with_cells(np.array),
    "categories": lambda columns: pd.DataFrame(columns).astype({"collect": "category"}),
    "arrow": pa.table,
    "polars": pl.DataFrame,
    "lazy polars": pl.LazyFrame,
    "polars categories": lambda columns: pl.DataFrame(columns).cast(
        {"tags": pl.List(pl.Categorical)}
    ),
    "dask": lambda columns: with_lists(pd.DataFrame(columns)),
    "dask, lists as text": lambda columns: dd.from_pandas(pd.DataFrame(columns), 3),
    "dask, arrays as text": lambda columns: dd.from_pandas(with_cells(np.array)(columns), 3),
}


def assert_is_the_table(data):
    assert data.X.compute().tolist() == ["Oil fell", "Wheat and oil", "", "Rain"]
    assert data.ids.compute().tolist() == ["7", "8", "9", "10"]
    assert data.label_names == ["farmer's day", "food, dry", "fuel"]
    assert data.Y.compute().toarray().tolist() == [[0, 0, 1], [0, 1, 1], [0, 0, 0], [1, 0, 0]]


@pytest.mark.parametrize("make", FRAMES.values(), ids=FRAMES)
def test_every_kind_of_frame_gives_the_same_data(make):
    assert_is_the_table(mlfs.read(make(COLUMNS), **ROLES))
    assert_is_the_table(mlfs.read(make(COLUMNS), **ROLES, block_size=1))


@pytest.mark.parametrize("name", ["polars", "dask"])
def test_on_a_cluster(name, client):
    assert_is_the_table(mlfs.read(FRAMES[name](COLUMNS), **ROLES, block_size=1))


def test_a_dask_frame_is_not_kept_and_may_have_empty_partitions():
    reads = []

    def load(row):
        reads.append(row)
        return pd.DataFrame(COLUMNS).iloc[row : row + 1]

    with dask.config.set({"dataframe.convert-string": False}):
        frame = dd.from_map(load, [9, 0, 1, 9, 2, 3], meta=pd.DataFrame(COLUMNS).iloc[:0])
    data = mlfs.read(frame, **ROLES)
    before = reads.count(3)
    dask.compute(data.X, data.Y)
    assert (before, reads.count(3)) == (2, 3)
    assert_is_the_table(data)


def test_numbers_of_any_type():
    frame = pd.DataFrame(
        {
            0: pd.arrays.SparseArray([0, 2.5], fill_value=0),
            1: pd.array([None, 3], "Int64"),
            2: pd.Series(["4", 5], dtype=object),
            "late": [True, False],
        }
    )
    data = mlfs.read(frame, labels="late")
    assert data.feature_names == ["0", "1", "2"]
    assert data.X.compute().tolist() == [[0, 0, 4], [2.5, 3, 5]]


def test_mixed_and_missing_cells():
    texts = pd.Series(["Oil", 1984, pd.NA, pd.Timestamp("2020-01-02")], dtype=object)
    frame = pd.DataFrame({"text": texts, "tags": [["a"], np.nan, None, ["b"]]})
    data = mlfs.read(frame, text="text", labels="tags")
    assert data.X.compute().tolist() == ["Oil", "1984", "", "2020-01-02 00:00:00"]
    assert data.count_labels() == {"a": 1, "b": 1}


def test_a_fault_names_its_place():
    frame = pd.DataFrame({"x": [1, 2, 3, np.inf], "y": [0, 1, 0, 1]})
    with pytest.raises(mlfs.io.ReadError, match=r"the frame.*row 4.*infinite"):
        mlfs.read(frame, labels="y", block_size=1)
    with pytest.raises(mlfs.io.ReadError, match=r"partition 1 of the frame.*row 2"):
        mlfs.read(dd.from_pandas(frame, 2), labels="y")
    with pytest.raises(mlfs.io.ReadError, match="no row"):
        mlfs.read(frame[:0], labels="y")
