"""Thresholds for the most recall at a given precision."""

import json

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_score, recall_score

import dask_mlfs as mlfs
from dask_mlfs._core.classification.decisions import Ranked
from dask_mlfs._core.classification.thresholds import threshold_for_precision
from dask_mlfs.cli import main


def noisy(n_rows, seed):
    rng = np.random.default_rng(seed)
    Y = (rng.random((n_rows, 4)) < [0.4, 0.3, 0.2, 0.1]).astype(int)
    return rng.normal(1.8 * Y), Y


X, Y = noisy(20_000, 0)
X_NEW, Y_NEW = noisy(20_000, 1)


def assert_keeps_its_word(model):
    predicted = model.predict(X_NEW)
    found = [score(Y_NEW, predicted, average="micro") for score in (precision_score, recall_score)]
    assert found[0] == pytest.approx(model.precision, abs=0.015)
    assert found[1] == pytest.approx(model.expected_recall_, abs=0.03)


@pytest.mark.parametrize("precision", [0.6, 0.8, 0.95])
def test_new_rows_get_the_precision_and_the_expected_recall(precision):
    assert_keeps_its_word(mlfs.LinearClassifier(precision=precision).fit(X, Y))


def test_on_a_cluster(client):
    lazy = da.from_array(X, (6000, -1))
    assert_keeps_its_word(mlfs.LinearClassifier(precision=0.9).fit(lazy, Y))


def test_the_precision_can_be_set_later_on_other_rows():
    model = mlfs.LinearClassifier().fit(X[:1000], Y[:1000]).set_params(precision=0.9)
    assert_keeps_its_word(model.tune_thresholds(X[1000:], Y[1000:]))


def test_tied_scores_pass_together_and_weights_count():
    scores = np.array([[0.9], [0.8], [0.8], [0.1]])
    hits = np.array([[True], [True], [False], [False]])
    ranked = Ranked(np.zeros((4, 1), int), scores, hits, np.ones(4), np.array([2.0]))
    assert threshold_for_precision(ranked, 0.85) == (np.nextafter(0.9, 0), 0.5)
    assert threshold_for_precision(ranked, 0.8) == (np.nextafter(0.8, 0), 1)
    heavy = ranked._replace(weights=np.array([100.0, 1, 1, 1]), positives=np.array([101.0]))
    assert threshold_for_precision(heavy, 0.85) == (np.nextafter(0.1, 0), 1)


def test_the_last_rows_decide_where_precision_falls_with_time():
    scores = np.tile([[0.9], [0.6]], (1500, 1))
    hits = (scores > 0.7) | (np.arange(3000) < 2000)[:, None]
    ranked = Ranked(np.zeros((3000, 1), int), scores, hits, np.ones(3000), np.array([2500.0]))
    assert threshold_for_precision(ranked, 0.8) == (np.nextafter(0.9, 0), 0.6)
    rising = ranked._replace(scores=scores[::-1], hits=hits[::-1])
    assert threshold_for_precision(rising, 0.8) == (np.nextafter(0.6, 0), 1)


def test_a_precision_out_of_reach_gives_a_warning_and_no_tags():
    with pytest.warns(UserWarning, match="^0 tags.*no tag will"):
        model = mlfs.LinearClassifier(precision=0.95).fit(X[:1000], Y_NEW[:1000])
    assert model.expected_recall_ == 0
    assert not model.predict(X).any()


def test_a_precision_that_rests_on_few_tags_gives_a_warning():
    with pytest.warns(UserWarning, match="several points"):
        mlfs.LinearClassifier(precision=0.9).fit(X[:1000], Y[:1000])


@pytest.mark.parametrize(
    ("precision", "y", "message"),
    [(95, Y[:500], "precision must"), (0.9, Y[:500, 0], "1-D"), (0.9, Y[:50], "too few")],
)
def test_refusals(precision, y, message):
    with pytest.raises(ValueError, match=message):
        mlfs.LinearClassifier(precision=precision).fit(X[: len(y)], y)


def test_the_command_tells_the_recall_and_saves_the_threshold(tmp_path, capsys):
    frame = pd.DataFrame(X).add_prefix("x").join(pd.DataFrame(Y).add_prefix("y"))
    frame.to_parquet(tmp_path / "rows.parquet")
    path = str(tmp_path / "model")
    train = ["train", str(tmp_path / "rows.parquet"), "--labels", "y*", "--precision", "0.9"]
    assert main([*train, "--method", "chi2", "--json", "-o", path]) == 0
    printed, model = capsys.readouterr(), mlfs.load_model(path)[-1]
    assert_keeps_its_word(model)
    assert json.loads(printed.out)["expected_recall"] == model.expected_recall_
    assert f"recall of {model.expected_recall_:.1%}" in printed.err
    for other in (["--classifier", "nb"], ["--thresholds", "plain"]):
        assert main([*train, *other, "-o", path, "--overwrite"])
        assert "--precision" in capsys.readouterr().err
