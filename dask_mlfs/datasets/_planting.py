"""What the generators share: planting terms among labels, and laying rows out as lazy chunks."""

from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

import dask.array as da
import numpy as np
from scipy.sparse import csr_array
from sklearn.utils import check_scalar

from dask_mlfs._blocks.arrays import to_array
from dask_mlfs._blocks.graph import Lazy, call, share
from dask_mlfs.datasets._drawing import NO_COPY, Signal, draw_labels, draw_terms, fill_urn
from dask_mlfs.io import Dataset

CHUNK_BYTES = 25_000_000
BYTES_PER_NONZERO = 8
RATE_RANGE = (0.15, 0.6)  # The share of its label's rows into which a relevant term is planted.
LABEL_SKEW = 0.8


@dataclass(frozen=True, eq=False, repr=False)
class GeneratedDataset(Dataset):
    """A generated `Dataset`, with the terms that were planted in it.

    Terms are given as column indices, or as words where X is raw text.

    Attributes
    ----------
    relevant : ndarray of shape (n_relevant,)
        The terms that depend on a label.
    relevant_labels : ndarray of shape (n_relevant,)
        The column of Y that each relevant term serves.
    redundant : ndarray of shape (n_redundant,)
        The terms that are near copies of a relevant term.
    redundant_sources : ndarray of shape (n_redundant,)
        The relevant term that each redundant term copies.
    """

    relevant: np.ndarray
    relevant_labels: np.ndarray
    redundant: np.ndarray
    redundant_sources: np.ndarray


class Planted(NamedTuple):
    """The fields that `GeneratedDataset` adds. `relevant_labels` is in ascending order."""

    relevant: np.ndarray
    relevant_labels: np.ndarray
    redundant: np.ndarray
    redundant_sources: np.ndarray


class LazyRows(NamedTuple):
    """The row numbers of each chunk, its counts and its labels."""

    rows: list[range]
    counts: list[Lazy]
    labels: list[Lazy]
    n_features: int
    n_labels: int

    @property
    def lengths(self) -> list[int]:
        return [len(rows) for rows in self.rows]

    def count_matrix(self) -> da.Array:
        meta = csr_array((0, 0), dtype=np.float32)
        return to_array(self.counts, self.lengths, meta, self.n_features)

    def label_matrix(self) -> da.Array:
        meta = csr_array((0, 0), dtype=np.int8)
        return to_array(self.labels, self.lengths, meta, self.n_labels)


def zipf(size: int, exponent: float = 1.0) -> np.ndarray:
    """The probability of each rank under Zipf's law."""
    weights = np.arange(1.0, size + 1) ** -exponent
    return weights / weights.sum()


def plan_rows(
    background: np.ndarray,
    planted: Planted,
    *,
    n_samples: int,
    n_labels: int,
    terms_per_row: float,
    cardinality: float,
    chunk_rows: int | None,
    rng: np.random.Generator,
) -> LazyRows:
    """Lazy rows that hold the `planted` terms, among terms drawn with the `background` weights."""
    chunks = _cut_rows(n_samples, chunk_rows, max(terms_per_row, cardinality))
    labels = share(fill_urn(zipf(n_labels, LABEL_SKEW), cardinality, rng))
    terms = share(fill_urn(background, terms_per_row, rng))
    signal = share(_signal(planted, len(background), n_labels, rng))
    return LazyRows(
        rows=chunks,
        counts=[call(draw_terms, labels, terms, signal, rows) for rows in chunks],
        labels=[call(draw_labels, labels, rows) for rows in chunks],
        n_features=len(background),
        n_labels=n_labels,
    )


def _signal(planted: Planted, n_features: int, n_labels: int, rng: np.random.Generator) -> Signal:
    copies = np.full(n_features, NO_COPY, np.int32)
    copies[planted.redundant_sources] = planted.redundant
    starts = np.searchsorted(planted.relevant_labels, np.arange(n_labels + 1))
    rates = rng.uniform(*RATE_RANGE, size=len(planted.relevant))
    return Signal(starts, planted.relevant, rates, copies)


def _cut_rows(n_samples: int, chunk_rows: int | None, nonzeros_per_row: float) -> list[range]:
    check_scalar(n_samples, "n_samples", Integral, min_val=1)
    if chunk_rows is None:
        chunk_rows = max(1, int(CHUNK_BYTES / BYTES_PER_NONZERO / nonzeros_per_row))
    check_scalar(chunk_rows, "chunk_rows", Integral, min_val=1)
    # No row is more than twice the mean.
    most_rows = int(np.iinfo(np.int32).max / (2 * nonzeros_per_row))
    if min(chunk_rows, n_samples) > most_rows:
        raise ValueError(
            f"chunk_rows={chunk_rows} could overflow a chunk's 32-bit indices. "
            f"Pass at most {most_rows}, or None."
        )
    rows = range(n_samples)
    return [rows[start : start + chunk_rows] for start in rows[::chunk_rows]]
