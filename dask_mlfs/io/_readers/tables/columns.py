"""Finding the columns that a user means."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from numbers import Integral

from dask_mlfs.io._readers.common.interface import Column

TEXT_NAME = "text"
LABEL_NAMES = ("labels", "label", "tags", "categories", "category", "genres", "topics", "classes")
RARER_LABEL_NAMES = ("subjects", "cats", "tag", "topic", "genre", "keywords")

_UNNAMED = re.compile(r"Unnamed: \d+|__index_level_\d+__")
_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|uuid|guid)|index|idx)|.*[a-z](Id|ID)")
_MOST_SHOWN = 12


class Mismatch(Exception):
    """A table does not fit the options that it was read with."""


def as_list(columns: Column | Sequence[Column] | None) -> list[Column]:
    if columns is None:
        return []
    return [columns] if isinstance(columns, str | int | Integral) else list(columns)


def fold(name: str) -> str:
    """A name without what retyping changes: its letter case and its stray spaces."""
    return " ".join(name.casefold().split())


def is_number(column: Column) -> bool:
    return not isinstance(column, str) or column.isdecimal()


def is_unnamed(name: str) -> bool:
    return bool(_UNNAMED.fullmatch(name))


def is_id_name(name: str) -> bool:
    return is_unnamed(name) or bool(_ID_NAME.fullmatch(name))


def show(names: Sequence[str]) -> str:
    shown = [repr(name[:40]) for name in names]
    if len(shown) > _MOST_SHOWN:
        half = _MOST_SHOWN // 2
        shown[half:-half] = [f"... {len(shown) - _MOST_SHOWN} more ..."]
    return ", ".join(shown) or "none"


def select(
    names: Sequence[str], wanted: Column | Sequence[Column] | None, option: str
) -> list[str]:
    """The names that `wanted` means: each is a name, a glob or a number from 0."""
    exact, chosen = set(names), []
    for column in as_list(wanted):
        found = [str(column)] if column in exact else matches(names, column)
        if not found:
            raise Mismatch(f"{option} names {column!r}, but the columns are {show(names)}")
        chosen += found
    return list(dict.fromkeys(chosen))


def select_with_field(
    names: Sequence[str], wanted: Column | Sequence[Column] | None, option: str
) -> tuple[list[str], str | None]:
    """`select`, and the field that a name such as genres.name means, unless it is a column's."""
    given = as_list(wanted)
    if len(given) == 1 and not matches(names, given[0]):
        column, _, field = str(given[0]).partition(".")
        if field and (found := matches(names, column)):
            return found, field
    return select(names, wanted, option), None


def as_known(names: Sequence[str], known: Sequence[str]) -> list[str]:
    """`names`, with those that are `known` but for case and spaces as they are known."""
    present, exact = set(names), set(known)
    by_plain_name = {fold(name): name for name in known if name not in present}
    return [name if name in exact else by_plain_name.pop(fold(name), name) for name in names]


def matches(names: Sequence[str], column: Column) -> list[str]:
    if isinstance(column, str):
        found = [name for name in names if fold(name) == fold(column)]
        found = found or [name for name in names if fnmatchcase(fold(name), fold(column))]
        if found or not is_number(column):
            return found
    return [names[int(column)]] if -len(names) <= int(column) < len(names) else []
