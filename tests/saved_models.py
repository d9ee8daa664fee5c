"""A tiny corpus, and models that between them use every class that can be saved."""

import dask.array as da
import numpy as np
from sklearn.pipeline import make_pipeline

import dask_mlfs as mlfs

LABELS = ["grain", "oil", "trade"]
TEXTS = [
    *("wheat and corn harvest", "corn crop news news", "wheat crop news"),
    *("crude oil barrel news", "oil price news news news", "crude barrel price"),
    *("tariff talks news", "export tariff deficit", "deficit talks news news"),
    *("wheat export tariff news", "crude oil export talks news", "corn harvest price news"),
]
Y = np.array([*np.repeat(np.eye(3, dtype=int), 3, axis=0), [1, 0, 1], [0, 1, 1], [1, 0, 0]])
NEW_TEXTS = ["corn and wheat news", "a barrel of crude oil", "tariff deficit talks"]


def fit_models():
    options = {"n_features_to_select": 11, "random_state": 0}
    steps = {
        "mlm": [
            mlfs.TextVectorizer(weighting="tfidf", stop_words={"and", "of"}),
            mlfs.KruskalFIDSelector(**options),
            mlfs.RangeScaler(),
            mlfs.WithoutDuplicates(mlfs.MLMLMClassifier(feature_weights="ig", random_state=0)),
        ],
        "adaboost": [
            mlfs.TextVectorizer(ngram_range=(1, 2), min_df=2),
            mlfs.FilterSelector("chi2", **options),
            mlfs.AdaBoostMHClassifier(12, random_state=0),
        ],
        "vote": [
            mlfs.TextVectorizer(),
            mlfs.MeanEnsembleSelector(n_features_to_select=13, random_state=0),
            mlfs.VoteEnsembleSelector(n_features_to_select=12, random_state=0),
            mlfs.DMMCEFS(**options),
            mlfs.ChainClassifier("vote", C=1.0, random_state=np.random.RandomState(0)),
        ],
    }
    data = mlfs.Dataset(da.from_array(np.array(TEXTS, object), -1), da.from_array(Y), [], LABELS)
    models = {name: make_pipeline(*each).fit(TEXTS, Y) for name, each in steps.items()}
    return models | {"linear": mlfs.train(data)}
