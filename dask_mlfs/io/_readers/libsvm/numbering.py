"""Whether a source counts its columns from 0 or from 1, and how many it has."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from dask_mlfs.io._readers.common.numbered import count_from, first_number


class Seen(NamedTuple):
    """The numbers that some rows use."""

    zero: bool
    highest: int  # -1 if they use none.

    @classmethod
    def among(cls, numbers: np.ndarray) -> "Seen":
        return cls(not numbers.all(), int(numbers.max(initial=-1)))

    @classmethod
    def merge(cls, parts: Iterable["Seen"]) -> "Seen":
        zeros, highest = zip(*parts, strict=True)
        return cls(any(zeros), max(highest))


class Numbering(NamedTuple):
    first: int
    names: list[str]


def number_features(
    seen: Seen, declared: int | None, zero_based: bool | None, like: Sequence[str]
) -> Numbering:
    """Raises a `ValueError` that gives the cause, if the facts clash or do not suffice."""
    if zero_based is not None:
        first = 0 if zero_based else 1
        count = _count("feature", seen, first, declared)
        return Numbering(first, count_from(first_number(like, first), count))
    first = _first(seen, declared, like, usual=-1 if like else 1)
    if first < 0:
        raise ValueError(
            "nothing tells whether its features count from 0 or from 1, and a guess could shift "
            "them; pass zero_based=True or False (--zero-based, --no-zero-based)"
        )
    return Numbering(first, count_from(first, _count("feature", seen, first, declared)))


def number_labels(seen: Seen, declared: int | None, like: Sequence[str]) -> Numbering:
    first = _first(seen, declared, like, usual=0 if like else 1)
    return Numbering(first, count_from(first, _count("label", seen, first, declared)))


def _first(seen: Seen, declared: int | None, like: Sequence[str], usual: int) -> int:
    """The number of the first column: by proof, else as in `like`, else by custom."""
    if seen.zero:
        return 0
    if seen.highest == (len(like) if declared is None else declared):
        return first_number(like, 1) if declared is None else 1
    return first_number(like, usual if declared is None else 0)


def _count(kind: str, seen: Seen, first: int, declared: int | None) -> int:
    if seen.zero and first:
        raise ValueError(f"{kind}s are said to count from 1, but {kind} 0 is used")
    needed = max(seen.highest + 1 - first, 0)
    if declared is not None and needed > declared:
        raise ValueError(
            f"the header gives {declared:,} {kind}s, but they run from {first} to {seen.highest:,}"
        )
    return needed if declared is None else declared
