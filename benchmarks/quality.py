"""How good are the selected features? Prints the tables in docs/results.md.

Features are 0/1 and selected on the training rows. The judge is a LinearSVC(C=0.5) per label.
A figure is the mean of test micro-F1 and macro-F1, in points, over 25, 50, 100 and 200 features.
"""

import argparse
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import pandas as pd
from corpora import NAMES, Split, load_binary
from rivals import RIVALS
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

import dask_mlfs as mlfs
from dask_mlfs.evaluation._comparison import nogueira

COUNTS = (25, 50, 100, 200)
OURS = {
    "ME-mean": mlfs.MeanEnsembleSelector,
    "ME-PV": mlfs.VoteEnsembleSelector,
    "DMMC-EFS": mlfs.DMMCEFS,
}
_BY_WEIGHT = partial(mlfs.DMMCEFS, redundancy="pairwise", redundancy_threshold=1.0)
STEPS = {
    "mean of the lists, on all rows": partial(
        mlfs.MeanEnsembleSelector, n_partitions=1, list_length=1000
    ),
    "+ partitions": partial(mlfs.MeanEnsembleSelector, list_length=1000),
    "+ layer 2": partial(_BY_WEIGHT, merge_threshold=1.0),
    "+ layer 1": _BY_WEIGHT,
    "+ the pairwise rule": partial(mlfs.DMMCEFS, redundancy="pairwise"),
    "or the conditional rule: the default": mlfs.DMMCEFS,
    "the default, on one partition": partial(mlfs.DMMCEFS, n_partitions=1),
    "the default, without layer 1": partial(mlfs.DMMCEFS, merge_threshold=1.0),
}


def judge(split: Split, features: np.ndarray, classifier=None) -> float:
    X, X_test = split.X[:, np.sort(features)], split.X_test[:, np.sort(features)]
    predicted = (
        classifier.fit(X, split.Y).predict(X_test) if classifier else _svms(X, split.Y, X_test)
    )
    f1 = partial(f1_score, split.Y_test, predicted, zero_division=0)
    return 50 * (f1(average="micro") + f1(average="macro"))


def select(selector, X, Y, k) -> np.ndarray:
    return selector(n_features_to_select=k, random_state=0).fit(X, Y).get_support(indices=True)


def judge_selector(split: Split, selector) -> float:
    return np.mean([judge(split, select(selector, *split[:2], k)) for k in COUNTS])


def rivals(split: Split) -> dict:
    orders = {name: rival(*split[:2], max(COUNTS)) for name, rival in RIVALS.items()}
    theirs = {
        name: np.mean([judge(split, own[:k]) for k in COUNTS]) for name, own in orders.items()
    }
    ours = {name: judge_selector(split, selector) for name, selector in OURS.items()}
    return theirs | ours | {"lead over the best rival": ours["DMMC-EFS"] - max(theirs.values())}


def ablation(split: Split) -> dict:
    """Stability is that of 100 features, over the training parts of three folds."""
    folds = [train for train, _ in mlfs.MultilabelStratifiedKFold(3).split(None, split.Y)]
    found = {}
    for name, selector in STEPS.items():
        chosen = np.concatenate(
            [select(selector, split.X[own], split.Y[own], 100) for own in folds]
        )
        found["F1", name] = judge_selector(split, selector)
        found["stability x 100", name] = 100 * nogueira(np.bincount(chosen), 3, split.X.shape[1])
    return dict(sorted(found.items(), key=lambda item: item[0][0]))


def judges(split: Split) -> dict:
    """At 100 features, beside the strongest rival."""
    chosen = {"round-robin MI": RIVALS["round-robin MI"](*split[:2], 100)}
    chosen["DMMC-EFS"] = select(mlfs.DMMCEFS, *split[:2], 100)
    models = {
        "ML-MLM": mlfs.MLMLMClassifier(500, random_state=0),
        "AdaBoost.MH": mlfs.AdaBoostMHClassifier(),
    }
    return {
        (name, method): judge(split, features, model)
        for name, model in models.items()
        for method, features in chosen.items()
    }


def _svms(X, Y, X_test):
    predicted = np.zeros((X_test.shape[0], Y.shape[1]), Y.dtype)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for label in np.flatnonzero(Y.any(axis=0)):
            predicted[:, label] = (
                LinearSVC(C=0.5, random_state=0).fit(X, Y[:, label]).predict(X_test)
            )
    return predicted


def main() -> None:
    tables = {table.__name__: table for table in (rivals, ablation, judges)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", choices=tables)
    names, splits = parser.parse_args().tables, list(map(load_binary, NAMES))
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for name in names:
            table = pd.DataFrame(pool.map(tables[name], splits), index=NAMES).T
            print(
                table.assign(mean=table.mean(axis=1)).round(2).to_string(), end="\n\n", flush=True
            )


if __name__ == "__main__":
    main()
