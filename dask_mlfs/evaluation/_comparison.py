"""What `compare` gives: tables of the trials, of the chosen features and of their stability."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import floor
from typing import Any

import numpy as np
import pandas as pd

from dask_mlfs._blocks.estimator import check_number, check_option
from dask_mlfs._markup import html_table, show
from dask_mlfs.evaluation._baselines import ALL, BASELINES

SELECTION = ["method", "n_features"]
_SETTING = [*SELECTION, "classifier"]


@dataclass(frozen=True)
class Recommendation:
    """What `Comparison.recommend` gives. As a string, it is the advice in words."""

    method: str
    n_features: int
    classifier: str
    metric: str
    quality: float
    best_quality: float
    is_enough: bool
    advice: str

    def __str__(self) -> str:
        return self.advice


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The results of `compare`, as tidy pandas frames.

    Attributes
    ----------
    folds : DataFrame
        A row for each `method`, `n_features`, `classifier` and `fold`, with `n_selected`, the
        metrics of `measure`, `select_seconds`, `fit_seconds` and `predict_seconds`.
    features : DataFrame
        A row for each chosen feature: `method`, `n_features`, `fold`, `rank`, `name`, `score`.
    stability : DataFrame
        For each `method` and `n_features`, Nogueira's `stability` of the selection across folds:
        1 if they all agree, about 0 by chance, and NaN if every feature was kept.
    """

    folds: pd.DataFrame
    features: pd.DataFrame
    stability: pd.DataFrame

    def summary(self) -> pd.DataFrame:
        """A row for each setting: means over folds, sample deviations as `*_std`, stability."""
        spread = self.folds.drop(columns="fold").groupby(_SETTING, sort=False).agg(["mean", "std"])
        spread.columns = [name if kind == "mean" else f"{name}_std" for name, kind in spread]
        summary = spread.reset_index().astype({"n_features": object})
        return summary.merge(self.stability, "left", SELECTION)

    def recommend(self, metric: str = "micro_f1", share: float = 0.99) -> Recommendation | None:
        """The setting with the fewest features that keeps a `share` of the best measured quality.

        The best may be a baseline's, but only a method is recommended. If none keeps enough, the
        result is the one that comes closest, and `is_enough` is false.

        Parameters
        ----------
        metric : str
            An F1 or a precision at n, among the columns of `summary`.
        share : float

        Returns
        -------
        Recommendation or None
            With `method`, `n_features`, `classifier`, `metric`, `quality`, `best_quality`,
            `is_enough`, and the `advice` in words. None if only baselines ran, or all scored 0.
        """
        qualities = [name for name in self.folds if name.endswith("_f1") or "precision_at" in name]
        check_option(metric, "metric", tuple(qualities))
        share = check_number(share, "share", 0, 1)
        measured = self.summary().dropna(subset=metric)
        # Of settings that are as good, the one with the fewest features counts as the best.
        settings = records(measured.sort_values([metric, "n_selected"], ascending=[False, True]))
        methods = [each for each in settings if each["method"] not in BASELINES]
        if not methods or not settings[0][metric]:
            return None
        best = settings[0]
        enough = [each for each in methods if each[metric] >= share * best[metric]]
        chosen = min(enough, key=lambda each: round(each["n_selected"]), default=methods[0])
        if enough:
            advice = _advise_keeping(chosen, settings, metric)
        else:
            advice = (
                f"No number that was tried keeps {100 * share:g}% of the best {metric}, "
                f"{best[metric]:.3f} with {_in_words(best, settings)}. The closest is "
                f"{_in_words(chosen, settings)}, at {chosen[metric]:.3f} "
                f"({show_share(chosen[metric] / best[metric])}). Try more features."
            )
        return Recommendation(
            method=chosen["method"],
            n_features=round(chosen["n_selected"]),
            classifier=chosen["classifier"],
            metric=metric,
            quality=chosen[metric],
            best_quality=best[metric],
            is_enough=bool(enough),
            advice=advice,
        )

    def to_dict(self) -> dict[str, list[dict[str, Any]]]:
        """The rows of `summary` and of `folds`, in types that JSON holds."""
        return {"summary": records(self.summary()), "folds": records(self.folds)}

    def headlines(self) -> list[dict[str, Any]]:
        """The main columns of `summary`, written for reading."""
        return [_headline(row) for row in records(self.summary())]

    def _repr_html_(self) -> str:
        return html_table(self.headlines())

    def __repr__(self) -> str:
        shown = self.summary()[[*_SETTING, "micro_f1", "macro_f1", "stability"]]
        return str(shown.round(3).to_string(index=False))


def tabulate(
    trials: list[dict[str, Any]], chosen: list[dict[str, Any]], n_candidates: Mapping[str, int]
) -> Comparison:
    """The `Comparison` of these rows. Each method chose from its `n_candidates` in all."""
    folds = _frame(trials, list(dict.fromkeys(key for trial in trials for key in trial)))
    features = _frame(chosen, [*SELECTION, "fold", "rank", "name", "score"])
    stability = [
        (*key, nogueira(rows["name"].value_counts(), rows["fold"].nunique(), n_candidates[key[0]]))
        for key, rows in features.drop_duplicates([*SELECTION, "fold", "name"]).groupby(
            SELECTION, sort=False
        )
    ]
    table = _frame(stability, [*SELECTION, "stability"]).astype({"stability": float})
    return Comparison(folds, features, table)


def nogueira(times_chosen: Any, n_folds: int, n_candidates: int) -> float:
    """One less the variance of the choices, over that of random selections of their mean size."""
    shares = np.asarray(times_chosen) / n_folds
    variance = n_folds / (n_folds - 1) * (shares * (1 - shares)).sum()
    by_chance = shares.sum() * (1 - shares.sum() / n_candidates)
    return float(1 - variance / by_chance) if by_chance > 0 else np.nan


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows of a frame, with None for NaN."""
    return list(table.astype(object).where(table.notna(), None).to_dict("records"))


def show_share(share: float) -> str:
    """A percentage, rounded down so that a near miss does not read as a hit."""
    return f"{floor(1000 * share + 1e-9) / 10:g}%"


def _advise_keeping(chosen: dict[str, Any], settings: list[dict[str, Any]], metric: str) -> str:
    """`settings` are best first."""
    best = settings[0]
    advice = f"Keep {_in_words(chosen, settings)}. Their {metric} of {chosen[metric]:.3f} is "
    if chosen is best:
        advice += "the best that was measured."
    else:
        advice += (
            f"{show_share(chosen[metric] / best[metric])} of the best, {best[metric]:.3f} with "
            f"{_in_words(best, settings)}."
        )
    tried = [each["n_selected"] for each in settings if each["method"] in (chosen["method"], ALL)]
    if chosen["n_selected"] == min(tried):
        advice += " Fewer were not tried, and may do as well."
    if chosen["n_selected"] == max(tried) and all(each["method"] != ALL for each in settings):
        advice += " More were not tried, and may do better."
    return advice


def _in_words(setting: dict[str, Any], settings: list[dict[str, Any]]) -> str:
    features, method = f"{round(setting['n_selected']):,} features", show(setting["method"])
    words = f"all {features}" if method == ALL else f"{features} by {method}"
    if len({each["classifier"] for each in settings}) > 1:
        words += f" for {show(setting['classifier'])}"
    return words


def _headline(row: dict[str, Any]) -> dict[str, Any]:
    metrics = [name for name in ("micro_f1", "macro_f1", "precision_at_1") if name in row]
    return {
        "method": row["method"],
        "features": round(row["n_selected"]),
        "classifier": row["classifier"],
        **{name: _with_spread(row[name], row[f"{name}_std"]) for name in metrics},
        "stability": "" if row["stability"] is None else f"{row['stability']: z.2f}",
        "select_s": row["select_seconds"],
        "fit_s": row["fit_seconds"],
    }


def _with_spread(mean: float | None, spread: float | None) -> str:
    return "" if mean is None or spread is None else f"{mean:.3f} ± {spread:.3f}"


def _frame(rows: Sequence[Any], columns: list[str]) -> pd.DataFrame:
    """`n_features` stays as it was asked for, so that a fraction does not turn 25 into 25.0."""
    table = pd.DataFrame(rows, columns=columns, dtype=object)
    return table.infer_objects().assign(n_features=table["n_features"])
