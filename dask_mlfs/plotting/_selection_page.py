"""The report on a selection."""

from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import chi2

from dask_mlfs._blocks import chunks
from dask_mlfs._blocks.inputs import open_labels
from dask_mlfs._blocks.run import compute
from dask_mlfs._markup import html_facts, html_table, show
from dask_mlfs.evaluation._comparison import show_share
from dask_mlfs.io import Dataset, Location, StorageOptions
from dask_mlfs.plotting._display import AGAINST, FOR, require_fitted
from dask_mlfs.plotting._features import ScorerSimilarityDisplay, TopFeaturesDisplay
from dask_mlfs.plotting._kruskal import FIDDisplay, SilhouetteDisplay
from dask_mlfs.plotting._labels import LabelFrequencyDisplay
from dask_mlfs.plotting._pages import (
    Cell,
    Column,
    figure,
    glossary,
    heading,
    paragraph,
    scrap_axes,
    scrolling,
    searchable,
    write_page,
)
from dask_mlfs.plotting._quality import FEWEST_ROWS, METRICS, held_out_quality
from dask_mlfs.tagging import keywords, reduce

_PLOTTED_FEATURES = 25
_TERMS_FOR_A_LABEL = 10
_FALSE_ALARMS = 0.05
"""The chance that some selected feature seems to serve a label that none has to do with."""


class _Nouns(NamedTuple):
    feature: str
    row: str


def write_selection_report(
    selector: Any,
    data: Dataset,
    location: Location,
    *,
    title: str = "Selected features",
    quality: bool = True,
    overwrite: bool = False,
    storage_options: StorageOptions = None,
) -> None:
    """Write a page on how good a selection is, and which labels it serves. It names no document.

    Parameters
    ----------
    selector : a fitted Selector
    data : Dataset
        The numeric data that it was fitted on.
    location : str or path
    title : str
    quality : bool
        Whether to measure the selection on held-out rows, beside all the features. That selects
        again and fits two classifiers, which is most of the time that a report takes.
    overwrite : bool
    storage_options : dict, optional
        For fsspec's driver of a URL, such as credentials.
    """
    require_fitted(selector, "report", "a dask-mlfs selector")
    rows: dict[str, Any] = {} if hasattr(selector, "candidates_") else {"X": data.X, "Y": data.Y}
    table = selector.report(data.feature_names, data.label_names, **rows)
    nouns = _Nouns("term", "document") if data.vectorizer else _Nouns("feature", "row")
    counts, n_rows = data.count_labels(), _count_rows(data)
    serving = _serving(selector, data, n_rows)
    size = (
        f"{len(table):,} of {selector.n_features_in_:,} {nouns.feature}s were selected from "
        f"{n_rows:,} {nouns.row}s. They serve {serving['label'].nunique():,} of the "
        f"{len(counts):,} labels."
    )
    parts = [paragraph(size)]
    if quality:
        parts += [heading("How good is the selection?"), *_quality(selector, data, n_rows, nouns)]
    parts += _served_labels(serving, counts, nouns, _presence(data))
    parts += _unserved_labels(serving, counts, nouns)
    parts += _features(table, nouns)
    frequencies = LabelFrequencyDisplay(np.array(list(counts.values())), list(counts))
    caption = f"The {nouns.row}s that have each label."
    parts += [heading("How common the labels are"), figure(frequencies, caption)]
    parts += [heading("How the selector chose"), *_workings(selector)]
    write_page(title, parts, location, overwrite, storage_options, searches=True)


def _count_rows(data: Dataset) -> int:
    lengths = chunks.map_chunks(chunks.n_rows, open_labels(data.Y).chunks)
    return int(sum(compute(lengths.parts, "counting rows")))


def _quality(selector: Any, data: Dataset, n_rows: int, nouns: _Nouns) -> list[str]:
    feature, row = nouns
    if n_rows < FEWEST_ROWS:
        return [paragraph(f"{n_rows} {row}s are too few to hold some out, so it was not measured.")]
    try:
        measured = held_out_quality(selector, data)
    except (ValueError, MemoryError) as error:  # The rest of the page is still worth having.
        return [paragraph(f"It could not be measured with a fifth held out. {show(error)}")]

    chosen = f"{selector.n_features_:,} {feature}s"
    everything = f"all {selector.n_features_in_:,} {feature}s"
    kept = {
        name: show_share(selected / whole) if whole else ""
        for name, selected, whole in measured.itertuples()
    }
    rows = [
        {
            "metric": METRICS[name].title,
            chosen: f"{selected:.3f}",
            everything: f"{whole:.3f}",
            "kept": kept[name],
        }
        for name, selected, whole in measured.itertuples()
    ]
    verdict = f"{chosen} reach {kept['micro_f1']} of the micro-F1 of {everything}."
    if not kept["micro_f1"]:
        verdict = f"No label was found with {everything}, so there is nothing to compare with."
    method = (
        f"The selection was made again on four fifths of the {row}s, a linear classifier was "
        f"fitted on those, and it was measured on the other fifth, about {round(n_rows / 5):,}. "
        "That is one split. To cross-validate, or to try other numbers, use dask-mlfs compare."
    )
    if data.vectorizer and data.vectorizer["parameters"]["weighting"] == "count":
        method += " The classifier weighed the terms by tf-idf, as a tagger does."
    return [
        paragraph(verdict, "verdict"),
        scrolling(html_table(rows)),
        glossary({METRICS[name].title: METRICS[name].meaning for name in measured.index}),
        paragraph(method),
    ]


def _serving(selector: Any, data: Dataset, n_rows: int) -> pd.DataFrame:
    """Each label's keywords among the selected features, as far as chance cannot explain them."""
    if data.vectorizer:
        # The vectorizer tells terms from other columns, and `reduce` drops one that has idf.
        data = replace(data, vectorizer=data.vectorizer | {"idf": None})
    found = keywords(reduce(data, selector), _TERMS_FOR_A_LABEL)
    # A G-test, corrected for the number of features. It is too lenient for a single shared row.
    is_clear = 2 * n_rows * found["score"] > chi2.isf(_FALSE_ALARMS / selector.n_features_, 1)
    return found[is_clear & ((found["documents"] > 1) | (found["sign"] < 0))]


def _presence(data: Dataset) -> str:
    """What it means for a row to have a feature, where that is not plain."""
    if not data.vectorizer:
        return " A feature that is seldom 0 counts as present where it is above its mean."
    if "others" in data.vectorizer:
        return " A number beside the text counts as present where it is above its mean."
    return ""


def _served_labels(
    serving: pd.DataFrame, counts: dict[str, int], nouns: _Nouns, presence: str
) -> list[str]:
    feature, row = nouns
    parts = [heading(f"Each label's {feature}s")]
    if serving.empty:
        return [*parts, paragraph(f"No selected {feature} is clearly tied to any label.")]
    chips = defaultdict[str, list[tuple[str, str]]](list)
    for each in serving.to_dict("records"):
        name = (FOR if each["sign"] > 0 else AGAINST) + show(each["term"])
        lift = f"{each['lift']:,.0f}" if each["lift"] >= 10 else f"{each['lift']:.2g}"
        note = f"{each['documents']:,} \N{MULTIPLICATION SIGN}{lift}"
        chips[each["label"]].append((name, note))
    rows: list[list[Cell]] = [
        [show(label), f"{count:,}", chips[label]]
        for label, count in counts.items()
        if label in chips
    ]
    meaning = (
        f"Up to {_TERMS_FOR_A_LABEL} of those selected, the most telling first. {FOR} speaks for "
        f"the label, and {AGAINST} against it. In small print are the {row}s that have both, and "
        "the lift: how many times as often as by chance the two meet."
    )
    columns = [*_label_columns(row), Column(f"{feature}s", meaning + presence)]
    return [*parts, searchable(columns, rows, f"Search for a label or a {feature}")]


def _unserved_labels(serving: pd.DataFrame, counts: dict[str, int], nouns: _Nouns) -> list[str]:
    feature, row = nouns
    served = set(serving["label"])
    unserved = {label: count for label, count in counts.items() if label not in served}
    parts = [heading(f"Labels that no {feature} serves")]
    if unserved:
        share = show_share(sum(unserved.values()) / sum(counts.values()))
        n_single = sum(count < 2 for count in unserved.values())
        text = (
            f"For {len(unserved):,} of {len(counts):,} labels, no selected {feature} speaks for or "
            f"against them more clearly than chance would. They make up {share} of the labels "
            f"that {row}s were given."
        )
        if n_single:
            text += f" Of them, {n_single:,} are on one {row} or none, which is too few to tell."
        text += f" More {feature}s may help the common ones."
        rows = [[show(label), f"{count:,}"] for label, count in unserved.items()]
        parts += [paragraph(text), searchable(_label_columns(row), rows, "Search for a label")]
    else:
        parts.append(paragraph(f"None: every label has a {feature} that is clearly tied to it."))
    return parts


def _label_columns(row: str) -> list[Column]:
    return [Column("label"), Column(f"{row}s", "How many have the label.", is_number=True)]


def _features(table: pd.DataFrame, nouns: _Nouns) -> list[str]:
    feature = nouns.feature
    strongest = (
        f"Up to three that the {feature} is most correlated with, even if that may be chance. It "
        f"speaks for those with {FOR}, and against those with {AGAINST}."
    )
    columns = [
        Column("rank", "Its place in the selection. 1 is best.", is_number=True),
        Column(feature),
        Column("score", "The selector's own measure, which compares only within this table.", True),
    ]
    shown = ["rank", "name", "score"]
    if "weight" in table:
        columns.append(Column("weight", "How highly the scorers ranked it, taken together.", True))
        shown.append("weight")
    columns.append(Column("labels", strongest))
    rows: list[list[Cell]] = []
    for each in table.to_dict("records"):
        chips = [(FOR + show(label), "") for label in each["labels"]]
        chips += [(AGAINST + show(label), "") for label in each["against"]]
        rows.append([*(show(each[name]) for name in shown), chips])
    caption = f"The best {feature}s, and the labels that they speak for or against."
    return [
        heading(f"Every selected {feature}"),
        figure(TopFeaturesDisplay(table.head(_PLOTTED_FEATURES)), caption),
        searchable(columns, rows, f"Search for a {feature} or a label"),
    ]


def _workings(selector: Any) -> list[str]:
    parts = [html_facts({"selector": " ".join(repr(selector).split())})]
    if hasattr(selector, "scorer_similarity_"):
        scorers = ScorerSimilarityDisplay.from_estimator(selector, ax=scrap_axes())
        caption = "How alike the scorers' lists are. Those with one letter were merged into one."
        parts.append(figure(scorers, caption))
    if hasattr(selector, "fid_curve_"):
        cut = FIDDisplay.from_estimator(selector, ax=scrap_axes())
        parts.append(figure(cut, "The sorted scores, and the features kept."))
    if len(getattr(selector, "silhouettes_", ())):
        clusters = SilhouetteDisplay.from_estimator(selector, ax=scrap_axes())
        parts.append(figure(clusters, "How well the label sets fall into clusters."))
    return parts
