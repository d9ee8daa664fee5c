"""The classifiers on Bibtex, fit and predict, beside their peers."""

import sys
import warnings
from pathlib import Path

import numpy as np
from corpora import load
from sklearn.metrics import f1_score
from sklearn.multioutput import ClassifierChain
from sklearn.svm import LinearSVC
from timing import race
from xgboost import XGBClassifier

import dask_mlfs as mlfs

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from direct_mlm import DirectMLM


def main():
    warnings.simplefilter("ignore")
    X, Y, X_test, Y_test = load("bibtex")
    answers = {}

    def run(name, model, method="predict", data=(X, X_test)):
        return lambda: answers.update({name: getattr(model.fit(data[0], Y), method)(data[1])})

    stumps = XGBClassifier(n_estimators=100, max_depth=1, multi_strategy="multi_output_tree")
    race(
        "AdaBoost.MH, 100 rounds",
        run("boost", mlfs.AdaBoostMHClassifier()),
        "XGBoost, depth 1",
        run("xgboost", stumps),
        3,
    )
    for cost in (1.0, 0.1):
        ours, theirs = mlfs.ChainClassifier(C=cost), ClassifierChain(LinearSVC(C=cost))
        race(
            f"SVM chain, C = {cost}",
            run(f"svm {cost}", ours),
            "scikit-learn",
            run(f"peer {cost}", theirs),
            3,
        )
    run("svm, default", mlfs.ChainClassifier())()
    for name, predicted in answers.items():
        scores = [f1_score(Y_test, predicted, average=each) for each in ("micro", "macro")]
        print(f"{name}: micro-F1 {scores[0]:.3f}, macro-F1 {scores[1]:.3f}")

    direct = run("direct", DirectMLM(), "predict_proba", (X.toarray(), X_test.toarray()))
    run("mlm", mlfs.MLMLMClassifier(100))()  # Loads the kernels.
    race(
        "ML-MLM",
        run("mlm", mlfs.MLMLMClassifier(), "predict_proba"),
        "the direct formulas",
        direct,
        1,
    )
    print(f"scores differ by at most: {np.abs(answers['mlm'] - answers['direct']).max():.1e}")


if __name__ == "__main__":
    main()
