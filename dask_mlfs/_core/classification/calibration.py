"""From an SVM's margins to probabilities, fitted on held-out rows.

First each label's margin is stretched and shifted, by amounts that are linear in the log of its
share of the rows: a rare label's margins are timid, and its own few rows could not say by how much.
Then one rising curve, the same for all labels, turns the result into log-odds. A straight line
would not do: the squared hinge crowds all the hopeless labels just below the merely unlikely.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.classification.decisions import Ranked

USUAL_SLOPE = 4.0
"""Log-odds for each unit of margin, where too few rows are held out to tell."""
KNOTS = np.array([-1e6, -6, -4, -3, -2, -1, 0, 1.5, 1e6])
_TOP = 5
_LEAST_SLOPE = 0.05
_STEPS_PER_UNIT = 20


class Calibration(NamedTuple):
    """A label's probability is the `curve` at ``slope * margin + offset``, and a half at 0."""

    slopes: Array
    offsets: Array
    curve: Array
    """(2, knots) decision values, and their log-odds. It is straight between them."""

    @classmethod
    def usual(cls, n_labels: int) -> "Calibration":
        return cls(np.full(n_labels, USUAL_SLOPE), np.zeros(n_labels), np.array([KNOTS, KNOTS]))

    def decisions(self, ranked: Ranked) -> Array:
        return ranked.scores * self.slopes[ranked.labels] + self.offsets[ranked.labels]


def to_probabilities(decisions: Array, curve: Array) -> Array:
    """Follow a `Calibration.curve`."""
    return expit(np.interp(decisions, *curve))


def to_decisions(probabilities: Array, curve: Array) -> Array:
    """The reverse of `to_probabilities`."""
    return np.interp(logit(probabilities.clip(0, 1)), *curve[::-1])


def calibrate(margins: Ranked, scored: Array, shares: Array) -> Calibration:
    """Only the margins that are `scored` count. `shares` are each label's share of all rows."""
    trials = scored * margins.weights[:, None] / (margins.weights.mean() or 1)
    commonness = np.log(shares) - np.log(shares) @ shares / shares.sum()
    slopes, offsets = _fit_lines(margins, trials, commonness)
    decisions = Calibration(slopes, offsets, KNOTS).decisions(margins)
    log_odds = _fit_curve(decisions, trials * margins.hits, trials)
    even = np.interp(0, log_odds, KNOTS)
    return Calibration(slopes, offsets - even, np.array([KNOTS - even, log_odds]))


def _fit_lines(margins: Ranked, trials: Array, commonness: Array) -> tuple[Array, Array]:
    """On each row's few best labels, which are the ones that people see.

    Those do not show the margin of -1, where a row has nothing to do with a label. If held-out rows
    have near-copies, a rare label is right whenever it is among them, and its line would be flat
    and high. So at -1, no label may be likelier than a commoner one.
    """
    scores, common = margins.scores[:, :_TOP], commonness[margins.labels[:, :_TOP]]
    inputs = np.stack([scores, scores * common, np.ones_like(scores), common], axis=-1)
    weights = trials[:, :_TOP].ravel()
    hits = weights * margins.hits[:, :_TOP].ravel()
    usual, trust = np.array([USUAL_SLOPE, 0, 0, 0]), np.array([0.05, 1, 0.05, 1])
    found = _fit_logistic(inputs.reshape(-1, 4), hits, weights, usual, trust)
    if found[3] < found[1]:
        tied = np.stack([scores, (scores + 1) * common, np.ones_like(scores)], axis=-1)
        found = _fit_logistic(tied.reshape(-1, 3), hits, weights, usual[:3], trust[:3])[
            [0, 1, 2, 1]
        ]
    slopes = np.maximum(found[0] + found[1] * commonness, max(found[0] / 4, _LEAST_SLOPE))
    return slopes, found[2] + found[3] * commonness


def _fit_curve(decisions: Array, hits: Array, trials: Array) -> Array:
    """The log-odds at the `KNOTS`."""
    steps, step = np.unique(
        (decisions.clip(-30, 30) * _STEPS_PER_UNIT).round(), return_inverse=True
    )
    hits, trials = (np.bincount(step.ravel(), each.ravel()) for each in (hits, trials))

    def spans(values: Array) -> Array:
        """How far the way from 0 to each value runs between each two knots; then a constant."""
        run = values[:, None].clip(KNOTS[:-1], KNOTS[1:]) - np.clip(0, KNOTS[:-1], KNOTS[1:])
        return np.column_stack([run, np.ones(len(values))])

    usual = np.r_[np.ones(len(KNOTS) - 1), 0]
    found = _fit_logistic(
        spans(steps / _STEPS_PER_UNIT), hits, trials, usual, np.full(len(usual), 4)
    )
    found[:-1] = found[:-1].clip(_LEAST_SLOPE)
    return spans(KNOTS) @ found


def _fit_logistic(inputs: Array, hits: Array, trials: Array, usual: Array, trust: Array) -> Array:
    """Logistic regression by Newton's method, with a penalty for leaving the `usual` weights."""

    def loss(weights: Array) -> float:
        log_odds = inputs @ weights
        penalty = trust @ (weights - usual) ** 2 / 2
        return trials @ np.logaddexp(0, log_odds) - hits @ log_odds + penalty

    weights, least = usual, loss(usual)
    for _ in range(100):
        shares = expit(inputs @ weights)
        gradient = (trials * shares - hits) @ inputs + trust * (weights - usual)
        hessian = (inputs.T * (trials * shares * (1 - shares))) @ inputs + np.diag(trust)
        step = np.linalg.solve(hessian, gradient)
        if gradient @ step < 1e-6:
            break
        while (tried := loss(weights - step)) > least:
            step = step / 2
        weights, least = weights - step, tried
    return weights.copy()
