"""How often each label occurs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter

from dask_mlfs._blocks.estimator import check_label_names
from dask_mlfs._blocks.inputs import open_labels
from dask_mlfs._blocks.run import compute
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._markup import shorten
from dask_mlfs._passes.survey import count_positives
from dask_mlfs.plotting._display import MUTED, Display, as_text, name_rows

_MOST_BARS = 40
_NAMED = 12


@dataclass(eq=False, repr=False)
class LabelFrequencyDisplay(Display):
    """The rows that have each label: as bars or, past 40 labels, as a curve with some named.

    Parameters
    ----------
    counts : ndarray of shape (L,)
    names : list of str
    """

    counts: Array
    names: Sequence[Any]

    @classmethod
    def from_labels(
        cls, Y: Any, *, label_names: Sequence[str] | None = None, ax: Axes | None = None
    ) -> Self:
        """Count the labels in one read of Y, and plot them."""
        labels = open_labels(Y)
        names = check_label_names(label_names, labels.names)
        [counts] = compute([count_positives(labels.chunks)], "counting labels")
        return cls(counts, names).plot(ax)

    def _inches(self) -> tuple[float, float]:
        return (9, 4) if len(self.names) > _MOST_BARS else (7.5, 1 + 0.25 * len(self.names))

    def _draw(self, ax: Axes) -> None:
        order = np.argsort(-self.counts, kind="stable")
        counts, names = self.counts[order], [self.names[label] for label in order]
        if len(names) <= _MOST_BARS:
            ax.bar_label(ax.barh(range(len(names)), counts, height=0.7), fmt="{:,.0f}", padding=3)
            name_rows(ax, names)
            ax.set(xlabel="rows", xmargin=0.1)
            return
        used = max(int(np.count_nonzero(counts)), 1)
        ax.loglog(np.arange(1, used + 1), np.maximum(counts[:used], 0.5), drawstyle="steps-mid")
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_formatter("{x:,.12g}")
        ax.xaxis.set_minor_formatter(NullFormatter())
        unused = f", and {len(names) - used:,} that no row has" if used < len(names) else ""
        ax.set(xlabel=f"rank among {used:,} labels{unused}", ylabel="rows")
        ranks = np.unique(np.geomspace(1, used, _NAMED).round().astype(int))
        ax.plot(ranks, np.maximum(counts[ranks - 1], 0.5), "oC0", markersize=4)
        # Side by side in the margin, names cannot overlap, however flat the curve is.
        for line, rank in enumerate(ranks):
            place = (1.02, 1 - (line + 0.5) / _NAMED)
            text = f"no. {rank:,}: {shorten(names[rank - 1])}"
            as_text([ax.annotate(text, place, xycoords="axes fraction", color=MUTED, va="center")])
