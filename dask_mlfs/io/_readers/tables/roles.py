"""Which columns are the text, the features and the labels: as told, or else where it is plain."""

import warnings
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dask_mlfs._core.text.other_columns import feature_names
from dask_mlfs.io._readers.common.interface import Column, Options
from dask_mlfs.io._readers.tables import cells
from dask_mlfs.io._readers.tables.columns import (
    TEXT_NAME,
    Mismatch,
    as_list,
    fold,
    is_id_name,
    is_number,
    is_unnamed,
    matches,
    select,
    select_with_field,
    show,
)
from dask_mlfs.io._readers.tables.labels.choice import (
    hold_names,
    named_labels,
    plain_labels,
    require_no_rejected,
)
from dask_mlfs.io._readers.tables.profile import (
    NUMERIC,
    Content,
    contents_of,
    holds_text,
    is_counter,
    nominal_columns,
    notation_of,
)
from dask_mlfs.io._readers.tables.vectors import vector_widths


class Roles(NamedTuple):
    """A table has `text`, `features` or both, and at most one of `flags` and `tags`."""

    text: list[str]
    text_field: str | None  # Where an object in that column has the text.
    features: list[str]
    nominal: set[str]  # Those of the features that are not numbers.
    vectors: dict[str, int]  # Those that are lists of numbers, and their lengths.
    flags: list[str]  # One 0/1 column for each label.
    tags: list[str]  # The columns that name each row's labels.
    tag_field: str | None  # Where the objects in those have the name.
    id: str | None
    zeros: tuple[str, ...]  # How the flags write 0.
    notation: cells.Notation
    missing: float

    @property
    def has_labels(self) -> bool:
        return bool(self.flags or self.tags)

    @property
    def numbered_features(self) -> list[str]:
        """`features`, with each vector as name[0], name[1], ..."""
        return [name for own in self.features for name in feature_names(own, self.width(own))]

    def width(self, feature: str) -> int:
        return self.vectors.get(feature, 1)

    @property
    def columns(self) -> list[str]:
        named = [*self.text, *self.features, *self.flags, *self.tags, self.id]
        return [name for name in dict.fromkeys(named) if name is not None]


def assign_roles(sample: pa.Table, options: Options, source: str) -> Roles:
    names = sample.column_names
    columns = dict(zip(names, map(cells.plain, sample.columns), strict=True))
    text, text_field = select_with_field(names, options.text, "text=")
    features = select(names, options.features, "features=")
    ids = select(names, options.id, "id=")[:1]
    if not text:
        text, text_field = _usual_text(names, options)
    if text and not features:
        features = _usual_others(names, options)
    features = [name for name in features if name not in text]

    taken = {*text, *features, *ids}
    contents = contents_of({name: column for name, column in columns.items() if name not in text})
    free = {name: content for name, content in contents.items() if name not in taken}
    named, field = named_labels(names, options, taken)
    labels = named or plain_labels(free, bool(text), options)
    if both := sorted(set(labels) & {*text, *features}):
        raise Mismatch(f"{show(both)} cannot be both labels and what they are learned from")
    for name in labels:
        free.pop(name, None)
    # Other columns do not stand in for those that were asked for.
    if options.skips_labels or (options.labels is not None and not named):
        labels = []
    listed = hold_names({name: contents[name] for name in labels}, columns, options)
    require_no_rejected(columns, labels)
    flags = [] if listed else labels

    if not text and not features:
        features = _known_features(free, options)
        text = [] if features else _plain_text(free)
        features = features or ([] if text else _plain_features(free, columns, source))
    widths = vector_widths({name: columns[name] for name in features})
    # A few rows may all lack a vector that the model reads.
    widths = {
        name: width
        for name, width in options.usual_others.items()
        if width > 1 and name in features
    } | widths
    single = {name: columns[name] for name in features if name not in widths}
    categories = {each.name for each in sample.schema if pa.types.is_dictionary(each.type)}
    nominal = _nominal(single, contents, categories if text else set(), options)
    numeric = {name: column for name, column in single.items() if name not in nominal}
    flag_words = cells.all_words({name: columns[name] for name in flags})
    writes_zero = cells.among(flag_words, cells.ZERO + cells.CROSSES).any()
    return Roles(
        text=text,
        text_field=text_field,
        features=features,
        nominal=nominal,
        vectors=widths,
        flags=flags,
        tags=labels if listed else [],
        tag_field=field,
        id=ids[0] if ids else None,
        zeros=cells.ZERO if writes_zero else cells.ZERO + cells.ZERO_BY_DEFAULT,
        notation=notation_of(numeric, options.decimal),
        missing=np.nan if text and options.missing is None else options.missing or 0.0,
    )


def _usual_text(names: list[str], options: Options) -> tuple[list[str], str | None]:
    """The columns that a model was trained on. Others do not stand in for them."""
    usual = list(options.usual_text)
    if set(usual) <= set(names):
        return usual, None
    with suppress(Mismatch):
        if (nested := select_with_field(names, usual, "text="))[1]:
            return nested
    nameless = all(map(is_number, usual)) or all(map(is_number, names))
    own = names if len(names) == 1 else matches(names, TEXT_NAME)
    if nameless and len(usual) == 1 and own:
        return own, None
    if 2 * len(set(names) & set(known_columns(options))) > max(len(names), 4):  # Its terms.
        return [], None
    raise Mismatch(
        f"the model reads its text from {show(usual)}, but the columns are {show(names)}. "
        "Pass text= (--text) to read other columns, or header=False (--no-header) if there is no "
        "header"
    )


def _usual_others(names: list[str], options: Options) -> list[str]:
    """The columns that a model reads beside its text."""
    usual = list(options.usual_others)
    if absent := [name for name in usual if name not in names]:
        raise Mismatch(
            f"the model reads {show(absent)} beside its text, but the columns are {show(names)}"
        )
    return usual


def _known_features(free: dict[str, Content], options: Options) -> list[str]:
    """The columns from which the features of `like` were made."""
    known = known_columns(options)
    found = [name for name in free if name in known]
    # A vocabulary may happen to hold a few columns' names.
    columns = {name.partition("=")[0] for name in known if not name.endswith("]")}
    return [] if holds_text(free) and 2 * len(found) < len(columns) else found


def _plain_text(free: dict[str, Content]) -> list[str]:
    if named := [name for name in free if fold(name) == TEXT_NAME]:
        return named
    free = {name: content for name, content in free.items() if not is_id_name(name)}
    prose = [name for name, content in free.items() if content is Content.PROSE]
    numeric = [name for name, content in free.items() if content in NUMERIC]
    if len(prose) > 1 or (prose and numeric):
        raise Mismatch(
            f"the columns of text are {show(prose)}, and those of numbers are {show(numeric)}. "
            "Pass text= (--text), features= (--features) or both, with the ones to learn from"
        )
    return prose


def _plain_features(
    free: dict[str, Content], columns: dict[str, pa.Array], source: str
) -> list[str]:
    skipped = {
        name for name, content in free.items() if content is Content.OTHER or is_id_name(name)
    }
    first = next(iter(columns))
    if first in free and first not in skipped and is_counter(columns[first]):
        skipped.add(first)
    features = [name for name in free if name not in skipped]
    if not features:
        raise Mismatch(
            f"no column is plainly text or a feature among {show(list(free))}; "
            "pass text= (--text) or features= (--features)"
        )
    if named := [name for name in free if name in skipped and not is_unnamed(name)]:
        message = f"{source}: identifiers, dates and nested columns are left out: {show(named)}"
        warnings.warn(message, stacklevel=2)
    return features


def _nominal(
    features: dict[str, pa.Array],
    contents: dict[str, Content],
    categories: set[str],
    options: Options,
) -> set[str]:
    if nested := [name for name, column in features.items() if pa.types.is_nested(column.type)]:
        raise Mismatch(f"{show(nested)} holds nested values that are not a list of numbers")
    known = known_columns(options) | {
        name: not width for name, width in options.usual_others.items()
    }
    nominal = nominal_columns(features, contents) | categories
    return {name for name in features if known.get(name, name in nominal)}


def given_columns(options: Options) -> list[Column]:
    """The names, globs and numbers that the user or a model gave."""
    given = [*as_list(options.text), *options.usual_text, *options.usual_others]
    given += as_list(options.features) + as_list(options.id)
    if isinstance(options.labels, str | list | tuple):
        given += as_list(options.labels)
    return given


def given_names(options: Options) -> list[str]:
    return [str(column) for column in given_columns(options) if not is_number(column)]


def known_columns(options: Options) -> dict[str, bool]:
    """The columns that the features of `like` may come from, and whether each is nominal."""
    names = options.like.feature_names if options.like else ()
    vectors = [name.rpartition("[")[0] for name in names if name.endswith("]")]
    nominal = {name.partition("=")[0]: True for name in names}
    return nominal | dict.fromkeys([*names, *vectors], False)
