"""The report on a comparison."""

from dask_mlfs._markup import html_table
from dask_mlfs.evaluation import ALL, Comparison
from dask_mlfs.io import Location, StorageOptions
from dask_mlfs.plotting._comparisons import QualityCurveDisplay, StabilityDisplay
from dask_mlfs.plotting._pages import figure, glossary, heading, paragraph, scrolling, write_page
from dask_mlfs.plotting._quality import METRICS

_SHARED_FEATURES = 30
_COLUMNS = {
    "method": "A selector, or a baseline: all features, random ones, or the most frequent.",
    "features": "How many were selected, on average.",
    **{name: metric.meaning for name, metric in METRICS.items()},
    "stability": "1 if all folds chose the same features, and about 0 for random choices.",
    "select_s, fit_s": "The seconds that a fold took to select, and to fit the classifier.",
}


def write_comparison_report(
    comparison: Comparison,
    location: Location,
    *,
    title: str = "Methods compared",
    overwrite: bool = False,
    storage_options: StorageOptions = None,
) -> None:
    """Write a page on how many features to keep, and each method's quality and stability."""
    summary, n_folds = comparison.summary(), comparison.folds["fold"].nunique()
    parts = [heading("How many features?"), *_recommendations(comparison)]
    for _, rows in summary.groupby("classifier", sort=False):
        parts += [
            figure(QualityCurveDisplay(rows, "micro_f1"), "Micro-F1 follows the common labels."),
            figure(QualityCurveDisplay(rows, "macro_f1"), "Macro-F1 weighs all labels alike."),
        ]
    parts += [
        heading("Every setting"),
        paragraph(
            f"Means and standard deviations over {n_folds} folds. In each, the selection, the "
            "classifier and, for raw text, the vocabulary were fitted on the training rows alone."
        ),
        scrolling(html_table(comparison.headlines())),
        glossary(_COLUMNS),
    ]
    if (summary["method"] != ALL).any():
        caption = "A stable method would choose much the same features from other documents."
        parts += [heading("Do the folds agree?"), figure(StabilityDisplay(rows), caption)]
        parts += [
            heading("The features that most folds chose"),
            paragraph("For text, a term with * is a piece of a word."),
            _favourites(comparison),
        ]
    write_page(title, parts, location, overwrite, storage_options)


def _recommendations(comparison: Comparison) -> list[str]:
    overall, for_rare = comparison.recommend(), comparison.recommend("macro_f1")
    if not overall or not for_rare:
        return [paragraph("No number is recommended: no selector was tried, or nothing scored.")]
    return [
        paragraph(str(overall), "verdict"),
        paragraph(f"If rare labels matter as much as common ones, go by macro-F1. {for_rare}"),
    ]


def _favourites(comparison: Comparison) -> str:
    """For each method, at the last count that was asked for."""
    rows, chosen = [], comparison.features
    for method, own in chosen[chosen["method"] != "random"].groupby("method", sort=False):
        own = own[own["n_features"] == own["n_features"].iloc[-1]]
        tally = own.groupby("name")["rank"].agg(["size", "mean"])
        best = tally.sort_values(["size", "mean"], ascending=[False, True]).index
        rows.append({"method": method, "features, best first": best[:_SHARED_FEATURES].tolist()})
    return html_table(rows)
