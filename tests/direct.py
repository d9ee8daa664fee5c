"""Slow, direct versions of the formulas in docs/methods.md, on dense arrays."""

from itertools import combinations

import numpy as np
from sklearn.feature_selection import f_classif
from sklearn.metrics import mutual_info_score, normalized_mutual_info_score


def levels(x):
    n, distinct = len(x), np.unique(x)
    if 2 * np.count_nonzero(x) <= n:
        return (x != 0).astype(int)
    cuts = distinct[1:]
    if len(distinct) > 8:
        count = int(min(max(n**0.5 / 5, 2), 8))
        cuts = {
            min(cuts, key=lambda c: abs((x < c).sum() - n * q / count)) for q in range(1, count)
        }
    return sum((x >= cut).astype(int) for cut in cuts) + np.zeros(n, int)


def all_levels(X):
    return np.column_stack([levels(x) for x in X.T])


def per_label(score, X, Y):
    """(M, L), with 0 for constant features and labels."""
    return np.array([[score(x, y) if np.ptp(x) and np.ptp(y) else 0.0 for y in Y.T] for x in X.T])


def information(X, Y):
    return per_label(mutual_info_score, all_levels(X), Y)


def anova(X, Y):
    return per_label(lambda x, y: f_classif(x[:, None], y)[0][0], X, Y)


def npmi(X, Y, weighted=True):
    def score(x, y):
        level, total = levels(x), 0.0
        for each in set(level) - set(level[x == 0]):
            joint = np.mean((level == each) & (y == 1))
            pmi = max(np.log(joint / np.mean(level == each) / y.mean()), 0) if joint else 0
            total += joint * pmi / -np.log(joint) if weighted and pmi else pmi
        return total

    return per_label(score, X, Y)


def relief(X, Y):
    extent = np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)

    def distance(a, b):
        if np.mean(X != 0) > 0.5:
            return (((a - b) / extent) ** 2).sum()
        return -a @ b / (np.linalg.norm(a) * np.linalg.norm(b) or 1)

    dy, df = [], []
    for i, (x, y) in enumerate(zip(X, Y, strict=True)):
        others = sorted(set(range(len(X))) - {i}, key=lambda j: (round(distance(x, X[j]), 9), j))
        for j in others[:10]:
            dy.append((y != Y[j]).sum() / max(y.sum() + Y[j].sum(), 1))
            df.append(abs(x - X[j]) / extent)
    dy, df = np.array(dy), np.array(df)
    return dy @ df / dy.sum() - (1 - dy) @ df / (1 - dy).sum()


def ranked(scores):
    return sorted(range(len(scores)), key=lambda j: (-round(scores[j], 11), j))


def top_list(scores, length, trim=False):
    floor = scores.mean() - scores.std() if trim else -np.inf
    best = [j for j in ranked(scores)[:length] if scores[j] > 1e-12 and scores[j] >= floor]
    return {j: 1 - rank / length for rank, j in enumerate(best)}


def layer_one(lists, threshold):
    """`lists` maps a tuple of scorers' names to their list."""

    def cosine(pair):
        a, b = (lists[name] for name in pair)
        norms = np.linalg.norm(list(a.values())) * np.linalg.norm(list(b.values()))
        return sum(a[j] * b.get(j, 0) for j in a) / (norms or 1)

    lists = dict(lists)
    while len(lists) > 1 and cosine(pair := max(combinations(lists, 2), key=cosine)) > threshold:
        a, b = (lists.pop(name) for name in pair)
        lists[pair[0] + pair[1]] = a | b | {j: (a[j] + b[j]) / 2 for j in a.keys() & b.keys()}
    return lists


def layer_two(lists, n_features):
    weights = np.zeros(n_features)
    for j in range(n_features):
        if holders := [each for each in lists if j in each]:
            asw = sum(each[j] for each in holders) / len(lists)
            sfw = [each[j] * asw * len(each) / max(each.values()) for each in holders]
            weights[j] = sum(sfw) / len(holders)
    return weights


def pairwise(X, order, k, limit):
    level, kept = all_levels(X), []
    for j in order:
        shared = (normalized_mutual_info_score(level[:, j], level[:, i]) for i in kept)
        if len(kept) < k and all(each < limit for each in shared):
            kept.append(j)
    return kept


def conditional(X, Y, weights, k):
    """Forward selection that refits a ridge regression for every candidate at every step."""
    X = X / np.sqrt((X**2).sum(axis=0) / np.maximum(np.count_nonzero(X, axis=0), 1) + 1e-300)
    X, Y = X - X.mean(axis=0), Y - Y.mean(axis=0)
    spreads = (Y**2).sum(axis=0)
    Y = Y / np.maximum(spreads, sorted(spreads, reverse=True)[:100][-1]) ** 0.25

    def explained(columns):
        A = X[:, columns]
        return (A.T @ Y * np.linalg.solve(A.T @ A + 5 * np.eye(len(columns)), A.T @ Y)).sum(axis=0)

    def merit(j):
        gains, left = explained([*kept, j]) - explained(kept), (Y**2).sum(axis=0) - explained(kept)
        return np.maximum(gains - 3 * left / len(X), gains / 100).sum() * weights[j] ** 0.125

    kept = []
    for _ in range(k):
        kept.append(max((j for j in np.flatnonzero(weights) if j not in kept), key=merit))
    return kept
