"""Rival selectors for 0/1 features, in plain SciPy. Each gives its k features, best first."""

import numpy as np
from scipy.special import entr, xlogy


def mutual_information(A, B):
    """Between each 0/1 column of A and each of B."""
    n = A.shape[0]
    both = A.T @ B
    both = both.toarray() if hasattr(both, "toarray") else both
    a, b = np.asarray(A.sum(axis=0))[:, None], np.asarray(B.sum(axis=0))[None]
    cells = (both, a - both, b - both, n - a - b + both)
    margins = xlogy(a, a) + xlogy(n - a, n - a) + xlogy(b, b) + xlogy(n - b, n - b)
    return (sum(xlogy(cell, cell) for cell in cells) - margins) / n + np.log(n)


def summed_mi(X, Y, k):
    return np.argsort(-mutual_information(X, Y).sum(axis=1), kind="stable")[:k]


def max_mi(X, Y, k):
    return np.argsort(-mutual_information(X, Y).max(axis=1), kind="stable")[:k]


def round_robin_mi(X, Y, k):
    scores = mutual_information(X, Y[:, Y.any(axis=0)])
    scores = scores[:, np.argsort(-scores.max(axis=0), kind="stable")]  # Strongest label first.
    chosen = []
    for turn in range(k):
        chosen.append(scores[:, turn % scores.shape[1]].argmax())
        scores[chosen[-1]] = -np.inf
    return np.array(chosen)


def mrmr(X, Y, k):
    return _greedy(X, Y, k, lambda relevance, shared, n: relevance - shared / max(n, 1))


def scls(X, Y, k):
    share = X.mean(axis=0)
    entropy = np.maximum(entr(share) + entr(1 - share), 1e-12)
    return _greedy(X, Y, k, lambda relevance, shared, _: relevance * (1 - shared / entropy))


def _greedy(X, Y, k, merit):
    X = X.tocsc()
    relevance, shared = mutual_information(X, Y).sum(axis=1), np.zeros(X.shape[1])
    unused = X.sum(axis=0) > 0
    chosen = []
    for n in range(k):
        chosen.append(np.where(unused, merit(relevance, shared, n), -np.inf).argmax())
        unused[chosen[-1]] = False
        shared += mutual_information(X, X[:, [chosen[-1]]])[:, 0]
    return np.array(chosen)


RIVALS = {
    "summed MI": summed_mi,
    "max MI": max_mi,
    "round-robin MI": round_robin_mi,
    "mRMR": mrmr,
    "SCLS": scls,
}
