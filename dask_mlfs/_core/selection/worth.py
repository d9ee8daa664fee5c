"""The order of the features that follow the picks.

A feature's gain favours rare labels, and lets one label draw any number of features. Its *credit*
does neither. That is the information that it gives about the labels which count it among their best
terms, over all rows, and it falls with what each label's better terms have given.
"""

import numpy as np
from scipy.special import entr

from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.selection.conditional import LEAST_CREDIT
from dask_mlfs._core.selection.marginal import BEST_TERMS, Gains


def worth(gains: Gains, positives: Array, n_rows: int) -> Array:
    """(M,) the geometric mean of each feature's gain and credit, which is never quite 0."""
    labels, features, _, information = gains.best_terms
    order = np.lexsort((features, -information, labels))
    labels, features, information = labels[order], features[order], information[order]
    firsts = labels.searchsorted(labels)
    entropies = entr(positives / n_rows) + entr(1 - positives / n_rows)
    shares = information / entropies[labels]
    # Each range of features has sent a label's best, so the others must count for nothing.
    shares[np.arange(len(labels)) - firsts >= BEST_TERMS] = 0
    before = shares.cumsum() - shares
    credits = n_rows * entropies[labels] * shares / (1 + before - before[firsts]) ** 2
    credit = np.bincount(features, credits, len(gains.by_feature))
    return np.sqrt(gains.by_feature * (credit + LEAST_CREDIT * gains.by_feature))
