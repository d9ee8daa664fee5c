import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import make
from sklearn.exceptions import NotFittedError

import dask_mlfs as mlfs
from dask_mlfs import plotting

plt.switch_backend("agg")
X, Y = make("counts")
NAMES = [r"$\notmaths{$", "_under", "a" * 300 + "z", "new\nline", *map(str, range(20))]


@pytest.fixture(autouse=True)
def drawn_without_complaint():
    yield
    with warnings.catch_warnings(action="error"):
        for number in plt.get_fignums():
            plt.figure(number).canvas.draw()
    plt.close("all")


@pytest.fixture(scope="module")
def comparison():
    methods = {"_mine": "chi2", NAMES[0]: "ig"}
    return mlfs.compare(X, Y, methods, [8, 2], ["nb", "svm"], cv=3)


def words(texts):
    return [text.get_text() for text in texts]


@pytest.mark.parametrize("method", ["dmmc", "ig", "kruskal"])
def test_top_features_are_the_reports_first_rows(method):
    selector = mlfs.make_selector(method, 24, 0).fit(X, Y)
    shown = plotting.TopFeaturesDisplay.from_estimator(
        selector, X, Y, feature_names=NAMES, label_names=NAMES[:4], n_features=24
    )
    assert_allclose([bar.get_width() for bar in shown.ax_.patches], selector.report()["score"])
    names = dict(zip(selector.report()["index"], words(shown.ax_.get_yticklabels()), strict=True))
    assert [names[0], names[3]] == [NAMES[0], r"new\nline"]
    assert len(names[2]) == 28
    assert names[2].endswith("az")


def test_any_selector_finds_the_labels_that_dmmc_keeps():
    selector = mlfs.DMMCEFS(n_features_to_select=8, random_state=0).fit(X, Y)
    assert selector.report(X=X, Y=Y)["labels"].tolist() == selector.report()["labels"].tolist()
    table = mlfs.FilterSelector(n_features_to_select=5).fit(X, Y).report(X=X, Y=Y)
    strongest = np.abs(np.corrcoef(X.T, Y.T)[:24, 24:]).argmax(axis=1)
    assert [own[0] for own in table["labels"]] == [f"y{strongest[j]}" for j in table["index"]]


def test_labels_are_matched_to_the_fits_by_name():
    frame = pd.DataFrame(Y, columns=list("pqrs"))
    selector = mlfs.FilterSelector(n_features_to_select=5).fit(X, frame)
    expected = selector.report(X=X, Y=frame)["labels"].tolist()
    assert selector.report(X=X, Y=frame[list("rspq")])["labels"].tolist() == expected
    with pytest.raises(ValueError, match="the fit had not: 1: z"):
        selector.report(X=X, Y=frame.rename(columns={"p": "z"}))


def test_scorer_similarity_shows_the_mean_and_each_partitions_clusters():
    selector = mlfs.DMMCEFS(["ig", "ig", "relief"], 2, merge_threshold=0.999).fit(X, Y)
    ax = plotting.ScorerSimilarityDisplay.from_estimator(selector).ax_
    assert_allclose(ax.images[0].get_array(), selector.scorer_similarity_.mean(axis=0))
    assert "".join(words(ax.texts[9:])) == "AAB" * 2


def test_the_silhouette_and_the_cut():
    selector = mlfs.KruskalFIDSelector(0.1, random_state=0).fit(X, Y)
    curve, taken = plotting.SilhouetteDisplay.from_estimator(selector).ax_.lines
    assert_array_equal(curve.get_ydata(), selector.silhouettes_)
    assert taken.get_xdata()[0] == selector.n_clusters_
    heights, fitted, cutoff = plotting.FIDDisplay.from_estimator(selector).ax_.lines
    assert_array_equal(heights.get_ydata()[[0, -1]], [1, 0])
    assert (fitted.get_ydata() >= cutoff.get_ydata()[0]).sum() == selector.n_features_


def test_label_frequencies_as_bars_and_as_a_curve():
    ax = plotting.LabelFrequencyDisplay.from_labels(Y, label_names=NAMES[:4]).ax_
    assert [bar.get_width() for bar in ax.patches] == sorted(Y.sum(axis=0), reverse=True)
    many = np.tri(900, 1000, dtype=int)
    ax = plotting.LabelFrequencyDisplay.from_labels(many).ax_
    assert_array_equal(ax.lines[0].get_ydata(), np.arange(900, 0, -1))
    assert "100 that no row has" in ax.get_xlabel()


def test_quality_has_each_method_the_baselines_and_the_spread(comparison):
    _, ax = plt.subplots()
    shown = plotting.QualityCurveDisplay.from_comparison(comparison, classifier="svm", ax=ax)
    assert shown.ax_ is ax
    legend = ["_mine", NAMES[0], "random", "frequent", "all 24 features"]
    assert words(ax.get_legend().get_texts()) == legend
    folds = comparison.folds.query("method == '_mine' and classifier == 'svm'")
    by_count = folds.groupby("n_selected")["micro_f1"]
    line, _, (bars,) = ax.containers[0]
    assert_allclose(line.get_ydata().astype(float), by_count.mean())
    assert_allclose([np.ptp(each[:, 1]) / 2 for each in bars.get_segments()], by_count.std())


def test_stability_and_methods_by_data_set(comparison):
    line = plotting.StabilityDisplay.from_comparison(comparison).ax_.containers[0][0]
    assert_allclose(line.get_ydata().astype(float), comparison.stability["stability"][[1, 0]])
    sets = dict.fromkeys(NAMES[:3], comparison)
    shown = plotting.MethodsByDatasetDisplay.from_comparisons(sets, n_features=2)
    rows = comparison.summary().query("classifier == 'nb' and n_features != 8")
    assert_allclose([bar.get_height() for bar in shown.ax_.patches], rows["macro_f1"].repeat(3))


def test_the_wrong_thing_to_plot_is_named(comparison):
    with pytest.raises(NotFittedError):
        plotting.FIDDisplay.from_estimator(mlfs.KruskalFIDSelector())
    with pytest.raises(ValueError, match="needs an ensemble selector, not FilterSelector"):
        plotting.ScorerSimilarityDisplay.from_estimator(mlfs.FilterSelector().fit(X, Y))
    with pytest.raises(ValueError, match="no silhouette"):
        plotting.SilhouetteDisplay.from_estimator(mlfs.KruskalFIDSelector().fit(X, Y[:, 0]))
    with pytest.raises(ValueError, match="classifier must be one of 'nb', 'svm'"):
        plotting.QualityCurveDisplay.from_comparison(comparison, classifier="knn")
    with pytest.raises(ValueError, match=r"metric must be one of .*'macro_f1'"):
        plotting.QualityCurveDisplay.from_comparison(comparison, metric="f2")
