"""Naive Bayes over the levels of features. On 0/1 features it is `BernoulliNB(alpha=1)`."""

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array, slice_rows
from dask_mlfs._core.arrays.levels import Levels
from dask_mlfs._core.arrays.products import add_product


def add_inputs(labels: range, counts: Array, chunk: tuple[csr_array, csr_array]) -> None:
    """Count the rows that hold each input: among those with each of `labels`, and last among all.

    A chunk is its `with_labels` inputs, and Y.T.
    """
    inputs, members = chunk
    add_product(slice_rows(members, labels.start, labels.stop), inputs, counts[:-1])
    counts[-1] += np.bincount(inputs.indices, minlength=counts.shape[1])


def bayes_weights(joint: Array, totals: Array, labels: range, levels: Levels) -> Array:
    """Some columns of `Linear.weights`: the log-odds are linear in the slots."""
    constant = levels.n_slots
    indicators, owners = levels.indicator_slots(np.arange(len(levels.offsets)))
    weights = np.zeros((joint.shape[1], len(labels)))
    for place, label in enumerate(labels):
        inputs = np.r_[indicators, constant + 1 + np.arange(label)]
        variables = np.r_[owners, len(levels.offsets) + np.arange(label)]
        n_levels = np.bincount(variables) + 1
        for sign, counts in ((1, joint[place]), (-1, totals - joint[place])):
            n_rows = counts[constant]
            at_zero = n_rows - np.bincount(variables, counts[inputs]) + 1
            weights[inputs, place] += sign * np.log((counts[inputs] + 1) / at_zero[variables])
            prior = np.log(n_rows) if n_rows else -1e9
            weights[constant, place] += sign * (prior + np.log(at_zero / (n_rows + n_levels)).sum())
    return weights[: constant + 1]


def label_weights(label_pairs: csr_array, label: int) -> Array:
    """(L,) what it adds to each later label's log-odds that a row has this one."""
    counts, both = (slice_rows(label_pairs, at, at + 1).toarray()[0] for at in (0, label + 1))
    n_rows, own, positives, both = counts[0], both[0], counts[1:], both[1:]
    alone = own - both
    with_it = np.log((both + 1) / (positives - both + 1))
    return with_it - np.log((alone + 1) / (n_rows - positives - alone + 1))
