"""What the Kruskal-Wallis filter chooses on the Mulan sets."""

from corpora import load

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


if __name__ == "__main__":
    print_choices()
