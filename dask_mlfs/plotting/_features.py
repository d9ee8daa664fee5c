"""What a selector chose, and how an ensemble's scorers agreed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from dask_mlfs._blocks.estimator import check_count
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._markup import shorten
from dask_mlfs.plotting._display import (
    AGAINST,
    FOR,
    MUTED,
    Display,
    as_text,
    name_columns,
    name_rows,
    require_fitted,
)

_MOST_PARTITIONS = 8


@dataclass(eq=False, repr=False)
class TopFeaturesDisplay(Display):
    """The best features as bars, each with the labels that it speaks for or against.

    Parameters
    ----------
    table : DataFrame
        Rows of a selector's `report`.
    """

    table: pd.DataFrame

    @classmethod
    def from_estimator(
        cls,
        selector: Any,
        X: Any = None,
        Y: Any = None,
        *,
        feature_names: Sequence[str] | None = None,
        label_names: Sequence[str] | None = None,
        n_features: int = 20,
        ax: Axes | None = None,
    ) -> Self:
        """Plot a fitted selector's best `n_features`. The rest is as for its `report`."""
        require_fitted(selector, "report", "a dask-mlfs selector")
        table = selector.report(feature_names, label_names, X=X, Y=Y)
        return cls(table.head(check_count(n_features, "n_features"))).plot(ax)

    def _inches(self) -> tuple[float, float]:
        return 9, max(1 + 0.25 * len(self.table), 3)  # The key to the signs needs the height.

    def _draw(self, ax: Axes) -> None:
        ax.barh(range(len(self.table)), self.table["score"], height=0.7)
        name_rows(ax, self.table["name"].tolist())
        ax.set_xlabel("score")
        ax.locator_params(axis="x", nbins=5)
        if "labels" in self.table:
            against = self.table.get("against", [[]] * len(self.table))
            served = list(map(_signed, self.table["labels"], against))
            beside = ax.secondary_yaxis("right")
            beside.set_yticks(range(len(served)), served, color=MUTED)
            beside.tick_params(length=0)
            beside.spines["right"].set_visible(False)
            beside.set_ylabel(f"speaks for ({FOR}) or against ({AGAINST})", color=MUTED)
            as_text(beside.get_yticklabels())


@dataclass(eq=False, repr=False)
class ScorerSimilarityDisplay(Display):
    """The mean cosine of the scorers' lists, beside layer 1's clusters in the first 8 partitions.

    In a partition, scorers with the same letter were merged.

    Parameters
    ----------
    names : ndarray of shape (S,)
    similarity : ndarray of shape (partitions, S, S)
    clusters : ndarray of shape (partitions, S), optional
    """

    names: Array
    similarity: Array
    clusters: Array | None = None

    @classmethod
    def from_estimator(cls, selector: Any, *, ax: Axes | None = None) -> Self:
        """Plot a fitted ensemble. Only `DMMCEFS` has clusters."""
        require_fitted(selector, "scorer_similarity_", "an ensemble selector")
        clusters = getattr(selector, "scorer_clusters_", None)
        return cls(selector.scorer_names_, selector.scorer_similarity_, clusters).plot(ax)

    def _draw(self, ax: Axes) -> None:
        mean, count = self.similarity.mean(axis=0), len(self.names)
        ax.imshow(mean, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        centred: dict[str, Any] = {"ha": "center", "va": "center"}
        for (row, column), cosine in np.ndenumerate(mean):
            ink = "white" if cosine > 0.6 else "black"
            ax.text(column, row, f"{cosine:.2f}", color=ink, **centred)
        name_rows(ax, self.names.tolist())
        name_columns(ax, self.names.tolist())
        ax.spines[:].set_visible(False)
        ax.set_title("mean cosine of the lists", loc="left", fontsize="medium")
        if self.clusters is None:
            return
        for partition, clusters in enumerate(self.clusters[:_MOST_PARTITIONS]):
            place = count + 0.6 * partition
            for row, group in enumerate(np.unique(clusters, return_inverse=True)[1]):
                box = {"boxstyle": "round", "color": f"C{group}", "alpha": 0.35}
                ax.text(place, row, chr(ord("A") + group), bbox=box, **centred)
        ax.set_xlim(-0.5, place + 0.5)
        ax.set_title("clusters, by partition", loc="right", fontsize="medium")


def _signed(labels: Sequence[Any], against: Sequence[Any]) -> str:
    signed = [(FOR, name) for name in labels] + [(AGAINST, name) for name in against]
    return ", ".join(f"{sign}{shorten(name, 20)}" for sign, name in signed)
