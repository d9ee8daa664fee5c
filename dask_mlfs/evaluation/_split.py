"""Stratified folds for multi-label data, as indices or as the rows themselves."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array
from sklearn.model_selection import BaseCrossValidator

from dask_mlfs._blocks.chunks import Chunks, map_chunks
from dask_mlfs._blocks.estimator import check_count, check_number, draw_seed
from dask_mlfs._blocks.inputs import aligned, open_labels, open_rows, require_same_rows
from dask_mlfs._blocks.run import compute
from dask_mlfs._core.arrays.csr import Array, stack_rows
from dask_mlfs._passes.subsets import Subset, assign_folds, mark, take
from dask_mlfs.evaluation._arguments import require_labels_once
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
        assigned = compute(self._assign_folds(y).parts, "assigning folds")
        folds = np.concatenate(assigned)[group_of_row]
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
    require_labels_once(X, Y)
    is_test_fold = _test_folds(test_size, n_splits, fold)
    data = with_unseen_labels(X) if isinstance(X, Dataset) else None
    if data:
        X, Y = data.X, data.Y
    # A share is made of up to a hundred folds, and some of those may well be empty.
    least_rows = n_splits if test_size is None else 2
    folds = assign_folds(
        open_labels(Y).chunks, len(is_test_fold), draw_seed(random_state), least_rows
    )
    _, folds = aligned(open_rows(X).chunks, folds)
    test = mark(map_chunks(is_test_fold.take, folds))
    sides = test.others(), test
    if data:
        return tuple(_take_dataset(data, side) for side in sides)
    return tuple(take(each, side) for each in (X, Y) for side in sides)


def _test_folds(test_size: float | None, n_splits: int, fold: int) -> Array:
    """Whether each fold is tested on."""
    if test_size is None:
        if check_count(fold, "fold", least=0) >= check_count(n_splits, "n_splits", least=2):
            raise ValueError(f"fold must be from 0 to {n_splits - 1}, not {fold}.")
        return np.arange(n_splits) == fold
    if fold:
        raise ValueError("Give test_size or fold, not both. For other rows, change random_state.")
    share = Fraction(round(100 * check_number(test_size, "test_size", 0.01, 0.99)), 100)
    n_tested, n_folds = share.as_integer_ratio()
    # Neighbouring folds share a rare label's rows, so the test folds are spread evenly among them.
    return np.arange(n_folds) * n_tested % n_folds < n_tested


def _take_dataset(data: Dataset, rows: Subset) -> Dataset:
    ids = None if data.ids is None else take(data.ids, rows)
    return replace(data, X=take(data.X, rows), Y=take(data.Y, rows), ids=ids)
