"""Rerun Tables II to IV of Taha et al. (2020), and print our macro-F1 beside theirs as Markdown."""

import argparse

from corpora import data_folder

import dask_mlfs as mlfs

METHODS = {
    "IG": "ig",
    "Relief": "relief",
    "NPMI": "npmi",
    "MI": "mi",
    "F-score": "fscore",
    "ME-mean": "mean",
    "ME-PV": "vote",
    "DMMC-EFS, pairwise": "dmmc-pairwise",
    "DMMC-EFS, conditional": "dmmc",
}
CLASSIFIERS = {"AdaBoost.MH": "adaboost", "Chain": "vote"}
FILES = {
    "Reuters-K500": "meka/Reuters-K500.arff",
    "Bibtex": "mulan/bibtex/*.arff",
    "Enron": "mulan/enron/*.arff",
}
# The paper's F-measures in percent, in the order of METHODS. It has no conditional rule.
PUBLISHED = {
    "Reuters-K500": {
        "AdaBoost.MH": (74.13, 81.1, 86.01, 85.23, 77.17, 86.62, 86.58, 89.96),
        "Chain": (71.67, 79.54, 81.6, 80.9, 76.36, 82.62, 82.99, 87.41),
    },
    "Bibtex": {
        "AdaBoost.MH": (75.25, 86.03, 84.41, 84.32, 73.84, 84.42, 83.7, 91.31),
        "Chain": (70.85, 83.28, 80.2, 80.82, 70.13, 80.52, 80.39, 88.81),
    },
    "Enron": {
        "AdaBoost.MH": (78.83, 85.19, 86.41, 86.7, 77.7, 87.27, 86.11, 91.79),
        "Chain": (74.82, 82.67, 83.34, 84.2, 73.88, 83.37, 84.57, 89.54),
    },
}


def print_table(name: str, k: int, n_folds: int) -> None:
    data = mlfs.read(str(data_folder() / FILES[name]))
    found = mlfs.compare(data.X, data.Y, METHODS, k, CLASSIFIERS, cv=n_folds, thresholds="plain")
    summary = found.summary().set_index(["method", "classifier"])
    print(f"### {name}\n\nMacro-F1 in percent, with {k} of {data.X.shape[1]:,} features", end="")
    print(f": the mean ± the standard deviation of {n_folds} folds.\n")
    print("| method |", *(f"{each} | paper |" for each in CLASSIFIERS))
    print("|---|" + "--:|--:|" * len(CLASSIFIERS))
    for method in summary.index.unique("method"):
        cells = []
        for classifier in CLASSIFIERS:
            mean, spread = 100 * summary.loc[(method, classifier), ["macro_f1", "macro_f1_std"]]
            published = dict(zip(METHODS, PUBLISHED[name][classifier], strict=False))
            paper = f"{published[method]:.2f}" if method in published else ""
            cells += [f"{mean:.2f} ± {spread:.2f}", paper]
        print(f"| {method} | {' | '.join(cells)} |")
    print(flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=FILES, default=list(FILES))
    parser.add_argument("-k", type=int, default=100, help="the paper gives none; default 100")
    parser.add_argument("--folds", type=int, default=5)
    options = parser.parse_args()
    for name in options.sets:
        print_table(name, options.k, options.folds)
