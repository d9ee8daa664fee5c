"""Generated term-count matrices."""

from numbers import Integral, Real

import numpy as np
from sklearn.utils import check_scalar

from dask_mlfs.datasets._planting import GeneratedDataset, Planted, plan_rows, zipf


def make_matrix(
    n_samples: int = 10_000,
    n_features: int = 5_000,
    n_labels: int = 20,
    *,
    terms_per_row: float = 70,
    cardinality: float = 2.5,
    n_relevant: int | None = None,
    n_redundant: int | None = None,
    chunk_rows: int | None = None,
    random_state: int | None = 0,
) -> GeneratedDataset:
    """Generate a sparse multi-label term-count matrix of any size, lazily.

    Background terms follow Zipf's law. Relevant terms are background terms that also come up far
    more often under one label, and redundant terms are near copies of relevant ones.

    Parameters
    ----------
    n_samples, n_features, n_labels : int
        X has shape (n_samples, n_features), and Y has shape (n_samples, n_labels).
    terms_per_row : float
        The mean number of non-zeros in a row of X, from 1 to `n_features`.
    cardinality : float
        The mean number of labels of a row, from 1 to `n_labels`.
    n_relevant : int, optional
        How many relevant terms to share out evenly among the labels. By default five for each
        label, up to a quarter of the features.
    n_redundant : int, optional
        How many of the relevant terms have a near copy. By default a fifth.
    chunk_rows : int, optional
        Rows in a chunk, which has no effect on the data. By default a chunk of X is about 25 MB.
    random_state : int or None
        The seed. None draws a fresh one.

    Returns
    -------
    GeneratedDataset
        X and Y are Dask arrays of `csr_array` chunks, of float32 counts and int8 indicators.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> data = mlfs.datasets.make_matrix(100_000_000, 100_000, 100)
    >>> data.X.shape, len(data.relevant), len(data.redundant)
    ((100000000, 100000), 500, 100)
    """
    check_scalar(n_features, "n_features", Integral, min_val=1)
    check_scalar(n_labels, "n_labels", Integral, min_val=1)
    _check_mean("terms_per_row", terms_per_row, "n_features", n_features)
    _check_mean("cardinality", cardinality, "n_labels", n_labels)
    if n_relevant is None:
        n_relevant = min(5 * n_labels, n_features // 4)
    check_scalar(n_relevant, "n_relevant", Integral, min_val=0, max_val=n_features)
    most_redundant = min(n_relevant, n_features - n_relevant)
    if n_redundant is None:
        n_redundant = min(n_relevant // 5, most_redundant)
    check_scalar(n_redundant, "n_redundant", Integral, min_val=0, max_val=most_redundant)

    rng = np.random.default_rng(random_state)
    column_of_rank = rng.permutation(n_features)
    background = np.empty(n_features)
    background[column_of_rank] = zipf(n_features)

    # The copies take the rarest ranks, so that they seldom appear alone.
    others, redundant = np.split(column_of_rank, [n_features - n_redundant])
    # Like topic words, relevant terms are neither stop words nor next to unseen.
    n_common = min(int(10 * terms_per_row), (len(others) - n_relevant) // 2)
    relevant = rng.choice(others[n_common:][: 10 * n_relevant], n_relevant, replace=False)
    planted = Planted(
        relevant=relevant,
        relevant_labels=np.sort(np.arange(n_relevant) % n_labels),
        redundant=redundant.copy(),
        redundant_sources=rng.choice(relevant, n_redundant, replace=False),
    )
    planned = plan_rows(
        background,
        planted,
        n_samples=n_samples,
        n_labels=n_labels,
        terms_per_row=terms_per_row,
        cardinality=cardinality,
        chunk_rows=chunk_rows,
        rng=rng,
    )
    feature_names = [f"term{column}" for column in range(n_features)]
    label_names = [f"label{column}" for column in range(n_labels)]
    return GeneratedDataset(
        planned.count_matrix(), planned.label_matrix(), feature_names, label_names, *planted
    )


def _check_mean(name: str, mean: float, limit_name: str, limit: int) -> None:
    check_scalar(mean, name, Real)
    if not 1 <= mean <= limit:
        raise ValueError(
            f"{name}={mean} is impossible with {limit_name}={limit}. "
            f"Pass a value of {name} from 1 to {limit}."
        )
