"""Drawing the labels and the term counts of generated rows.

Each row has a random stream of its own, found from a key and the row's number, so any range of
rows can be drawn alone and comes out the same.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.hashing import GOLDEN_GAMMA, scramble
from dask_mlfs._core.jit import kernel

PARTNER_RATE = 0.25  # How often a row's next label is the partner of its last: 0 and 1, 2 and 3...
COPY_RATE = 0.95  # How often a redundant term comes along with the term that it copies.
NO_COPY = -1


class Urn(NamedTuple):
    """Weighted items, of which each row holds `per_row` distinct ones on average.

    `keep` and `alias` are Walker's table: pick a slot, then take its own item or its alias.
    """

    key: np.uint64
    per_row: float
    keep: np.ndarray
    alias: np.ndarray


class Signal(NamedTuple):
    """Label l adds `terms[starts[l]:starts[l + 1]]` at their `rates`; term t adds `copies[t]`."""

    starts: np.ndarray
    terms: np.ndarray
    rates: np.ndarray
    copies: np.ndarray


def fill_urn(weights: np.ndarray, per_row: float, rng: np.random.Generator) -> Urn:
    """An urn whose items come up in proportion to their positive `weights`."""
    key = np.uint64(rng.bit_generator.random_raw())
    return Urn(key, float(per_row), *_alias_table(weights / weights.mean()))


def draw_labels(labels: Urn, rows: range) -> csr_array:
    """The int8 label matrix of `rows`."""
    indptr = _row_bounds(labels, rows.start, len(rows))
    indices = _draw_labels(labels, rows.start, indptr)
    ones = np.ones(len(indices), np.int8)
    Y = csr_array((ones, indices, indptr), shape=(len(rows), len(labels.keep)))
    Y.sort_indices()
    return Y


def draw_terms(labels: Urn, terms: Urn, signal: Signal, rows: range) -> csr_array:
    """The float32 count matrix of `rows`, in canonical form."""
    Y = draw_labels(labels, rows)
    indptr = _row_bounds(terms, rows.start, len(rows))
    data, indices = _draw_terms(terms, signal, rows.start, indptr, Y.indptr, Y.indices)
    return csr_array((data, indices, indptr), shape=(len(rows), len(terms.keep)))


def _alias_table(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Vose's method: top up each slot that holds less than 1 from one that holds more."""
    mass, alias = weights.tolist(), list(range(len(weights)))
    light, heavy = np.flatnonzero(weights < 1).tolist(), np.flatnonzero(weights >= 1).tolist()
    while light and heavy:
        slot, donor = light.pop(), heavy[-1]
        alias[slot] = donor
        mass[donor] -= 1 - mass[slot]
        if mass[donor] < 1:
            light.append(heavy.pop())
    return np.array(mass, np.float32), np.array(alias, np.int32)


@kernel
def _uniform(stream: np.ndarray) -> float:
    """Advance the SplitMix64 state in `stream[0]`, and give a number in [0, 1)."""
    stream[0] += GOLDEN_GAMMA
    return np.int64(scramble(stream[0]) >> np.uint64(11)) * 2.0**-53


@kernel
def _begin_row(urn: Urn, row: int, stream: np.ndarray) -> int:
    """Point `stream` at `row` and draw the row's size: triangular, from 1 to the urn's size."""
    stream[0] = scramble(urn.key + np.uint64(row) * GOLDEN_GAMMA)
    spread = min(urn.per_row - 1, len(urn.keep) - urn.per_row)
    size = urn.per_row + spread * (_uniform(stream) - _uniform(stream))
    return int(size) + (_uniform(stream) < size % 1)  # Rounding at random keeps the mean.


@kernel
def _pick(keep: np.ndarray, alias: np.ndarray, uniform: float) -> int:
    position = uniform * len(keep)
    slot = int(position)
    kept = position - slot < keep[slot]
    return alias[slot] + kept * (slot - alias[slot])  # A branch here would often be mispredicted.


@kernel
def _row_bounds(urn: Urn, first_row: int, n_rows: int) -> np.ndarray:
    stream = np.empty(1, np.uint64)
    indptr = np.zeros(n_rows + 1, np.int32)
    for row in range(n_rows):
        indptr[row + 1] = indptr[row] + _begin_row(urn, first_row + row, stream)
    return indptr


@kernel
def _draw_labels(urn: Urn, first_row: int, indptr: np.ndarray) -> np.ndarray:
    stream = np.empty(1, np.uint64)
    indices = np.empty(indptr[-1], np.int32)
    last_row_of = np.full(len(urn.keep), -1)
    for row in range(len(indptr) - 1):
        _begin_row(urn, first_row + row, stream)
        filled = indptr[row]
        while filled < indptr[row + 1]:
            label = _pick(urn.keep, urn.alias, _uniform(stream))
            if filled > indptr[row] and _uniform(stream) < PARTNER_RATE:
                label = indices[filled - 1] ^ 1
            if label < len(urn.keep) and last_row_of[label] != row:
                last_row_of[label] = row
                indices[filled] = label
                filled += 1
    return indices


@kernel
def _draw_terms(
    urn: Urn,
    signal: Signal,
    first_row: int,
    indptr: np.ndarray,
    label_indptr: np.ndarray,
    label_indices: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Fill each row with the terms of its labels, then with background terms until it is full."""
    keep, alias, copies = urn.keep, urn.alias, signal.copies
    stream = np.empty(1, np.uint64)
    data, indices = np.empty(indptr[-1], np.float32), np.empty(indptr[-1], np.int32)
    counts, seen = np.zeros(len(keep), np.int32), np.empty(len(keep), np.int32)

    def add(term: int, filled: int, size: int) -> int:
        while filled < size:
            seen[filled] = term
            filled += counts[term] == 0
            counts[term] += 1
            term = copies[term]
            if term == NO_COPY or _uniform(stream) >= COPY_RATE:
                break
        return filled

    for row in range(len(indptr) - 1):
        size, filled = _begin_row(urn, first_row + row, stream), 0
        for label in label_indices[label_indptr[row] : label_indptr[row + 1]]:
            for planted in range(signal.starts[label], signal.starts[label + 1]):
                # Words come in bursts: each mention is followed by another at half the rate.
                rate = signal.rates[planted]
                while _uniform(stream) < rate:
                    filled = add(signal.terms[planted], filled, size)
                    rate /= 2
        while filled < size:
            filled = add(_pick(keep, alias, _uniform(stream)), filled, size)

        for term in seen[:size]:
            position = indptr[row] + _count_below(seen, size, term)
            indices[position], data[position] = term, counts[term]
            counts[term] = 0
    return data, indices


@kernel
def _count_below(values: np.ndarray, size: int, limit: int) -> int:
    """Sorting by this is quadratic, but it vectorises, so it is the fast way for short rows."""
    below = np.int32(0)
    for index in range(size):
        below = np.int32(below + (values[index] < limit))
    return int(below)
