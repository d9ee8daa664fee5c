"""What `compare` gives: tables of the trials, of the chosen features and of their stability."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dask_mlfs._markup import html_table

SELECTION = ["method", "n_features"]
_SETTING = [*SELECTION, "classifier"]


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


def _headline(row: dict[str, Any]) -> dict[str, Any]:
    metrics = [name for name in ("micro_f1", "macro_f1", "precision_at_1") if name in row]
    return {
        "method": row["method"],
        "features": round(row["n_selected"]),
        "classifier": row["classifier"],
        **{name: _with_spread(row[name], row[f"{name}_std"]) for name in metrics},
        "stability": "" if row["stability"] is None else f"{row['stability']: .2f}",
        "select_s": row["select_seconds"],
        "fit_s": row["fit_seconds"],
    }


def _with_spread(mean: float | None, spread: float | None) -> str:
    return "" if mean is None or spread is None else f"{mean:.3f} ± {spread:.3f}"


def _frame(rows: Sequence[Any], columns: list[str]) -> pd.DataFrame:
    """`n_features` stays as it was asked for, so that a fraction does not turn 25 into 25.0."""
    table = pd.DataFrame(rows, columns=columns, dtype=object)
    return table.infer_objects().assign(n_features=table["n_features"])
