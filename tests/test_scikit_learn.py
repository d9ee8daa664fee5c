import pickle

import dask
import numpy as np
import pytest
from samples import LAZY, make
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
]


@estimator_checks.parametrize_with_checks(SELECTORS)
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
