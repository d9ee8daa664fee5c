"""The features that a selector must, and must not, select."""

import warnings
from collections.abc import Collection
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.text.characters import script_roles
from dask_mlfs._core.text.pieces import WILDCARD, cut_words
from dask_mlfs._core.text.words import normalize, split_words
from dask_mlfs._markup import first_names


class Constraints(NamedTuple):
    included: Array
    """Columns, in the order given."""
    excluded: Array


def find_constraints(include: Any, exclude: Any, names: Array | None, width: int) -> Constraints:
    """From features that are given by name or by column."""
    wanted, unwanted = _as_list(include, "include", width), _as_list(exclude, "exclude", width)
    by_name = any(isinstance(each, str) for each in wanted + unwanted)
    if by_name and names is None:
        raise ValueError("X has no names for its columns, so include and exclude take numbers.")
    features = _Features(list(names) if by_name and names is not None else [])

    included = [features.column(each) for each in wanted]
    if absent := [each for each, column in zip(wanted, included, strict=True) if column is None]:
        raise ValueError(
            f"include names what is not among the features ({first_names(absent)}). A term must "
            "be in enough documents for min_df, and a pair needs ngram_range=(1, 2)."
        )
    if both := [each for each in unwanted if features.column(each) in included]:
        raise ValueError(f"{both[0]!r} is both included and excluded.")

    excluded = {features.column(each) for each in unwanted} - {None}
    absent = [each for each in unwanted if features.column(each) is None]
    if features.are_terms:
        excluded |= features.made_of([each for each in unwanted if isinstance(each, str)])
    # A list of words may well hold some that a corpus lacks. A column's name is then mistyped.
    if absent and not (features.are_terms and excluded):
        message = f"exclude names what is not among the features ({first_names(absent)})."
        warnings.warn(message, stacklevel=2)
    return Constraints(
        np.array(list(dict.fromkeys(included)), int), np.array(list(excluded - set(included)), int)
    )


def _as_list(given: Any, name: str, width: int) -> list[Any]:
    if given is None:
        return []
    if isinstance(given, str) or not isinstance(given, Collection):
        raise ValueError(f"{name} must be a list of features, not {given!r}.")
    for each in given:
        is_number = isinstance(each, int | np.integer) and not isinstance(each, bool)
        if not (isinstance(each, str) or (is_number and 0 <= each < width)):
            raise ValueError(
                f"{name} has {each!r}, which is neither a name nor a column from 0 to {width - 1}."
            )
    return sorted(given, key=str) if isinstance(given, set | frozenset) else list(given)


class _Features:
    """Finds features by name, and terms however they were typed."""

    def __init__(self, names: list[str]) -> None:
        self._column_of = {name: column for column, name in enumerate(names)}
        # Vectorizers sort their terms. In a table, "age group" is not made of "age".
        self.are_terms = bool(names) and all(one < other for one, other in pairwise(names))
        self._lowercase = all(name == name.lower() for name in names)

    def column(self, feature: str | int) -> int | None:
        if not isinstance(feature, str):
            return int(feature)
        return self._column_of.get(" ".join(self._words(feature)))

    def made_of(self, entries: list[str]) -> set[int]:
        """The terms through which a model could still see these words and phrases."""
        words, phrases = set(), set()
        for entry in entries:
            if " " in entry.strip():
                phrases.add(" ".join(self._words(entry)))
            else:
                words.update(self._words(entry))
        whole = [word for word in words if WILDCARD not in word]
        pieces, _ = cut_words(pa.array(whole, pa.large_string()), np.ones(len(whole), bool))
        terms = words.union(phrases, pieces.to_pylist())
        return {
            column
            for name, column in self._column_of.items()
            if name in terms or (" " in name and not terms.isdisjoint(_runs_of_words(name)))
        }

    def _words(self, entry: str) -> list[str]:
        """As a vectorizer would split it, unless it is a feature's name as it stands."""
        spelling = normalize(entry, self._lowercase)
        if entry in self._column_of:
            return [entry]
        if spelling in self._column_of or WILDCARD in spelling or not self.are_terms:
            return [spelling]
        words, _ = split_words([spelling], lambda size: script_roles(size, symbols=False), False)
        return words.to_pylist()


def _runs_of_words(ngram: str) -> list[str]:
    words = ngram.split()
    return [" ".join(words[start:stop]) for start, stop in combinations(range(len(words) + 1), 2)]
