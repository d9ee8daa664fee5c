"""Columns that have numbers and no names."""

from collections.abc import Sequence

# Each column gets a name in memory, which takes 1 GB at the limit for features.
MOST = {"features": 2**24, "labels": 2**22}


def first_number(names: Sequence[str], default: int) -> int:
    """Whether `names` count from 0 or from 1, or `default` if they are not a count."""
    counts = len(names) > 0 and names[0] in ("0", "1") and all(map(str.isdecimal, names))
    return int(names[0]) if counts else default


def count_from(first: int, count: int) -> list[str]:
    return list(map(str, range(first, first + count)))
