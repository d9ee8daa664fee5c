"""`tag` and `explain` find a model's columns in a frame."""

import dask.dataframe as dd
import pandas as pd
import polars as pl
import pytest

import dask_mlfs as mlfs

NEWS = pd.DataFrame(
    {
        "body": ["oil fell", "wheat rose", "oil fell", "wheat rose"],
        "version": [0, 0, 2, 2],
        "barrels": [2, 0, 2, 0],
        "tags": ["fuel", "food", "fuel|new", "food|new"],
    }
)
NEW = pd.DataFrame(
    {
        "title": ["wheat rose again today", "oil fell again today"],
        "version": [2, 0],
        "barrels": [2, 0],
        "body": ["oil fell", "wheat rose"],
    }
)
KINDS = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "lazy polars": lambda frame: pl.from_pandas(frame).lazy(),
    "dask": lambda frame: dd.from_pandas(frame, 2),
}
COLUMNS = {
    "text": {"text": "body"},
    "mixed": {"text": "body", "features": "version"},
    "numbers": {"features": ["barrels", "version"]},
}


@pytest.fixture(scope="module")
def models():
    rows = pd.concat([NEWS] * 10)
    read = {name: mlfs.read(rows, labels="tags", **columns) for name, columns in COLUMNS.items()}
    return {name: mlfs.train(data, mlfs.LinearClassifier()) for name, data in read.items()}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("columns", COLUMNS)
def test_a_frame_is_read_like_the_model(columns, kind, models):
    model, frame = models[columns], KINDS[kind](NEW)
    data = mlfs.read(frame, like=model)
    tags = mlfs.tag(frame, model, scores=True).read_all()
    assert tags == mlfs.tag(data, model, scores=True).read_all()
    first, second = map(set, tags["labels"].to_pylist())
    if columns == "text":  # The words say nothing of what is new.
        assert (first - {"new"}, second - {"new"}) == ({"fuel"}, {"food"})
    else:
        assert (first, second) == ({"fuel", "new"}, {"food"})
    pd.testing.assert_frame_equal(mlfs.explain(frame, model), mlfs.explain(data, model))


def test_a_frame_without_a_column_of_the_model_is_refused(models):
    with pytest.raises(mlfs.io.ReadError, match="version"):
        mlfs.tag(NEW.drop(columns="version"), models["mixed"])
