"""The features that a selector must, and must not, select."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dask_mlfs._core.arrays.cleaning import ChunkPosition
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.text.terms import Analyzer, count_terms
from dask_mlfs._core.text.words import normalize
from dask_mlfs._markup import first_names

_WITH_PIECES = Analyzer("auto", (1, 1), True, [], 1, None, pieces=True)


def find_constraints(
    include: Any, exclude: Any, names: Array | None, width: int
) -> tuple[Array, Array]:
    """The columns to include, in the order given, and those to exclude."""
    wanted, unwanted = _as_list(include, "include"), _as_list(exclude, "exclude")
    by_name = [each for each in wanted + unwanted if isinstance(each, str)]
    if by_name and names is None:
        raise ValueError("X has no names for its columns, so include and exclude take numbers.")
    column_of = {name: at for at, name in enumerate(names)} if by_name and names is not None else {}
    included = [_column(each, column_of, width) for each in wanted]
    if absent := [str(each) for each, at in zip(wanted, included, strict=True) if at is None]:
        raise ValueError(
            f"include names what is not among the features ({first_names(absent)}). A term must "
            "be in "
            "enough documents for min_df, and a pair needs ngram_range=(1, 2)."
        )
    excluded = {_column(each, column_of, width) for each in unwanted} - {None}
    if both := excluded & set(included):
        raise ValueError(
            f"Feature {min(filter(None, both), default=0)} is both included and excluded."
        )
    if words := [each for each in unwanted if isinstance(each, str)]:
        excluded |= _made_of(words, column_of) - set(included)
    return np.array(list(dict.fromkeys(included)), int), np.array(list(excluded), int)


def _as_list(given: Any, name: str) -> list[Any]:
    if isinstance(given, str):
        raise ValueError(f"{name} must be a list of features, not one string. Write [{given!r}].")
    return [] if given is None else sorted(given) if isinstance(given, set) else list(given)


def _column(feature: Any, column_of: dict[str, int], width: int) -> int | None:
    if isinstance(feature, str):
        return column_of.get(feature, column_of.get(normalize(feature, lowercase=True)))
    if not isinstance(feature, int | np.integer) or not 0 <= feature < width:
        raise ValueError(f"{feature!r} is neither a feature's name nor from 0 to {width - 1}.")
    return int(feature)


def _made_of(phrases: Sequence[str], column_of: dict[str, int]) -> set[int]:
    """The terms through which a model could still see these words: their pairs and their pieces."""
    padded = {
        f" {each} " for phrase in phrases for each in (phrase, normalize(phrase, lowercase=True))
    }
    words = {each.strip() for each in padded if " " not in each.strip()}
    longer = padded - {f" {word} " for word in words}
    within = count_terms(np.array(sorted(words), object), _WITH_PIECES, ChunkPosition(0, 0)).terms
    # Of the parts of "e-mail" or "user_id=7", "e" and "7" are other features.
    parts = [term for term in within.to_pylist() if "*" in term or not term.isascii()]
    found = {column_of[term] for term in parts if term in column_of}
    for name, column in column_of.items():
        if " " in name and (
            not words.isdisjoint(name.split()) or any(each in f" {name} " for each in longer)
        ):
            found.add(column)
    return found
