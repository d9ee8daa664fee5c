"""ML-MLM by its N x N formulas, in vectorised NumPy."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.metrics import euclidean_distances

POWERS = 2 ** np.linspace(3, 6, 61)


def label_scores(distances, Y, power):
    distances = np.maximum(np.abs(distances), 1e-12)
    weights = (distances / distances.min(axis=1, keepdims=True)) ** -power
    return weights @ Y / weights.sum(axis=1, keepdims=True)


def ranking_loss(Y, scores):
    rows, labels = np.nonzero(Y)
    own, earlier = scores[rows, labels][:, None], np.arange(Y.shape[1]) < labels[:, None]
    ahead = np.where(earlier, scores[rows] >= own, scores[rows] > own)
    wrong = (ahead & (Y[rows] == 0)).sum(axis=1)
    sizes = Y.sum(axis=1)[rows]
    return (wrong / np.maximum(sizes * (Y.shape[1] - sizes), 1)).sum() / Y.any(axis=1).sum()


class DirectMLM:
    def fit(self, X, Y, references=None, powers=POWERS):
        self.Y = Y = Y.astype(float)
        self.references = np.unique(X, axis=0) if references is None else references
        apart = euclidean_distances(self.references)[np.triu_indices(len(self.references), 1)]
        self.alpha = np.quantile(apart, 0.001, method="hazen")
        Dx, Dy = euclidean_distances(X, self.references), euclidean_distances(Y)
        solved = cho_solve(cho_factor(Dx.T @ Dx + self.alpha * np.eye(Dx.shape[1])), Dx.T)
        self.B = solved @ Dy
        leverage = (Dx * solved.T).sum(axis=1, keepdims=True)
        left_out = (Dx @ self.B - leverage * Dy) / (1 - leverage)
        self.losses = np.array([ranking_loss(Y, label_scores(left_out, Y, p)) for p in powers])
        self.power = powers[self.losses.round(12).argmin()]
        ordered = np.sort(label_scores(left_out, Y, self.power), axis=None)[::-1]
        self.threshold = ordered[int(Y.sum()) - 1 : int(Y.sum()) + 1].mean()
        return self

    def predict_proba(self, X):
        return label_scores(euclidean_distances(X, self.references) @ self.B, self.Y, self.power)
