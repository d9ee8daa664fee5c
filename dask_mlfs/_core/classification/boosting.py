"""AdaBoost.MH with real-valued stumps (Schapire and Singer 2000).

The weight of a row and label is exp(-y F). F is a bias for the label, plus a step for each stump
that *fires* on the row: the row is on the side of it that does not hold zero. A round therefore
changes only the rows on which its stump fires, apart from a factor for each label. A row's weight
follows from the stumps and is never stored, so a round's tasks need only the data and the model.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from dask_mlfs._core.arrays.csr import Array, Matrix, Rows, rows_of, take_columns, to_csr
from dask_mlfs._core.arrays.levels import Levels
from dask_mlfs._core.jit import kernel

N_LEVELS = 32
_TIE = 1e-7
"""Wide, because a root turns rounding of 1e-16 about zero into 1e-8."""


class Stumps(NamedTuple):
    """A fitted model of T stumps."""

    features: Array
    """(T,)"""
    cuts: Array
    """(T,) the value from which a row is on the upper side, or NaN if any but zero is."""
    outputs: Array
    """(T, 2, L) for the lower and the upper side."""

    @property
    def row_bytes(self) -> int:
        return 24 * len(self.features)

    def scores(self, X: Matrix) -> Array:
        """(rows, L) the probability that the exponential loss implies."""
        columns, place = np.unique(self.features, return_inverse=True)
        values = take_columns(to_csr(X), columns).toarray()[:, place]
        upper = np.where(np.isnan(self.cuts), values != 0, values >= self.cuts)
        lower = self.outputs[:, 0]
        return expit(2 * (lower.sum(axis=0) + upper @ (self.outputs[:, 1] - lower)))


class Question(NamedTuple):
    """What a round asks of the data: the weights of the rows that hold one of some slots."""

    first: int
    stop: int
    """No slots at all means every row."""
    factor_of: Array
    """(slots,) each slot's row in `factors`, or -1."""
    factors: Array
    """(slots with steps, L) the exponential of their steps."""


def add_weights(
    question: Question, labels: range, sums: Array, chunk: tuple[csr_array, csr_array]
) -> None:
    """`sums` is (2, slots + 1, labels): positive and negative weights, by slot and in all.

    They leave out the bias.
    """
    factors = np.ascontiguousarray(question.factors[:, labels.start : labels.stop])
    slots, Y = map(rows_of, chunk)
    _add_weights(slots, Y, *question[:3], factors, labels.start, sums)


class Booster:
    """The state between rounds. Stump s is slot s, with the slots beyond it as seen from zero."""

    def __init__(self, levels: Levels, n_rows: int, n_labels: int) -> None:
        self._levels = levels
        self._possible = np.zeros(levels.n_slots, bool)
        self._possible[levels.indicator_slots(np.arange(len(levels.offsets)))[0]] = True
        self._smoothing = 1 / (n_rows * n_labels)
        self._sums = np.zeros((2, levels.n_slots + 1, n_labels))
        self._bias = np.zeros(n_labels)
        self._factor_of = np.full(levels.n_slots, -1, np.int32)
        self._factors = np.ones((0, n_labels))
        self._stumps: list[tuple[int, float, Array]] = []
        self._fired = range(0)
        self._change = np.ones((2, n_labels))

    @property
    def stumps(self) -> Stumps:
        return Stumps(*map(np.array, zip(*self._stumps, strict=True)))

    @property
    def loss(self) -> float:
        """The mean exponential loss."""
        return float((self._sums[:, -1] * self._scales).sum() * self._smoothing)

    def ask(self, afresh: bool) -> Question:
        """The rows that the last stump changed or, `afresh`, all rows, which clears rounding."""
        if afresh:
            self._take_step()
            self._sums[:], self._change[:], self._fired = 0, 2, range(0)
        return Question(self._fired.start, self._fired.stop, self._factor_of, self._factors)

    def hear(self, labels: range, sums: Array) -> None:
        """Take in the answer for some labels."""
        by_level = self._levels.by_level(sums[:, :-1].swapaxes(1, 2))
        if by_level.size:
            below = np.arange(self._levels.width) < self._levels.zero_level[:, None]
            from_top = by_level[..., ::-1].cumsum(axis=-1)[..., ::-1]
            by_level[:] = np.where(below, by_level.cumsum(axis=-1), from_top)
        _add_scaled(self._sums, sums, self._change - 1, labels.start)

    def add_stump(self) -> None:
        """Add the stump with the least Z, once `hear` has had every label."""
        self._take_step()
        scales = self._scales * self._smoothing / self.loss
        z = np.where(self._possible, _normalisers(self._sums), np.inf)
        best = int((z <= z.min() * (1 + _TIE)).argmax())
        inside = np.maximum(self._sums[:, best], 0) * scales
        outside = np.maximum(self._sums[:, -1] * scales - inside, 0)
        sides = np.array([outside, inside]) + self._smoothing
        outputs = np.log(sides[:, 0] / sides[:, 1]) / 2
        self._bias += outputs[0]
        self._change = np.exp(np.outer([-1, 1], outputs[1] - outputs[0]))

        levels, first_level = self._levels, len(self._levels.offsets)
        if best < first_level:
            self._fired = range(best, best + 1)
            self._stumps.append((best, np.nan, outputs))
            return
        index, level = divmod(best - first_level, levels.width)
        if level < levels.zero_level[index]:
            self._fired = range(best - level, best + 1)
            self._stumps.append((levels.binned[index], levels.cuts[index, level], outputs[::-1]))
        else:
            self._fired = range(best, best - level + levels.width)
            self._stumps.append((levels.binned[index], levels.cuts[index, level - 1], outputs))

    @property
    def _scales(self) -> Array:
        return np.exp(np.outer([-1, 1], self._bias))

    def _take_step(self) -> None:
        """Put the last stump into the factors. Its own question needed the weights before it."""
        self._factor_of = self._factor_of.copy()
        rows = self._factor_of[self._fired.start : self._fired.stop]
        new = np.count_nonzero(rows < 0)
        rows[rows < 0] = len(self._factors) + np.arange(new)
        self._factors = np.vstack([self._factors, np.ones((new, len(self._bias)))])
        self._factors[rows] *= self._change[1]


@kernel
def _add_weights(
    X: Rows,
    Y: Rows,
    first: int,
    stop: int,
    factor_of: Array,
    factors: Array,
    first_label: int,
    sums: Array,
) -> None:
    weights = np.empty(sums.shape[2])
    positive, negative = sums[0], sums[1]
    for row in range(len(X.indptr) - 1):
        slots = X.indices[X.indptr[row] : X.indptr[row + 1]]
        hits = 0
        for entry in range(len(slots)):
            hits += (slots[entry] >= first) & (slots[entry] < stop)
        if first < stop and not hits:
            continue
        weights[:] = 1
        for slot in slots:
            if factor_of[slot] >= 0:
                _multiply(weights, factors[factor_of[slot]])
        for label in Y.indices[Y.indptr[row] : Y.indptr[row + 1]]:
            own = label - first_label
            if 0 <= own < len(weights):
                weight, weights[own] = 1 / weights[own], 0
                positive[-1, own] += weight
                for slot in slots:
                    positive[slot, own] += weight
        _add(negative[-1], weights)
        for slot in slots:
            _add(negative[slot], weights)


@kernel
def _add(totals: Array, values: Array) -> None:
    for i in range(len(values)):
        totals[i] += values[i]


@kernel
def _multiply(totals: Array, values: Array) -> None:
    for i in range(len(values)):
        totals[i] *= values[i]


@kernel
def _add_scaled(totals: Array, sums: Array, scales: Array, first_label: int) -> None:
    for sign in range(2):
        scale = scales[sign, first_label:]
        for slot in range(sums.shape[1]):
            total, own = totals[sign, slot, first_label:], sums[sign, slot]
            for label in range(len(own)):
                total[label] += scale[label] * own[label]


@kernel
def _normalisers(sums: Array) -> Array:
    """(slots,) the sum of sqrt(W+ W-) over both sides and all labels. The bias cancels in it."""
    positive, negative = sums[0, -1], sums[1, -1]
    z, terms = np.empty(sums.shape[1] - 1), np.empty(len(positive))
    for slot in range(len(z)):
        up, down = sums[0, slot], sums[1, slot]
        for label in range(len(terms)):
            outside = (positive[label] - up[label]) * (negative[label] - down[label])
            terms[label] = np.sqrt(abs(up[label] * down[label])) + np.sqrt(abs(outside))
        z[slot] = terms.sum()
    return z
