"""Stratified folds for multi-label data, as indices or as lazy arrays."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array
from sklearn.model_selection import BaseCrossValidator

from dask_mlfs._blocks.chunks import Chunks, map_chunks
from dask_mlfs._blocks.estimator import check_count, check_number, draw_seed
from dask_mlfs._blocks.inputs import (
    aligned,
    open_labels,
    open_rows,
    require_same_rows,
)
from dask_mlfs._blocks.run import compute
from dask_mlfs._core.arrays.csr import Array, stack_rows
from dask_mlfs._passes.subsets import Subset, assign_folds, mark, take
from dask_mlfs.io import Dataset
from dask_mlfs.io._align import with_unseen_labels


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
    X: Any,
    Y: Any = None,
    *,
    test_size: float | None = None,
    n_splits: int = 5,
    fold: int = 0,
    random_state: Any = 0,
) -> tuple[Any, ...]:
    """Training and test rows that share out rare labels evenly, of the kind that they came in.

    Parameters
    ----------
    X, Y : list, array, sparse matrix or frame, in memory or in Dask; or a Dataset alone
        X may be text. Dask input gives lazy output, and no rows or indices are gathered.
    test_size : float, optional
        The share of the rows to test on, to the nearest hundredth.
    n_splits, fold : int
        Without `test_size`, the test rows are this `fold`, from 0, of `MultilabelStratifiedKFold`.
    random_state : int, RandomState or None

    Returns
    -------
    X_train, X_test, Y_train, Y_test, in the order of the data; or a training and a test Dataset

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> texts, y = ["oil", "gas", "corn", "rice"], ["fuel", "fuel", "food", "food"]
    >>> X_train, X_test, y_train, y_test = mlfs.train_test_split(texts, y, test_size=0.5)
    >>> len(X_train), y_test
    (2, ['fuel', 'food'])
    """
    if isinstance(X, Dataset):
        data = with_unseen_labels(X)
        sides = _split_rows(data.X, data.Y, test_size, n_splits, fold, random_state)
        return tuple(
            replace(
                data,
                X=take(data.X, side),
                Y=take(data.Y, side),
                ids=None if data.ids is None else take(data.ids, side),
            )
            for side in sides
        )
    sides = _split_rows(X, Y, test_size, n_splits, fold, random_state)
    return tuple(take(each, side) for each in (X, Y) for side in sides)


def _split_rows(
    X: Any, Y: Any, test_size: float | None, n_splits: int, fold: int, random_state: Any
) -> tuple[Subset, Subset]:
    n_test_folds = 1
    if test_size is not None:
        share = Fraction(round(100 * check_number(test_size, "test_size", 0.01, 0.99)), 100)
        n_test_folds, n_splits, fold = share.numerator, share.denominator, 0
    seed, labels = draw_seed(random_state), open_labels(Y).chunks
    if check_count(fold, "fold", least=0) >= check_count(n_splits, "n_splits", least=2):
        raise ValueError(f"fold must be from 0 to {n_splits - 1}, not {fold}.")
    _, folds = aligned(
        open_rows(X).chunks,
        assign_folds(labels, n_splits, seed, n_splits if test_size is None else 2),
    )
    # Neighbouring folds share a rare label's rows, so the test folds are spread evenly among them.
    is_test = (np.arange(n_splits) - fold) * n_test_folds % n_splits < n_test_folds
    test = mark(map_chunks(is_test.take, folds))
    return test.others(), test
