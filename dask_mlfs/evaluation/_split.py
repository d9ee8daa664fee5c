"""Stratified folds for multi-label data, as indices or as lazy arrays."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array
from sklearn.model_selection import BaseCrossValidator

from dask_mlfs._blocks.chunks import Chunks
from dask_mlfs._blocks.estimator import check_count, draw_seed
from dask_mlfs._blocks.inputs import (
    aligned,
    deliver_rows,
    open_labels,
    open_rows,
    require_same_rows,
)
from dask_mlfs._blocks.run import compute
from dask_mlfs._core.arrays.csr import Array, stack_rows
from dask_mlfs._passes.subsets import assign_folds, hold_out


class MultilabelStratifiedKFold(BaseCrossValidator):
    """Folds of equal size that share out rare labels evenly. Use it as `cv` in scikit-learn.

    Each row belongs to the stratum of its rarest label, and each stratum is shared out evenly. The
    folds depend on the values of Y and the seed, and not on containers or chunks.

    Parameters
    ----------
    n_splits : int
    random_state : int, RandomState or None

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> Y = [[1, 0], [1, 0], [1, 1], [1, 1]]
    >>> for train, test in mlfs.MultilabelStratifiedKFold(2).split(None, Y):
    ...     print([Y[row] for row in test])
    [[1, 0], [1, 1]]
    [[1, 0], [1, 1]]
    """

    __metadata_request__split: ClassVar = {"groups": True}

    def __init__(self, n_splits: int = 5, random_state: Any = 0) -> None:
        self.n_splits = check_count(n_splits, "n_splits", least=2)
        self.random_state = random_state

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Array, Array]]:
        """The training and test indices of each fold. X is not read.

        Rows that have the same value in `groups` go to one fold. Each group then counts as one row
        that has all its rows' labels.
        """
        group_of_row: Any = slice(None)
        if groups is not None:
            y, group_of_row = _by_group(y, groups)
        folds = np.concatenate(compute(self._assign_folds(y).parts, "assigning folds"))[
            group_of_row
        ]
        for fold in range(self.n_splits):
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of folds."""
        return self.n_splits

    def _assign_folds(self, Y: Any) -> Chunks:
        return assign_folds(open_labels(Y).chunks, self.n_splits, draw_seed(self.random_state))


def _by_group(y: Any, groups: Any) -> tuple[csr_array, Array]:
    """Each group's labels, and each row's group."""
    Y = stack_rows(compute(open_labels(y).chunks.parts, "reading labels"))
    _, group_of_row = np.unique(np.asarray(groups), return_inverse=True)
    require_same_rows([Y.shape[0]], [len(group_of_row)], ("y", "groups"))
    members = csr_array((np.ones(Y.shape[0], bool), (group_of_row, np.arange(Y.shape[0]))))
    return members @ Y.astype(bool), group_of_row


def train_test_split(
    X: Any, Y: Any, *, n_splits: int = 5, fold: int = 0, random_state: Any = 0
) -> tuple[Any, Any, Any, Any]:
    """One fold of `MultilabelStratifiedKFold` as Dask arrays. No rows or indices are gathered.

    Parameters
    ----------
    X, Y : array, sparse matrix or frame, in memory or in Dask
        X may be text. It is read here only if its row counts are unknown.
    n_splits : int
        One row in `n_splits` is a test row.
    fold : int
        Which fold, from 0, is the test set.
    random_state : int, RandomState or None

    Returns
    -------
    X_train, X_test, Y_train, Y_test : Dask arrays with known row counts, in the order of the data

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> texts, y = ["oil", "gas", "corn", "rice"], ["fuel", "fuel", "food", "food"]
    >>> X_train, X_test, y_train, y_test = mlfs.train_test_split(texts, y, n_splits=2)
    >>> X_train.shape, y_test.compute().tolist()
    ((2,), ['fuel', 'food'])
    """
    splitter = MultilabelStratifiedKFold(n_splits, random_state)
    if check_count(fold, "fold", least=0) >= n_splits:
        raise ValueError(f"fold must be from 0 to {n_splits - 1}, not {fold}.")
    folds = splitter._assign_folds(Y)
    sources = open_rows(X), open_rows(Y)
    labels = sources[1].chunks._replace(lengths=folds.lengths)
    *data, folds = aligned(sources[0].chunks, labels, folds)
    sides = hold_out(folds, fold)
    X_train, X_test, Y_train, Y_test = (
        deliver_rows(side.of(chunks), source, lazily=True)
        for chunks, source in zip(data, sources, strict=True)
        for side in sides
    )
    return X_train, X_test, Y_train, Y_test
