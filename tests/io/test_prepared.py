import csv
import json
from dataclasses import replace
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from samples import LAZY, dense, make

import dask_mlfs as mlfs

GOLDEN = Path(__file__).parents[1] / "golden"


def dataset(container="dask ragged", dtype=float):
    X, Y = make("counts")
    ids = da.from_array(np.array([f"é{row}" for row in range(160)], object), chunks=70)
    names = [f"term {column}" for column in range(24)]
    return mlfs.Dataset(
        LAZY[container](X.astype(dtype)), LAZY["dask"](Y), names, list("abcd"), ids=ids
    )


def assert_same(actual, expected):
    for part in ("X", "Y", "ids"):
        assert_array_equal(dense(getattr(actual, part)), dense(getattr(expected, part)))
    assert actual.X.dtype == expected.X.dtype
    assert (actual.feature_names, actual.label_names) == (
        expected.feature_names,
        expected.label_names,
    )


@pytest.fixture
def store(tmp_path):
    mlfs.write(dataset(), tmp_path / "corpus")
    return tmp_path / "corpus"


@pytest.mark.parametrize("dtype", [bool, np.int64, np.float32, float])
@pytest.mark.parametrize("container", ["dask", "dask unknown", "dask csr split"])
def test_round_trip(container, dtype, tmp_path):
    mlfs.write(dataset(container, dtype), tmp_path / "corpus")
    assert_same(mlfs.read(tmp_path / "corpus"), dataset(container, dtype))


def test_round_trip_on_a_cluster(client, store, no_compute):
    with no_compute():
        data = mlfs.read(store)
    assert_same(data, dataset())


def test_a_corpus_of_format_1_opens():
    data = mlfs.read(GOLDEN / "corpus-1")
    assert (data.feature_names, data.label_names) == (["oil", "wheat"], ["energy", "grain"])
    assert dense(data.X).tolist() == [[2, 0], [1, 1], [0, 1]]
    assert dense(data.Y).tolist() == [[1, 0], [1, 1], [0, 1]]
    assert dense(data.ids).tolist() == ["a", "b", "c"]
    vectorizer = mlfs.TextVectorizer.from_state(data.vectorizer, data.feature_names)
    assert vectorizer.transform(["Wheat and OIL"]).toarray().tolist() == [[1, 1]]


def test_only_a_corpus_is_replaced_and_only_when_asked(store):
    with pytest.raises(FileExistsError, match="overwrite=True"):
        mlfs.write(dataset(), store)
    with pytest.raises(FileExistsError, match="other files"):
        mlfs.write(dataset(), store.parent, overwrite=True)
    mlfs.write(replace(mlfs.read(store), label_names=list("wxyz")), store, overwrite=True)
    assert_same(mlfs.read(store), replace(dataset(), label_names=list("wxyz")))


def test_a_failed_write_leaves_nothing(tmp_path):
    data = dataset("dask")
    with pytest.raises(ValueError, match="NaN"):
        mlfs.write(replace(data, X=data.X + np.nan), tmp_path / "corpus")
    assert not list(tmp_path.iterdir())


def test_a_newer_or_damaged_manifest_is_named(store):
    text = (store / "manifest.json").read_text()
    for changed, message in [
        (json.dumps(json.loads(text) | {"version": 3}), "version 3 is newer"),
        (json.dumps(json.loads(text) | {"n_features": 10**15}), "it has 24 rows"),
        (text[:100], "manifest is damaged"),
    ]:
        (store / "manifest.json").write_text(changed)
        with pytest.raises(mlfs.ReadError, match=message):
            mlfs.read(store)


def test_a_missing_or_damaged_shard_is_named(store):
    shard = store / "part-000001.parquet"
    whole = shard.read_bytes()

    @given(st.integers(0, len(whole) - 1))
    def cut(length):
        shard.write_bytes(whole[:length])
        with pytest.raises(mlfs.ReadError, match=r"part-000001\.parquet: the file is damaged"):
            mlfs.read(store).X.compute()

    cut()
    shard.unlink()
    with pytest.raises(mlfs.ReadError, match="missing"):
        mlfs.read(store).X.compute()


def test_formulas_stay_text_in_csv(tmp_path):
    words = ["=1+1", "+x", "-x", "@SUM(A1)", "\t=x", " =x"]
    records = [{"name": word, "labels": [word, "b"], "score": -1.5} for word in words]
    mlfs.io.write_records(records, tmp_path / "terms.csv")
    with (tmp_path / "terms.csv").open(newline="") as file:
        assert list(csv.reader(file))[1:] == [[f"'{word}", f"'{word}|b", "-1.5"] for word in words]
    mlfs.io.write_records(records, tmp_path / "terms.json")
    assert json.loads((tmp_path / "terms.json").read_text()) == records
