"""Stratified partitions as real chunks."""

from typing import Any

from dask_mlfs._blocks.estimator import check_count, draw_seed
from dask_mlfs._blocks.inputs import deliver_rows, open_labels, open_rows
from dask_mlfs._passes.partitions import shuffle


def partition(X: Any, Y: Any, n_partitions: int = 4, random_state: Any = None) -> tuple[Any, Any]:
    """Move the rows, so that each chunk is one of the partitions that the ensembles would use.

    Each row belongs to the stratum of its rarest label, and each stratum is shared out evenly. The
    selectors do not need this: they give each row its partition where it lies.

    Parameters
    ----------
    X, Y : array, sparse matrix or frame, in memory or in Dask
    n_partitions : int
        Each partition must fit in one worker's memory.
    random_state : int, RandomState or None

    Returns
    -------
    X, Y : Dask arrays with `n_partitions` chunks of rows

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> X, y = mlfs.partition([[0], [1], [2], [3]], ["a", "a", "b", "b"], 2, random_state=0)
    >>> y.compute().tolist()
    ['a', 'b', 'a', 'b']
    """
    count = check_count(n_partitions, "n_partitions")
    sources = [open_rows(X), open_rows(Y)]
    moved = shuffle(sources, open_labels(Y), count, draw_seed(random_state))
    X, Y = (deliver_rows(own, like, lazily=True) for own, like in zip(moved, sources, strict=True))
    return X, Y
