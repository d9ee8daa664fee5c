"""The columns that come with documents, as features on the scale of tf-idf terms.

Such rows are a structured array. Its first field holds the documents. Each other field is a column
of numbers or of vectors, with NaN for none, or of nominal values as str, with "" for none.
"""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, hstack

from dask_mlfs._core.arrays.csr import Array, Matrix, to_csr
from dask_mlfs._core.arrays.scaling import rounded

NOMINAL = 0
"""The width of a nominal column."""
_BESIDE_A_TERM = " (column)"
_MOST_SQUARED_LENGTH = 0.1
"""Of one number or nominal value, where a document's terms have 1 together."""
_MOST_DEVIATIONS = 4
"""One outlier must not drown the terms of its row."""
_FEWEST_TO_TELL = 50
_MOST_ALONE = 0.9
"""The share of rows with a value of their own, from which a column teaches next to nothing."""


class Tally(NamedTuple):
    counts: Array
    """The rows in which it is not missing. There is an entry for each number in a row."""
    means: Array
    squares: Array
    """About the means."""
    values: Counter[tuple[str, str]]
    """The rows that have each nominal column and value."""

    def without_rare_values(self, fewest_rows: float) -> "Tally":
        common = {key: count for key, count in self.values.items() if count >= fewest_rows}
        return self._replace(values=Counter(common))

    def seldom_repeating(self) -> list[str]:
        """The nominal columns in which most rows have a value of their own, as with ids."""
        filled, alone = Counter[str](), Counter[str]()
        for (column, _), count in self.values.items():
            filled[column] += count
            alone[column] += count == 1
        return [
            column
            for column in sorted(filled)
            if alone[column] >= max(_FEWEST_TO_TELL, _MOST_ALONE * filled[column])
        ]


class OtherFeatures(NamedTuple):
    """An entry for each feature: year, embedding[0] or site=cooking. The nominal ones come last."""

    names: Array
    columns: Array
    widths: Array
    """How many numbers its column has in a row."""
    shifts: Array
    factors: Array
    limits: Array

    @classmethod
    def learn(cls, tally: Tally, dtype: np.dtype, terms: Array) -> Self:
        """Numbers are standardized. A vector weighs as much as the terms, and so may the rest."""
        widths = widths_of(dtype)
        n_single = sum(width <= 1 for width in widths.values())
        single = np.sqrt(min(_MOST_SQUARED_LENGTH, 1 / max(n_single, 1)))
        numbered = [
            (name, column) for column in widths for name in feature_names(column, widths[column])
        ]
        nominal = [(f"{column}={value}", column) for column, value in sorted(tally.values)]
        names, columns = np.array(numbered + nominal, object).reshape(-1, 2).T
        own_widths = np.array([widths[column] for column in columns], int)
        sizes = np.where(own_widths > 1, 1 / np.sqrt(own_widths.clip(1)), single)

        deviations = rounded(np.sqrt(tally.squares / tally.counts.clip(1)))
        varies = deviations > 1e-12 * np.abs(tally.means)
        inverse = np.divide(1, deviations, out=np.zeros(len(deviations)), where=varies)
        # The means' last digits depend on the chunking.
        shifts = np.round(tally.means * inverse, 4) * deviations
        taken = set(names.tolist()).intersection(terms.tolist())
        return cls(
            np.array([name + _BESIDE_A_TERM * (name in taken) for name in names], object),
            columns,
            own_widths,
            np.r_[shifts, np.zeros(len(nominal))],
            sizes * np.r_[inverse, np.ones(len(nominal))],
            sizes * _MOST_DEVIATIONS,
        )

    @classmethod
    def from_state(cls, state: dict[str, Any] | None) -> Self:
        """Those in a `TextVectorizer.state`, which may be none."""
        fields = (state or {}).get("others", {})
        types = (object, object, int, float, float, float)
        return cls(*map(np.array, (fields.get(name, ()) for name in cls._fields), types))

    @property
    def sizes(self) -> Array:
        """Each feature's value at one standard deviation, or where a row has its nominal value."""
        return self.limits / _MOST_DEVIATIONS

    def state(self) -> dict[str, list[Any]]:
        return {name: field.tolist() for name, field in self._asdict().items()}

    def take(self, kept: Array) -> "OtherFeatures":
        return OtherFeatures(*(field[kept] for field in self))

    def require_in(self, dtype: np.dtype) -> None:
        """Refuse rows that lack one of the columns, or hold something else in it."""
        found = widths_of(dtype)
        for column, width in dict(zip(self.columns, self.widths.tolist(), strict=True)).items():
            if column not in found:
                raise ValueError(
                    f"The model reads the column {column!r} beside the text. Give it a table "
                    "that has it, through mlfs.read(table, like=model)."
                )
            if found[column] != width:
                raise ValueError(
                    f"Column {column!r} has {_content(found[column])} in each row, and the model "
                    f"takes {_content(width)}."
                )

    def apply(self, rows: Array) -> csr_array:
        """An unknown nominal value counts as none, and a missing number as the mean."""
        names = [name.removesuffix(_BESIDE_A_TERM) for name in self.names]
        parts = []
        for column in dict.fromkeys(self.columns):
            own = np.flatnonzero(self.columns == column)
            width, wanted = int(self.widths[own[0]]), [names[at] for at in own]
            if width == NOMINAL:
                values = [name.removeprefix(f"{column}=") for name in wanted]
                parts.append(_indicate(rows[column], values, self.factors[own]))
                continue
            place_of = {name: place for place, name in enumerate(feature_names(column, width))}
            numbers = rows[column].reshape(len(rows), width)[:, [place_of[n] for n in wanted]]
            scaled = (numbers - self.shifts[own]) * self.factors[own]
            scaled[np.isnan(numbers)] = 0
            parts.append(to_csr(scaled.clip(-self.limits[own], self.limits[own])))
        return hstack(parts, "csr")


def widths_of(dtype: np.dtype) -> dict[str, int]:
    """Those of the columns after the documents. Documents alone have none."""
    return {
        name: NOMINAL if dtype[name].kind == "O" else int(np.prod(dtype[name].shape))
        for name in (dtype.names or ())[1:]
    }


def documents_of(rows: Array) -> Array:
    return rows[rows.dtype.names[0]] if rows.dtype.names else rows


def tally_columns(rows: Array) -> Tally:
    widths = widths_of(rows.dtype)
    numeric = [rows[name].reshape(len(rows), width) for name, width in widths.items() if width]
    numbers = np.hstack([np.empty((len(rows), 0)), *numeric])
    counts = (~np.isnan(numbers)).sum(axis=0)
    means = np.nansum(numbers, axis=0) / counts.clip(1)
    nominal = [name for name, width in widths.items() if width == NOMINAL]
    values = Counter((name, value) for name in nominal for value in rows[name] if value)
    return Tally(counts, means, np.nansum((numbers - means) ** 2, axis=0), values)


def merge_tallies(tallies: list[Tally]) -> Tally:
    own_counts = np.array([each.counts for each in tallies])
    own_means = np.array([each.means for each in tallies])
    counts = own_counts.sum(axis=0)
    means = (own_counts * own_means).sum(axis=0) / counts.clip(1)
    between_chunks = (own_counts * (own_means - means) ** 2).sum(axis=0)
    squares = sum(each.squares for each in tallies) + between_chunks
    return Tally(counts, means, squares, sum((e.values for e in tallies), Counter()))


def append_features(terms: csr_array, others: csr_array) -> csr_array:
    return hstack([terms, others], "csr", float)


def change_terms(change: Callable[[csr_array], csr_array], n_others: int, X: Matrix) -> csr_array:
    """X with its terms changed, and its last `n_others` features as they are."""
    X = to_csr(X)
    return append_features(change(X[:, :-n_others]), X[:, -n_others:]) if n_others else change(X)


def feature_names(column: str, width: int) -> list[str]:
    return [column] if width == 1 else [f"{column}[{place}]" for place in range(width)]


def _content(width: int) -> str:
    return {NOMINAL: "a word", 1: "a number"}.get(width, f"{width} numbers")


def _indicate(cells: Array, values: list[str], sizes: Array) -> csr_array:
    places = pc.index_in(pa.array(cells, pa.string()), pa.array(values, pa.string()))
    rows, columns = np.flatnonzero(places.is_valid()), places.drop_null().to_numpy()
    return csr_array((sizes[columns], (rows, columns)), (len(cells), len(values)))
