"""The features that a selector must, and must not, select."""

import warnings
from collections import defaultdict
from collections.abc import Collection, Sequence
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


def find_constraints(
    include: Any, exclude: Any, names: Array | None, beside_terms: Sequence[str], width: int
) -> Constraints:
    """From features that are given by name or by column. See `Names` for `beside_terms`."""
    wanted, unwanted = _as_list(include, "include", width), _as_list(exclude, "exclude", width)
    by_name = any(isinstance(each, str) for each in wanted + unwanted)
    if not by_name:
        names, beside_terms = np.empty(0), ()
    if names is None:
        raise ValueError("X has no names for its columns, so include and exclude take numbers.")
    features = _Features(list(names), beside_terms)

    if absent := [each for each in wanted if not features.columns(each)]:
        raise ValueError(
            f"include names what is not among the features ({first_names(absent)}). A term must "
            "be in enough documents for min_df, and a pair needs ngram_range=(1, 2)."
        )
    included = dict.fromkeys(column for each in wanted for column in features.columns(each))
    if both := [each for each in unwanted if included.keys() & features.columns(each)]:
        raise ValueError(f"{both[0]!r} is both included and excluded.")

    excluded = {column for each in unwanted for column in features.columns(each)}
    absent = [each for each in unwanted if not features.columns(each)]
    if features.are_terms:
        excluded |= features.made_of([each for each in unwanted if isinstance(each, str)])
    # A list of words may well hold some that a corpus lacks. A column's name is then mistyped.
    if absent and not (features.are_terms and excluded):
        message = f"exclude names what is not among the features ({first_names(absent)})."
        warnings.warn(message, stacklevel=2)
    return Constraints(np.array([*included], int), np.array([*excluded - included.keys()], int))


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

    def __init__(self, names: list[str], beside_terms: Sequence[str]) -> None:
        n_terms = len(names) - len(beside_terms)
        self._others: dict[str, list[int]] = defaultdict(list)
        for column, source in enumerate(beside_terms, n_terms):
            for name in {source, names[column]}:
                self._others[name].append(column)
        names = names[:n_terms]
        self._column_of = {name: column for column, name in enumerate(names)}
        # Vectorizers sort their terms. In a table, "age group" is not made of "age".
        self.are_terms = bool(names) and all(one < other for one, other in pairwise(names))
        self._lowercase = all(name == name.lower() for name in names)

    def columns(self, feature: str | int) -> list[int]:
        """The name of a column beside the text stands for all its features, and for that term."""
        if not isinstance(feature, str):
            return [int(feature)]
        term = self._column_of.get(" ".join(self._words(feature)))
        return ([] if term is None else [term]) + self._others.get(feature, [])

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
        if entry in self._column_of or entry in self._others:
            return [entry]
        if spelling in self._column_of or WILDCARD in spelling or not self.are_terms:
            return [spelling]
        words, _ = split_words([spelling], lambda size: script_roles(size, symbols=False), False)
        return words.to_pylist()


def _runs_of_words(ngram: str) -> list[str]:
    words = ngram.split()
    return [" ".join(words[start:stop]) for start, stop in combinations(range(len(words) + 1), 2)]
