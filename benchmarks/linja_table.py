"""Table 2 of Linja et al., ours beside the paper's, as Markdown.

Each set is prepared as in the paper. ML-MLM then runs on all features, on those that our FID keeps
at each cutoff, and on as many of the best by H as the paper kept at each.
"""

import argparse

import dask
import numpy as np

import dask_mlfs as mlfs

# For all features and each cutoff: features, accuracy, Hamming loss, ranking loss, coverage.
PAPER = {
    "medical": ("894 .766 .015 .026 1.415", "707 .765 .015 .027 1.444", "873 .766 .015 .026 1.417"),
    "emotions": ("72 .604 .191 .139 1.733", "59 .601 .189 .137 1.738", "70 .601 .191 .142 1.738"),
    "enron": ("642 .404 .046 .122 203.8", "72 .231 .061 .159 236.4", "373 .356 .049 .126 207.0"),
    "scene": ("294 .768 .082 .063 0.418", "49 .587 .142 .129 0.755", "202 .743 .089 .073 0.463"),
    "yeast": ("103 .573 .194 .165 5.985", "59 .566 .198 .169 6.069", "96 .568 .196 .166 6.021"),
    "corel5k": ("499 .199 .014 .115 99.74", "180 .191 .014 .122 106.0", "429 .195 .014 .116 100.7"),
    "bibtex": (
        "1836 .407 .018 .084 25.64",
        "888 .397 .018 .088 26.47",
        "1673 .406 .019 .083 25.59",
    ),
    "tmc2007": ("500 .994 .001 .000 1.207", "263 .992 .001 .000 1.211", "462 .995 .001 .000 1.207"),
}


def prepared(name):
    train, test = mlfs.read(f"{name}-train"), mlfs.read(f"{name}-test")
    X, Y, X_test, Y_test = dask.compute(*mlfs.drop_duplicates(train.X, train.Y), test.X, test.Y)
    scaler, used = mlfs.RangeScaler().fit(X), np.flatnonzero(Y.sum(axis=0))
    return scaler.transform(X), Y[:, used], scaler.transform(X_test), Y_test[:, used]


def figures(data, kept=slice(None), **options):
    """Features, accuracy, Hamming loss, ranking loss and coverage."""
    X, Y, X_test, Y_test = data
    model = mlfs.MLMLMClassifier(**{"random_state": 0, **options}).fit(X[:, kept], Y)
    scores = model.predict_proba(X_test[:, kept])
    found = mlfs.measure(Y_test, scores > model.threshold_, scores, convention="linja")
    return (
        model.n_features_in_,
        found.jaccard,
        found.hamming_loss,
        found.ranking_loss,
        found.coverage,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(PAPER))
    parser.add_argument("--all-references", action="store_true", help="on all features only")
    options = parser.parse_args()
    print("| set | features kept | how many | accuracy | Hamming loss | ranking loss | coverage |")
    print("|---" * 7 + "|")

    def show(name, what, ours, theirs):
        cells = [f"{ours[0]}", *(f"{value:.3f}" for value in ours[1:])]
        pairs = (f"{own} ({other})" for own, other in zip(cells, theirs.split(), strict=True))
        print(f"| {name} | {what} | {' | '.join(pairs)} |", flush=True)

    for name in options.sets:
        data, (baseline, *cuts) = prepared(name), PAPER[name]
        show(
            name,
            "all",
            figures(data, n_references="all" if options.all_references else "auto"),
            baseline,
        )
        if options.all_references:
            continue
        selector = mlfs.KruskalFIDSelector(random_state=0).fit(*data[:2])
        for cutoff, theirs in zip((0.1, 0.01), cuts, strict=True):
            counts = {
                "FID": selector.n_features_at(cutoff),
                "paper's count": int(theirs.split()[0]),
            }
            for what, count in counts.items():
                kept = np.flatnonzero(selector.ranking_ <= count)
                show("", f"{what} at {cutoff}", figures(data, kept), theirs)


if __name__ == "__main__":
    main()
