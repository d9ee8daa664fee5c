"""The two figures of Linja et al."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes

from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.selection.fid import fid_heights
from dask_mlfs.plotting._display import MUTED, Display, require_fitted


@dataclass(eq=False, repr=False)
class SilhouetteDisplay(Display):
    """The silhouette at each number of clusters of label sets, and the number that was taken.

    Parameters
    ----------
    cluster_counts, silhouettes : ndarray
    n_clusters : int
    """

    cluster_counts: Array
    silhouettes: Array
    n_clusters: int

    @classmethod
    def from_estimator(cls, selector: Any, *, ax: Axes | None = None) -> Self:
        """Plot a fitted `KruskalFIDSelector`."""
        require_fitted(selector, "silhouettes_", "a KruskalFIDSelector")
        if not len(selector.silhouettes_):
            raise ValueError("There is no silhouette: this fit took its groups as they were.")
        return cls(selector.cluster_counts_, selector.silhouettes_, selector.n_clusters_).plot(ax)

    def _draw(self, ax: Axes) -> None:
        ax.plot(self.cluster_counts, self.silhouettes, marker=".")
        ax.axvline(self.n_clusters, color=MUTED, linestyle="--", label=f"taken: {self.n_clusters}")
        ax.set(xlabel="clusters of label sets", ylabel="silhouette (higher is better)")
        ax.locator_params(axis="x", integer=True)
        ax.legend(frameon=False)


@dataclass(eq=False, repr=False)
class FIDDisplay(Display):
    """The sorted scores, the curve that FID fitted to them, and the cut.

    Parameters
    ----------
    heights, curve : ndarray
        At each rank: the square root of H scaled to [0, 1], and the fitted curve.
    n_selected : int
    cutoff : float, optional
        The height at which the curve was cut, if that set `n_selected`.
    """

    heights: Array
    curve: Array
    n_selected: int
    cutoff: float | None = None

    @classmethod
    def from_estimator(cls, selector: Any, *, ax: Axes | None = None) -> Self:
        """Plot a fitted `KruskalFIDSelector`."""
        require_fitted(selector, "fid_curve_", "a KruskalFIDSelector")
        varying = selector.scores_[selector.ranking_ <= len(selector.fid_curve_)]
        cutoff = selector.cutoff if selector.n_features_to_select == "auto" else None
        return cls(fid_heights(varying), selector.fid_curve_, selector.n_features_, cutoff).plot(ax)

    def _draw(self, ax: Axes) -> None:
        ranks = np.arange(1, len(self.curve) + 1)
        ax.plot(ranks, self.heights, label="features")
        ax.plot(ranks, self.curve, label="fitted curve")
        ax.axvspan(1, self.n_selected, color=MUTED, alpha=0.1, label=f"{self.n_selected:,} kept")
        if self.cutoff is not None:
            ax.axhline(self.cutoff, color=MUTED, linestyle="--", label=f"cutoff {self.cutoff:g}")
        ax.set(xlabel="rank", ylabel="square root of H, scaled")
        ax.legend(frameon=False, loc="upper right")
