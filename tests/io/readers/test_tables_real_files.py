"""Published tables give their published shapes."""

import os
from pathlib import Path

import pytest

import dask_mlfs as mlfs


def published(name):
    path = Path(os.environ.get("DASK_MLFS_DATA", "absent"), name)
    if not path.exists():
        pytest.skip(f"DASK_MLFS_DATA has no {name}")
    return path


@pytest.mark.parametrize(
    ("name", "options", "shape", "n_labels", "cardinality"),
    [
        ("text/modapte.csv.gz", {"text": "text", "labels": "labels"}, (10788,), 90, 1.235),
        ("text/modapte.jsonl.gz", {}, (10788,), 90, 1.235),
        ("text/goemotions-dev.tsv", {"text": 0, "labels": 1}, (5426,), 28, 1.176),
        ("formats/semeval2025_eng_train.csv", {}, (2764,), 5, 1.567),
        ("formats/yeast.csv.gz", {}, (2417, 103), 14, 4.237),
        ("formats/yeast.csv.gz", {"labels": "Class*"}, (2417, 103), 14, 4.237),
        ("formats/movielens_movies.csv", {}, (9742,), 20, 2.267),
    ],
)
def test_shapes(name, options, shape, n_labels, cardinality):
    data = mlfs.read(published(name), **options)
    assert (data.X.compute().shape, len(data.label_names)) == (shape, n_labels)
    assert data.Y.compute().sum() / shape[0] == pytest.approx(cardinality, abs=5e-4)


def test_csv_and_json_lines_agree():
    csv = mlfs.read(published("text/modapte.csv.gz"), id="id", block_size="300 kB")
    jsonl = mlfs.read(published("text/modapte.jsonl.gz"), id="id")
    assert csv.X.compute().tolist() == jsonl.X.compute().tolist()
    assert csv.ids.compute().tolist() == jsonl.ids.compute().tolist()
    assert (csv.Y.compute() != jsonl.Y.compute()).nnz == 0
