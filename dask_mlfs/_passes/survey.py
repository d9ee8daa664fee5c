"""The first read: the size of each chunk, what each feature and label is like, and the strata."""

from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, issparse

from dask_mlfs._blocks.chunks import (
    Chunks,
    Reduction,
    add_fields,
    listed,
    map_chunks,
    map_reduce,
)
from dask_mlfs._blocks.graph import Lazy, call, share
from dask_mlfs._blocks.inputs import LabelSource, Source, require_same_rows
from dask_mlfs._blocks.run import capacity, compute
from dask_mlfs._blocks.tiles import pack, tile_budget
from dask_mlfs._core.arrays.columns import Columns, describe_columns, join_columns, merge_columns
from dask_mlfs._core.arrays.csr import (
    Array,
    Matrix,
    renumber_columns,
    row_sizes,
    take_columns,
    to_csr,
)
from dask_mlfs._core.arrays.distinct import Distinct, distinct_rows, merge_distinct
from dask_mlfs._core.arrays.levels import QUANTILE_SAMPLE, Levels, find_levels, unbinned
from dask_mlfs._core.arrays.products import DENSE_SHARE
from dask_mlfs._core.arrays.strata import (
    StrataOrder,
    assign_partitions,
    count_strata,
    pack_label_sets,
    rank_labels,
)
from dask_mlfs._passes.feature_ranges import feature_ranges, in_range

_CHUNK_BYTES_PER_FEATURE = 256


class Strata(NamedTuple):
    """Y in its own chunks, with what each needs to find its rows' partitions alone."""

    Y: Chunks
    rarity: Array
    counts: Array
    """(chunks, L + 1)"""

    def assign_partitions(self, n_partitions: int, seed: int) -> Chunks:
        """The partition of each row."""
        earlier = Chunks(list(self.counts.cumsum(axis=0) - self.counts))
        order = StrataOrder(self.rarity, np.r_[0, self.counts.sum(axis=0).cumsum()])
        return map_chunks(assign_partitions, self.Y, earlier, share(order), n_partitions, seed)


class SurveyedData(NamedTuple):
    """X and Y as aligned chunks of known lengths, and what the first read found."""

    values: Chunks
    """X, which is still dense if it was mostly filled and its values are only to be added up."""
    Y: Chunks
    lengths: list[int]
    chunk_bytes: list[int]
    columns: Columns
    sample: Distinct
    """The rows that quantiles come from."""
    levels: Levels
    positives: Array
    """(L,) the rows that have each label."""
    most_labels: int
    """The most labels that one row has."""
    strata: Strata | None
    lazy: bool
    """Whether the chunks are the user's. Those of data in memory depend on the machine."""
    memo: dict[Any, Any]
    """What later passes found, for the selectors that share this data."""
    for_tagger: bool = False
    """Whether the features are terms for a classifier, which too few hurt more than too many."""
    included: Array = np.empty(0, int)
    """The features that must be selected."""
    is_dense: bool = False

    @property
    def X(self) -> Chunks:
        """As CSR."""
        return map_chunks(to_csr, self.values) if self.is_dense else self.values

    @property
    def n_rows(self) -> int:
        return self.columns.n_rows

    @property
    def n_features(self) -> int:
        return len(self.columns.present)

    def narrow(self, features: Array) -> "SurveyedData":
        """The same rows with only some `features`, which are ascending. It takes no read."""
        columns = Columns(self.n_rows, *(field[features] for field in self.columns[1:]))
        sample = self.sample._replace(rows=take_columns(self.sample.rows, features))
        share_kept = columns.present.sum() / max(self.columns.present.sum(), 1)
        return self._replace(
            values=map_chunks(take_columns, self.X, share(features)),
            is_dense=False,
            chunk_bytes=[int(share_kept * nbytes) + 1 for nbytes in self.chunk_bytes],
            columns=columns,
            sample=sample,
            levels=find_levels(columns, sample),
            included=features.searchsorted(self.included),
            memo={},
        )

    def without(self, features: Array) -> "SurveyedData":
        """The same rows with some `features` 0 in all of them. It takes no read."""
        if not len(features):
            return self
        is_kept = np.isin(np.arange(self.n_features), features, invert=True)
        columns = Columns(self.n_rows, *(field * is_kept for field in self.columns[1:]))
        position = share(np.where(is_kept, np.arange(self.n_features, dtype=np.int32), -1))
        X = map_chunks(renumber_columns, self.X, position, self.n_features)
        levels = find_levels(columns, self.sample) if self.sample else unbinned(columns)
        return self._replace(values=X, is_dense=False, columns=columns, levels=levels, memo={})

    def with_labels(self, labels: Array) -> "SurveyedData":
        """The same rows with only some `labels`, which are ascending. It takes no read."""
        Y = map_chunks(_take_labels, self.Y, share(labels))
        return self._replace(Y=Y, positives=self.positives[labels], memo={})

    def in_large_chunks(self) -> "SurveyedData":
        """With small chunks joined, for a pass that spends time on every feature of each."""
        most = min(
            _CHUNK_BYTES_PER_FEATURE * self.n_features,
            tile_budget(sum(self.chunk_bytes), capacity()),
        )
        runs = pack(range(len(self.lengths)), self.chunk_bytes, most)
        lengths, sizes = (
            [sum(each[at] for at in run) for run in runs]
            for each in (self.lengths, self.chunk_bytes)
        )
        values, Y = self.values.recut(lengths), self.Y.recut(lengths)
        return self._replace(values=values, Y=Y, lengths=lengths, chunk_bytes=sizes)


def survey(
    features: Source, labels: LabelSource, stratify: bool = False, bin_values: bool = True
) -> SurveyedData:
    """Read X and Y once. They are read apart, because until now their chunks need not match.

    Scorers that only add up values need no feature to be binned, and so no sample.
    """
    is_dense = not (bin_values or issparse(features.empty))
    X = features.chunks if is_dense else map_chunks(to_csr, features.chunks)
    width = features.empty.shape[1]
    first, *later = feature_ranges(width)
    surveying = Reduction(_survey_features, _merge_features)
    of_features = map_reduce(surveying, X, in_range(X, first, width), bin_values)
    of_labels = map_reduce(Reduction(_survey_labels, _merge_labels), labels.chunks, fan_in=8)
    wanted = [of_features, of_labels]
    if stratify:
        wanted.append(survey_strata(labels.chunks, call(attrgetter("positives"), of_labels)))
    found = compute(wanted, "surveying")
    (lengths, chunk_bytes, described, sampled), (label_lengths, counts, most), *strata = found
    require_same_rows(lengths, label_lengths)

    describing = Reduction(describe_columns, merge_columns)
    rest = [map_reduce(describing, in_range(X, own, width)) for own in later]
    described = join_columns([described, *(compute([each], "surveying")[0] for each in rest)])
    Y = labels.chunks._replace(lengths=label_lengths)
    if is_dense and described.present.mean() < DENSE_SHARE * described.n_rows:
        X, is_dense = map_chunks(to_csr, X), False
    return SurveyedData(
        X._replace(lengths=lengths),
        Y.recut(lengths),
        lengths,
        chunk_bytes,
        described,
        sampled,
        find_levels(described, sampled) if bin_values else unbinned(described),
        counts,
        most,
        Strata(Y, *strata[0]) if stratify else None,
        features.lazy,
        memo={},
        is_dense=is_dense,
    )


def count_positives(Y: Chunks) -> Lazy:
    """(L,) the rows that have each label."""
    return map_reduce(Reduction(_positives, add_fields), Y)


def survey_strata(Y: Chunks, positives: Lazy) -> Lazy:
    """`Strata.rarity` and `Strata.counts`.

    Strata follow from the label counts of all chunks. Each chunk's distinct label sets wait for
    those, which spares a second read.
    """
    rarity = call(rank_labels, positives)
    counts = listed(map_chunks(count_strata, map_chunks(pack_label_sets, Y), rarity))
    return call(lambda rarity, counts: (rarity, np.array(counts)), rarity, counts)


class _OfFeatures(NamedTuple):
    lengths: list[int]
    chunk_bytes: list[int]
    columns: Columns
    sample: Distinct | None


class _OfLabels(NamedTuple):
    lengths: list[int]
    positives: Array
    most_labels: int


def _survey_features(X: Matrix, described: Matrix, with_sample: bool) -> _OfFeatures:
    n_values = X.nnz if issparse(X) else X.size
    # While it is counted, each entry has a value, an index and a slot.
    nbytes = n_values * (X.dtype.itemsize + 8) + 32 * X.shape[0]
    sample = distinct_rows(X, QUANTILE_SAMPLE) if with_sample else None
    return _OfFeatures([X.shape[0]], [nbytes], describe_columns(described), sample)


def _merge_features(parts: list[_OfFeatures]) -> _OfFeatures:
    lengths, chunk_bytes, columns, samples = zip(*parts, strict=True)
    sample = samples[0] and merge_distinct(samples, QUANTILE_SAMPLE)
    return _OfFeatures([*chain(*lengths)], [*chain(*chunk_bytes)], merge_columns(columns), sample)


def _survey_labels(Y: csr_array) -> _OfLabels:
    return _OfLabels([Y.shape[0]], _positives(Y), int(row_sizes(Y).max(initial=0)))


def _merge_labels(parts: list[_OfLabels]) -> _OfLabels:
    lengths, positives, most_labels = zip(*parts, strict=True)
    return _OfLabels([*chain(*lengths)], add_fields(positives), max(most_labels))


def _take_labels(Y: csr_array, labels: Array) -> csr_array:
    return Y[:, labels]


def _positives(Y: csr_array) -> Array:
    return np.bincount(Y.indices, minlength=Y.shape[1])
