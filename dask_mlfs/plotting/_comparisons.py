"""The results of `compare`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from dask_mlfs._blocks.estimator import check_option
from dask_mlfs._markup import shorten
from dask_mlfs.evaluation import ALL, BASELINES, Comparison
from dask_mlfs.plotting._display import MUTED, Display, add_legend, as_text, name_columns

_MARKERS = "osD^vP"
_BASELINE_LINES = {"random": ":", "frequent": "--"}
_MOST_TICKS = 8


@dataclass(eq=False, repr=False)
class QualityCurveDisplay(Display):
    """A metric against the number of features, for each method. Baselines are grey.

    Bars and the band are one standard deviation over the folds.

    Parameters
    ----------
    summary : DataFrame
        The rows of `Comparison.summary` for one classifier.
    metric : str
    """

    summary: pd.DataFrame
    metric: str = "micro_f1"

    @classmethod
    def from_comparison(
        cls,
        comparison: Comparison,
        *,
        metric: str = "micro_f1",
        classifier: str | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Plot one metric for one classifier, by default the first."""
        return cls(_summary(comparison, metric, classifier), metric).plot(ax)

    def _draw(self, ax: Axes) -> None:
        entries = _draw_curves(ax, self.summary, self.metric, f"{self.metric}_std")
        for row in self.summary[self.summary["method"] == ALL].to_dict("records"):
            mean, spread = row[self.metric], row[f"{self.metric}_std"]
            entries[f"all {row['n_selected']:,.0f} features"] = ax.axhline(mean, color="black")
            ax.axhspan(mean - spread, mean + spread, color="black", alpha=0.08, linewidth=0)
        add_legend(ax, entries)
        as_text([ax.set_ylabel(f"{self.metric}, by {shorten(self.summary['classifier'].iloc[0])}")])


@dataclass(eq=False, repr=False)
class StabilityDisplay(Display):
    """How far the folds chose the same features, against the number of features.

    Parameters
    ----------
    summary : DataFrame
        The rows of `Comparison.summary` for one classifier.
    """

    summary: pd.DataFrame

    @classmethod
    def from_comparison(cls, comparison: Comparison, *, ax: Axes | None = None) -> Self:
        """Plot each method's stability."""
        return cls(_summary(comparison, "stability", None)).plot(ax)

    def _draw(self, ax: Axes) -> None:
        add_legend(ax, _draw_curves(ax, self.summary, "stability"))
        lowest = np.nanmin([0, *self.summary["stability"]])
        ax.set(ylabel="stability (0 by chance)", ylim=(lowest - 0.05, 1.05))


@dataclass(eq=False, repr=False)
class MethodsByDatasetDisplay(Display):
    """A metric for each method on each data set, as in Fig. 2 of Taha et al.

    Parameters
    ----------
    means, spreads : DataFrame
        With a row for each data set and a column for each method.
    metric : str
    """

    means: pd.DataFrame
    spreads: pd.DataFrame | None = None
    metric: str = "macro_f1"

    @classmethod
    def from_comparisons(
        cls,
        comparisons: Mapping[str, Comparison],
        *,
        metric: str = "macro_f1",
        n_features: int | float | str | None = None,
        classifier: str | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Plot comparisons by name, at one count and classifier: by default the first."""
        if not comparisons:
            raise ValueError("There is nothing to plot. Give at least one comparison.")
        tables = {}
        for name, comparison in comparisons.items():
            table = _summary(comparison, metric, classifier)
            classifier = table["classifier"].iloc[0]
            n_features = _one_of(table["n_features"], n_features)
            tables[name] = table[table["n_features"].isin([n_features, ALL])].set_index("method")
        means, spreads = (
            pd.concat({name: own[column] for name, own in tables.items()}, axis=1, sort=False).T
            for column in (metric, f"{metric}_std")
        )
        return cls(means, spreads, metric).plot(ax)

    def _inches(self) -> tuple[float, float]:
        return float(np.clip(3 + 0.2 * self.means.size, 7.5, 14)), 4

    def _draw(self, ax: Axes) -> None:
        entries, width = {}, 0.8 / self.means.shape[1]
        for number, method in enumerate(self.means):
            places = np.arange(len(self.means)) - 0.4 + (number + 0.5) * width
            spread = None if self.spreads is None else self.spreads[method]
            entries[method] = ax.bar(
                places, self.means[method], width, yerr=spread, **_bar_style(method, number)
            )
        name_columns(ax, self.means.index.tolist())
        add_legend(ax, entries)
        ax.set_ylabel(self.metric)


def _summary(comparison: Comparison, metric: str, classifier: str | None) -> pd.DataFrame:
    table = comparison.summary()
    if metric != "stability":
        check_option(metric, "metric", tuple(name for name in table if f"{name}_std" in table))
    return table[table["classifier"] == _one_of(table["classifier"], classifier)]


def _one_of(column: pd.Series, wanted: Any) -> Any:
    if wanted is None:
        return column.iloc[0]
    check_option(wanted, str(column.name), tuple(column.unique()))
    return wanted


def _draw_curves(
    ax: Axes, summary: pd.DataFrame, metric: str, spread: str | None = None
) -> dict[str, Any]:
    selections, entries = summary[summary["method"] != ALL], {}
    for number, (method, rows) in enumerate(selections.groupby("method", sort=False)):
        rows = rows.sort_values("n_selected")
        style: dict[str, Any] = {"color": f"C{number}", "marker": _MARKERS[number % len(_MARKERS)]}
        if method in _BASELINE_LINES:
            style |= {"color": MUTED, "linestyle": _BASELINE_LINES[method], "fillstyle": "none"}
        errors = rows[spread] if spread else None
        entries[method] = ax.errorbar(rows["n_selected"], rows[metric], errors, capsize=3, **style)
    ax.set(xlabel="features selected", xscale="log")
    counts = selections["n_selected"].round().unique()
    if len(counts) <= _MOST_TICKS:
        ax.set_xticks(counts)
        ax.xaxis.set_minor_locator(NullLocator())
    ax.xaxis.set_major_formatter("{x:,.0f}")
    return entries


def _bar_style(method: str, number: int) -> dict[str, Any]:
    if method in BASELINES:
        return {"color": str(0.3 + 0.25 * BASELINES.index(method))}
    return {"color": f"C{number}", "hatch": "//" if number >= 10 else None}
