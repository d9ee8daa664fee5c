"""The Kruskal-Wallis filter: what it chooses on the Mulan sets, and its speed beside SciPy."""

import dask
import numpy as np
from corpora import load
from scipy.spatial.distance import cdist
from scipy.stats import kruskal
from timing import best_times, race

import dask_mlfs as mlfs

SETS = ("medical", "emotions", "enron", "scene", "yeast", "corel5k", "bibtex", "tmc2007")


def fit(X, Y):
    return mlfs.KruskalFIDSelector(random_state=0).fit(X, Y)


def print_choices():
    print("| set | varying features | clusters | b | kept at 0.1 | kept at 0.01 |")
    for name in SETS:
        selector = fit(*load(name)[:2])
        facts = len(selector.fid_curve_), selector.n_clusters_, f"{selector.fid_b_:.2f}"
        counts = map(selector.n_features_at, (0.1, 0.01))
        print("|", " | ".join(map(str, (name, *facts, *counts))), "|")


def race_bibtex():
    X, Y, *_ = load("bibtex")
    groups = cdist(Y, fit(X, Y).cluster_centers_, "cityblock").argmin(axis=1)
    # Prepared outside the timing, in the peer's favour.
    samples = [X[groups == each].toarray().astype(float) for each in np.unique(groups)]
    race(
        "H of given groups, Bibtex",
        lambda: mlfs.score_features(X, groups, "kruskal"),
        "`scipy.stats.kruskal`",
        lambda: kruskal(*samples),
    )
    [seconds] = best_times(lambda: fit(X, Y))
    print(f"KruskalFIDSelector, Bibtex: {seconds:.2f} s")


def time_counts():
    data = mlfs.datasets.make_matrix(500_000, 100_000, 100)
    X, Y = dask.compute(data.X, data.Y)
    [seconds] = best_times(lambda: fit(X, Y), rounds=3)
    print(f"KruskalFIDSelector, {X.nnz:,} non-zero counts: {seconds:.1f} s")


if __name__ == "__main__":
    print_choices()
    race_bibtex()
    time_counts()
