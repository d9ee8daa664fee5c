import pickle

import dask
import joblib
import numpy as np
import pytest
from samples import LAZY, make
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import dask_mlfs as mlfs

SELECTORS = [
    mlfs.FilterSelector(),
    mlfs.MeanEnsembleSelector(),
    mlfs.VoteEnsembleSelector(),
    mlfs.DMMCEFS(),
    mlfs.DMMCEFS(redundancy="pairwise"),
    mlfs.KruskalFIDSelector(),
]
CLASSIFIERS = [
    mlfs.LinearClassifier(),
    mlfs.MLMLMClassifier(),
    mlfs.MLMLMClassifier(thresholds="tuned"),
    mlfs.AdaBoostMHClassifier(20),
    *(mlfs.ChainClassifier(base) for base in ("svm", "vote", RidgeClassifier())),
]


@estimator_checks.parametrize_with_checks([*SELECTORS, *CLASSIFIERS])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform_pandas,
    ],
)
def test_feature_names(check):
    check("DMMCEFS", mlfs.DMMCEFS(random_state=0))


@pytest.mark.parametrize("selector", SELECTORS, ids=repr)
def test_grid_search(selector):
    model = make_pipeline(selector, RidgeClassifier())
    name = f"{model.steps[0][0]}__n_features_to_select"
    search = GridSearchCV(model, {name: [1, 0.5]}, cv=2, scoring="f1_micro", error_score="raise")
    assert search.fit(*make("counts", n=600)).best_params_ == {name: 0.5}


def test_a_pipeline_of_selectors_stays_lazy_and_stores_no_graph(client):
    X, Y = map(LAZY["dask ragged"], make())
    model = make_pipeline(mlfs.FilterSelector(n_features_to_select=12), mlfs.DMMCEFS()).fit(X, Y)
    assert dask.is_dask_collection(pickle.loads(pickle.dumps(model)).transform(X))
    fitted = [value for name, value in vars(model[-1]).items() if name.endswith("_")]
    assert all(isinstance(value, np.ndarray | int) for value in fitted)


@pytest.mark.parametrize(
    "parameters",
    [
        {"n_features_to_select": 0},
        {"n_features_to_select": 1.5},
        {"n_features_to_select": "all"},
        {"scorers": "ig"},
        {"n_partitions": 0},
        {"redundancy": "none"},
        {"merge_threshold": 2},
        {"list_length": 0},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named_before_any_read(parameters, no_compute):
    X, Y = map(LAZY["dask"], make())
    with no_compute(), pytest.raises(ValueError, match=next(iter(parameters))):
        mlfs.DMMCEFS(**parameters).fit(X, Y)


def test_a_grid_search_in_the_clusters_own_tasks(client):
    model = make_pipeline(mlfs.DMMCEFS(random_state=0), RidgeClassifier())
    search = GridSearchCV(model, {"dmmcefs__n_features_to_select": [1, 12]}, cv=3, n_jobs=-1)
    with joblib.parallel_config(backend="dask"):
        assert search.fit(*make("counts", n=600)).best_index_ == 1


def test_pandas_output_leaves_dask_input_lazy():
    X, Y = make()
    selector = mlfs.FilterSelector().set_output(transform="pandas")
    assert dask.is_dask_collection(selector.fit_transform(LAZY["dask frame"](X), Y))


def test_a_failed_fit_leaves_no_earlier_one():
    X, Y = make()
    selector = mlfs.FilterSelector().fit(X, Y)
    with pytest.raises(ValueError, match="inconsistent"):
        selector.fit(X[:, :3], Y[1:])
    with pytest.raises(NotFittedError):
        selector.transform(X[:, :3])
