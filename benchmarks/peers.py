"""What a good engineer would write with the usual tools. Each is given its best form of input."""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from rivals import mutual_information
from scipy.sparse import csr_array, issparse
from scipy.special import entr


def information_gain(X, Y):
    return mutual_information(X, Y).sum(axis=1)


def binned_information_gain(X, Y, n_levels=8):
    """Dense features, cut at the quantiles of a sample, with the counting done by BLAS."""
    cuts = np.quantile(X[:4096], np.arange(1, n_levels) / n_levels, axis=0).astype(X.dtype)
    every = np.column_stack([Y, np.ones(len(Y))]).astype(np.float32).T
    above = [every @ (cut <= X).astype(np.float32) for cut in cuts]
    totals = np.broadcast_to(every.sum(axis=1)[:, None], above[0].shape)
    cells = -np.diff([totals, *above, 0 * totals], axis=0) / len(X)
    joint, levels, share = cells[:, :-1], cells[:, -1:], Y.mean(axis=0)[:, None]
    together = (entr(joint) + entr(np.maximum(levels - joint, 0))).sum(axis=0)
    return (entr(levels).sum(axis=0) + entr(share) + entr(1 - share) - together).sum(axis=0)


def chi_squared(X, Y):
    observed, expected = _sums(X, Y)
    return ((observed - expected) ** 2 / np.maximum(expected, 1e-300)).sum(axis=0)


def anova_f(X, Y):
    observed, expected = _sums(X, Y)
    n, positives = X.shape[0], Y.sum(axis=0)[:, None]
    spread = (X * X).sum(axis=0, dtype=float) - X.sum(axis=0, dtype=float) ** 2 / n
    between = (observed - expected) ** 2 / (positives * (1 - positives / n))
    return ((n - 2) * between / np.maximum(spread - between, 1e-300)).mean(axis=0)


def count_words(documents):
    words = pl.col("text").str.to_lowercase().str.extract_all(r"[\p{L}\p{N}_]{2,}")
    table = pl.LazyFrame({"text": documents}).with_row_index().select("index", word=words)
    table = table.explode("word").drop_nulls().collect()
    terms = table["word"].unique().sort()
    columns = table["word"].cast(pl.Enum(terms)).to_physical().to_numpy()
    places = table["index"].to_numpy(), columns
    return csr_array((np.ones(len(columns), np.int32), places), (len(documents), len(terms)))


def read_tagged(path):
    """The documents and a sparse label matrix, from CSV, JSON Lines or Parquet."""
    read = {".csv": pl.read_csv, ".jsonl": pl.read_ndjson, ".parquet": pl.read_parquet}
    table = read[path.suffix](path)
    tags = table.select(pl.col("labels").str.split("|")).with_row_index().explode("labels")
    places = tags["index"].to_numpy(), tags["labels"].rank("dense").to_numpy() - 1
    return table["text"], csr_array((np.ones(len(tags), np.int8), places))


def select_from_file(path, k=500):
    texts, Y = read_tagged(path)
    X = (count_words(texts) > 0).astype(float)
    return np.argsort(-information_gain(X, Y))[:k]


def train_on_file(path):
    from sklearn.feature_selection import SelectKBest, chi2
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.svm import LinearSVC

    texts, Y = read_tagged(path)
    Y = Y.toarray()
    X = SelectKBest(chi2, k=500).fit_transform(count_words(texts), Y)
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    return OneVsRestClassifier(LinearSVC(C=0.05), n_jobs=-1).fit(X, Y)


def _sums(X, Y):
    observed = (X.T @ Y).T
    share = Y.sum(axis=0)[:, None] / X.shape[0]
    return observed.toarray() if issparse(observed) else observed, share * X.sum(axis=0)


if __name__ == "__main__":  # From a cold start, beside our commands.
    globals()[sys.argv[1]](Path(sys.argv[2]))
