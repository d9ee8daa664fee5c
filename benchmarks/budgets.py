"""`DMMCEFS` against round-robin MI and pruning by SVM weights, at fixed numbers of terms.

Prints a table of docs/results.md. Each cell is the P@1 of the three, in that order.
"""

import argparse
import tempfile
import time
from pathlib import Path

import dask
import numpy as np
import polars as pl
from tagged_text import NAMES, write_corpus

import dask_mlfs as mlfs

BUDGETS = (200, 1000, 5000, 20_000)
WORDS = "makupalat, words"
CORPORA = (WORDS, *NAMES, "tib")


def fit(X, Y, columns: np.ndarray) -> mlfs.LinearClassifier:
    return mlfs.LinearClassifier(thresholds="plain", scale="rows").fit(X[:, columns], Y)


def pruned(X, Y, budgets: list[int]):
    """Fit, keep the third with the largest squared weights times their labels' rows, and repeat."""
    columns = np.arange(X.shape[1])
    model = fit(X, Y, columns)
    for k in reversed(budgets):
        while len(columns) > k:
            sizes = model.weights_.power(2) @ model.label_counts_
            columns = np.sort(columns[np.argsort(-sizes)[: max(len(columns) // 3, k)]])
            model = fit(X, Y, columns)
        yield k, columns, model


def row(name: str, folder: Path) -> str:
    train, test = write_corpus(name.partition(",")[0], folder)
    data, table = mlfs.read(train), pl.read_parquet(test)
    vectorizer = mlfs.make_vectorizer(data.X, mlfs.FilterSelector() if name == WORDS else None)
    X, Y = dask.compute(vectorizer.fit_transform(data.X), data.Y)
    X_test, names = vectorizer.transform(table["text"].to_list()), np.array(data.label_names)

    def precision(columns: np.ndarray, model=None) -> str:
        best = names[(model or fit(X, Y, columns)).predict_top(X_test[:, columns], 1)[:, 0]]
        return f"{100 * np.mean([*map(list.__contains__, table['labels'].to_list(), best)]):.1f}"

    budgets = [k for k in BUDGETS if k < X.shape[1]]
    turns = mlfs.FilterSelector("ig", "round_robin", n_features_to_select=budgets[-1]).fit(X, Y)
    cells = dict.fromkeys(BUDGETS, "")
    for k, columns, model in pruned(X, Y, budgets):
        start = time.perf_counter()
        ours = mlfs.DMMCEFS(n_features_to_select=k, random_state=0).fit(X, Y)
        seconds = f" ({time.perf_counter() - start:.1f} s)" * (name == WORDS and k == 5000)
        chosen = (np.flatnonzero(each.ranking_ <= k) for each in (ours, turns))
        cells[k] = " / ".join([*map(precision, chosen), precision(columns, model)]) + seconds
    return f"| {name} | {' | '.join(cells.values())} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=CORPORA, default=CORPORA)
    with tempfile.TemporaryDirectory() as folder:
        for corpus in parser.parse_args().only:
            print(row(corpus, Path(folder)), flush=True)
