"""Reports: one HTML page that needs no other file, no script and no network."""

import warnings
from base64 import b64encode
from html import escape
from importlib.resources import files
from io import BytesIO
from string import Template
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from dask_mlfs._markup import html_facts, html_table, show
from dask_mlfs.evaluation import ALL, Comparison
from dask_mlfs.io import Dataset, Location, whole_or_nothing
from dask_mlfs.plotting._comparisons import QualityCurveDisplay, StabilityDisplay
from dask_mlfs.plotting._display import Display, require_fitted
from dask_mlfs.plotting._features import ScorerSimilarityDisplay, TopFeaturesDisplay
from dask_mlfs.plotting._kruskal import FIDDisplay, SilhouetteDisplay
from dask_mlfs.plotting._labels import LabelFrequencyDisplay

_PLOTTED_FEATURES = 25
_SHARED_FEATURES = 30


def write_selection_report(
    selector: Any,
    data: Dataset,
    location: Location,
    *,
    title: str = "Selected features",
    overwrite: bool = False,
) -> None:
    """Write a page on what a selector chose and why. It names terms and labels, and no document.

    Parameters
    ----------
    selector : a fitted Selector
    data : Dataset
        The numeric data that it was fitted on. Selectors other than `DMMCEFS` read it twice.
    location : str or path
    title : str
    overwrite : bool
    """
    require_fitted(selector, "report", "a dask-mlfs selector")
    rows: dict[str, Any] = {} if hasattr(selector, "candidates_") else {"X": data.X, "Y": data.Y}
    table = selector.report(data.feature_names, data.label_names, **rows)
    facts = {
        "selector": " ".join(repr(selector).split()),
        "selected": f"{len(table):,} of {selector.n_features_in_:,} features",
        "labels": f"{len(data.label_names):,}",
    }
    parts = [html_facts(facts), "<h2>The best features</h2>"]
    caption = "A feature serves the labels that it goes with, or against, most strongly."
    parts.append(_figure(TopFeaturesDisplay(table.head(_PLOTTED_FEATURES)), caption))
    parts += _workings(selector)
    labels = LabelFrequencyDisplay.from_labels(data.Y, label_names=data.label_names, ax=_scrap())
    parts += ["<h2>The labels</h2>", _figure(labels, "The rows that have each label.")]
    parts += ["<h2>Every selected feature</h2>", _scrolling(html_table(table.to_dict("records")))]
    _write(title, parts, location, overwrite)


def write_comparison_report(
    comparison: Comparison,
    location: Location,
    *,
    title: str = "Methods compared",
    overwrite: bool = False,
) -> None:
    """Write a page on the quality, stability and choices of the methods in a `Comparison`."""
    summary, n_folds = comparison.summary(), comparison.folds["fold"].nunique()
    parts = [
        f"<p>Means and standard deviations over {n_folds} folds. In each, the vocabulary, the "
        "selection and the classifier were fitted on the training rows alone.</p>",
        _scrolling(html_table(comparison.headlines())),
        "<h2>Were the features enough?</h2>",
    ]
    for _, rows in summary.groupby("classifier", sort=False):
        parts += [
            _figure(QualityCurveDisplay(rows, "micro_f1"), "Micro-F1 follows the common labels."),
            _figure(QualityCurveDisplay(rows, "macro_f1"), "Macro-F1 weighs all labels alike."),
        ]
    if (summary["method"] != ALL).any():
        caption = "A stable method would choose much the same features from other documents."
        parts += ["<h2>Do the folds agree?</h2>", _figure(StabilityDisplay(rows), caption)]
        parts += ["<h2>The features that most folds chose</h2>", _favourites(comparison)]
    _write(title, parts, location, overwrite)


def _workings(selector: Any) -> list[str]:
    parts = []
    if hasattr(selector, "scorer_similarity_"):
        scorers = ScorerSimilarityDisplay.from_estimator(selector, ax=_scrap())
        caption = "How alike the scorers' lists are. Those with one letter were merged into one."
        parts += ["<h2>The scorers</h2>", _figure(scorers, caption)]
    if hasattr(selector, "fid_curve_"):
        cut = FIDDisplay.from_estimator(selector, ax=_scrap())
        parts += ["<h2>The cut</h2>", _figure(cut, "The sorted scores, and the features kept.")]
    if len(getattr(selector, "silhouettes_", ())):
        clusters = SilhouetteDisplay.from_estimator(selector, ax=_scrap())
        parts.append(_figure(clusters, "How well the label sets fall into clusters."))
    return parts


def _favourites(comparison: Comparison) -> str:
    """For each method, at the last count that was asked for."""
    rows, chosen = [], comparison.features
    for method, own in chosen[chosen["method"] != "random"].groupby("method", sort=False):
        own = own[own["n_features"] == own["n_features"].iloc[-1]]
        tally = own.groupby("name")["rank"].agg(["size", "mean"])
        best = tally.sort_values(["size", "mean"], ascending=[False, True]).index
        rows.append({"method": method, "features, best first": best[:_SHARED_FEATURES].tolist()})
    return html_table(rows)


def _scrap() -> Any:
    """An Axes that pyplot does not know of, so no window opens and nothing is left to close."""
    return Figure().subplots()


def _figure(display: Display, caption: str) -> str:
    figure, image = Figure(figsize=display._inches(), layout="constrained"), BytesIO()
    # Words stay words, so the reader's browser draws them, with fonts that may be missing here.
    with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        display.plot(figure.subplots())
        figure.savefig(image, format="svg", metadata={"Date": None}, bbox_inches="tight")
    source = f"data:image/svg+xml;base64,{b64encode(image.getvalue()).decode()}"
    caption = escape(caption)
    return (
        f'<figure><img src="{source}" alt="{caption}"><figcaption>{caption}</figcaption></figure>'
    )


def _scrolling(table: str) -> str:
    return f'<div class="scrolling">{table}</div>'


def _write(title: str, parts: list[str], location: Location, overwrite: bool) -> None:
    template = Template(files(__package__).joinpath("page.html").read_text("utf-8"))
    page = template.substitute(title=escape(show(title)), body="\n".join(parts))
    with whole_or_nothing(location, overwrite=overwrite) as (fs, draft):
        fs.pipe_file(draft, page.encode())
