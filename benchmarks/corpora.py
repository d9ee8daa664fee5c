"""The seven text corpora of the quality benchmarks, from the folder in DASK_MLFS_DATA."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer

import dask_mlfs as mlfs

NAMES = ("enron", "medical", "bibtex", "Reuters-K500", "rcv1sub1", "yahoo_arts", "ModApte")


class Split(NamedTuple):
    X: csr_array
    Y: np.ndarray
    X_test: csr_array
    Y_test: np.ndarray


def data_folder() -> Path:
    if "DASK_MLFS_DATA" not in os.environ:
        raise SystemExit("Set DASK_MLFS_DATA to the folder of real data sets.")
    return Path(os.environ["DASK_MLFS_DATA"])


def load(name: str) -> Split:
    """A set's own split or, if it has none, every third row to test on."""
    if name == "ModApte":
        return _modapte()
    if (folder := data_folder() / "mulan" / name).exists():
        train, test = (_arrays(next(folder.glob(f"*-{part}*.arff"))) for part in ("train", "test"))
        return Split(*train, *test)
    X, Y = _arrays(next(data_folder().glob(f"meka/{name}.arff*")))
    test = np.arange(len(Y)) % 3 == 2
    return Split(X[~test], Y[~test], X[test], Y[test])


def load_binary(name: str) -> Split:
    X, Y, X_test, Y_test = load(name)
    return Split((X != 0).astype(float), Y, (X_test != 0).astype(float), Y_test)


def _arrays(path: Path) -> tuple[csr_array, np.ndarray]:
    data = mlfs.read(path)
    return csr_array(data.X.compute()), data.Y.compute().toarray()


def _modapte() -> Split:
    table = pd.read_csv(data_folder() / "text/modapte.csv.gz", keep_default_na=False)
    train = (table["split"] == "train").to_numpy()
    X = csr_array(CountVectorizer(min_df=2).fit(table["text"][train]).transform(table["text"]))
    Y = table["labels"].str.get_dummies("|").to_numpy(np.int8)
    return Split(X[train], Y[train], X[~train], Y[~train])
