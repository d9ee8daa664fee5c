"""How good are the selected features? Prints the table in docs/results.md.

Features are 0/1 and selected on the training rows. The judge is a LinearSVC(C=0.5) per label.
A figure is the mean of test micro-F1 and macro-F1, in points, over 25, 50, 100 and 200 features.
"""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from corpora import NAMES, Split, load_binary
from rivals import RIVALS
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

import dask_mlfs as mlfs

COUNTS = (25, 50, 100, 200)
OURS = {
    "ME-mean": mlfs.MeanEnsembleSelector,
    "ME-PV": mlfs.VoteEnsembleSelector,
    "DMMC-EFS, pairwise": partial(mlfs.DMMCEFS, redundancy="pairwise"),
    "DMMC-EFS": mlfs.DMMCEFS,
}


def judge(split: Split, features: np.ndarray) -> float:
    X, X_test = split.X[:, np.sort(features)], split.X_test[:, np.sort(features)]
    predicted = np.zeros_like(split.Y_test)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for label in np.flatnonzero(split.Y.any(axis=0)):
            model = LinearSVC(C=0.5, random_state=0).fit(X, split.Y[:, label])
            predicted[:, label] = model.predict(X_test)
    f1 = partial(f1_score, split.Y_test, predicted, zero_division=0)
    return 50 * (f1(average="micro") + f1(average="macro"))


def judge_selector(split: Split, selector, seed: int = 0) -> float:
    fitted = (selector(n_features_to_select=k, random_state=seed).fit(*split[:2]) for k in COUNTS)
    return np.mean([judge(split, each.get_support(indices=True)) for each in fitted])


def judge_rivals(split: Split) -> dict[str, float]:
    orders = {name: rival(*split[:2], max(COUNTS)) for name, rival in RIVALS.items()}
    return {
        name: np.mean([judge(split, order[:k]) for k in COUNTS]) for name, order in orders.items()
    }


def main() -> None:
    columns = {}
    for name in NAMES:
        split = load_binary(name)
        rivals = judge_rivals(split)
        ours = {method: judge_selector(split, selector) for method, selector in OURS.items()}
        lead = ours["DMMC-EFS"] - max(rivals.values())
        columns[name] = {**rivals, **ours, "lead over the best rival": lead}
    table = pd.DataFrame(columns)
    print(table.assign(mean=table.mean(axis=1)).round(1).to_string())


if __name__ == "__main__":
    main()
