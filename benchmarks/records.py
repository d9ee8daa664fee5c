"""A quarter of the features against the best published all-features F1, on Bibtex and Enron.

The pipeline is chosen by cross-validation on the training rows. Only the winner is tested.
"""

from itertools import product

import dask.array as da
from corpora import load
from sklearn.pipeline import make_pipeline

import dask_mlfs as mlfs

# Micro- and macro-F1, each the best of 26 methods in github.com/KostovskaAna/MLC-AS.
RECORDS = {"enron": (0.605, 0.229), "bibtex": (0.457, 0.340)}
TUNED = {"thresholds": "tuned", "random_state": 0}
QUICK = [mlfs.LinearClassifier(), mlfs.ChainClassifier(**TUNED), mlfs.AdaBoostMHClassifier(**TUNED)]
MORE = [
    mlfs.ChainClassifier(C=0.02, **TUNED),
    mlfs.MLMLMClassifier(**TUNED),
    mlfs.MLMLMClassifier(feature_weights="ig", **TUNED),
]
GRIDS = {
    "enron": (("dmmc", "ig", "dmmc-pairwise"), (4, 8), QUICK + MORE),
    "bibtex": (("dmmc",), (4,), QUICK),  # It is ten times the work.
}


def _trained(pipeline, X, Y):
    """As `train` fits it, which is also what `evaluate` measured."""
    names = [list(map(str, range(each.shape[1]))) for each in (X, Y)]
    data = mlfs.Dataset(da.from_array(X, -1), da.from_array(Y, -1), *names)
    return mlfs.train(data, *pipeline.named_steps.values())


def main():
    for name, record in RECORDS.items():
        X, Y, X_test, Y_test = load(name)

        def merit(model, X=X, Y=Y):
            return mlfs.evaluate(model, X, Y, cv=3).folds[["micro_f1", "macro_f1"]].mean().sum()

        pipelines = (
            make_pipeline(mlfs.make_selector(method, X.shape[1] // divisor, 0), classifier)
            for method, divisor, classifier in product(*GRIDS[name])
        )
        best = max(pipelines, key=merit)
        found = mlfs.measure(Y_test, _trained(best, X, Y).predict(X_test))
        print(f"{name}: {best[0]}, {best[1]}")
        print(
            f"  micro-F1 {found.micro_f1:.3f}, macro-F1 {found.macro_f1:.3f}; records {record}",
            flush=True,
        )


if __name__ == "__main__":
    main()
