"""Which columns are the text, the features and the labels: as told, or else where it is plain."""

import os
import warnings
from contextlib import suppress
from numbers import Integral
from typing import NamedTuple

import pyarrow as pa

from dask_mlfs._core.text.other_columns import feature_names
from dask_mlfs.io._readers.common.interface import Column, Options
from dask_mlfs.io._readers.tables import cells
from dask_mlfs.io._readers.tables.columns import (
    LABEL_NAMES,
    RARER_LABEL_NAMES,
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
from dask_mlfs.io._readers.tables.profile import (
    NUMERIC,
    Content,
    contents_of,
    holds_text,
    is_counter,
    nominal_columns,
    notation_of,
    writes_zero,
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
    named, field = _named_labels(names, options, taken)
    labels = named or _plain_labels(free, bool(text), options)
    if both := sorted(set(labels) & {*text, *features}):
        raise Mismatch(f"{show(both)} cannot be both labels and what they are learned from")
    for name in labels:
        free.pop(name, None)
    # Other columns do not stand in for those that were asked for.
    if options.skips_labels or (options.labels is not None and not named):
        labels = []
    label_contents = {name: contents[name] for name in labels}
    listed = _hold_names(label_contents, columns, options.label_separator)
    _require_no_rejected(columns, labels)
    flags = [] if listed else labels

    if not text and not features:
        features = _known_features(free, options)
        text = [] if features else _plain_text(free)
        features = features or ([] if text else _plain_features(free, columns, source))
    widths = vector_widths({name: columns[name] for name in features})
    single = {name: columns[name] for name in features if name not in widths}
    nominal = _nominal(single, contents, options)
    numeric = {name: column for name, column in single.items() if name not in nominal}
    implied = () if writes_zero([columns[name] for name in flags]) else cells.ZERO_BY_DEFAULT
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
        zeros=cells.ZERO + implied,
        notation=notation_of(numeric, options.decimal),
        missing=options.missing,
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


def _hold_names(
    contents: dict[str, Content], columns: dict[str, pa.Array], mark: str | None
) -> bool:
    """Whether the columns hold the names of labels, and are not one label each."""
    columns = {name: columns[name] for name in contents}
    if mark is not None:
        return len(columns) == 1 or not set(contents.values()) <= {Content.FLAGS, Content.TICKS}
    if len(columns) == 1:
        [(name, content)] = contents.items()
        is_ticked = content is Content.TICKS and fold(name) not in LABEL_NAMES + RARER_LABEL_NAMES
        return content is not Content.FLAGS and not is_ticked
    if any(pa.types.is_nested(column.type) for column in columns.values()):
        return True
    if Content.FLAGS in contents.values():
        return False
    words = [cells.words(column, name).to_pylist() for name, column in columns.items()]
    filled = [name for name, own in zip(columns, words, strict=True) if any(own)]
    # Slots such as tag1, tag2 and tag3 give a row each name once. Flags repeat theirs.
    rows = [list(filter(None, row)) for row in zip(*words, strict=True)]
    repeats = sum(len(set(row)) < len(row) for row in rows)
    are_names = all(contents[name] not in (*NUMERIC, Content.TICKS) for name in filled)
    return len(set().union(*rows)) > 1 and are_names and 10 * repeats < len(rows)


def _named_labels(
    names: list[str], options: Options, taken: set[str]
) -> tuple[list[str], str | None]:
    """The columns that `labels=` means, and the field that it names in them, as in genres.name."""
    if options.labels is None and options.usual_labels:
        found, field = _named_labels(names, options._replace(labels=options.usual_labels), taken)
        # A number that meant the labels in a file with no header means nothing under a header.
        is_known = all(name in options.usual_labels or field for name in found)
        return (found, field) if is_known and taken.isdisjoint(found) else ([], None)
    labels = options.labels
    if isinstance(labels, os.PathLike):
        raise Mismatch("a Mulan XML file names ARFF's labels; for a table, name the columns")
    # Beside text that is given by number, a number is a column too. Otherwise it is a count.
    by_number = any(map(is_number, as_list(options.text)))
    if isinstance(labels, int | Integral) and not (by_number and labels >= 0):
        count = int(labels)
        if not 0 < abs(count) < len(names):
            raise Mismatch(f"a label count of {count} does not split the columns {show(names)}")
        return (names[:count] if count > 0 else names[count:]), None
    try:
        return select_with_field(names, labels, "labels=")
    except Mismatch:
        if options.needs_labels:
            raise
        return [], None


def _require_no_rejected(columns: dict[str, pa.Array], labels: list[str]) -> None:
    """In Prodigy's files, a row may say that its label is wrong."""
    if labels != ["label"] or "answer" not in columns or pa.types.is_nested(columns["label"].type):
        return
    rejects = cells.among(cells.words(columns["answer"], "answer"), ("reject",)).any()
    if rejects and len(columns["label"].unique()) > 1:
        raise Mismatch("rows whose answer is 'reject' do not have their label; leave them out")


def _plain_labels(free: dict[str, Content], has_text: bool, options: Options) -> list[str]:
    like = options.like
    features, labels = (set(like.feature_names), set(like.label_names)) if like else (set(), set())
    features = set() if has_text else features  # Terms are no columns of a table of text.
    free = {n: content for n, content in free.items() if n not in features and not is_id_name(n)}
    usual = [name for name in free if fold(name) in LABEL_NAMES]
    kinds = (Content.FLAGS,) if usual else (Content.FLAGS, Content.TICKS)
    flags = [name for name, content in free.items() if content in kinds]
    if not usual and not flags:
        usual = [name for name in free if fold(name) in RARER_LABEL_NAMES]
    if known := [name for name in free if name in labels and free[name] in NUMERIC + kinds]:
        return list(dict.fromkeys(known + flags))
    if len(usual) == 1 and not set(flags) - set(usual):
        return usual
    if flags and not usual:
        if (has_text or holds_text(free)) and Content.NUMBERS not in free.values():
            return flags
        # Class1 to Class14, say, beside other columns that are all of other names.
        stems = {name: fold(name).rstrip("0123456789") for name in free}
        if len(flags) > 1 and flags == [name for name in free if stems[name] == stems[flags[0]]]:
            return flags
    if not options.needs_labels:
        return usual[:1]
    raise Mismatch(
        f"which of the columns {show(list(free))} are the labels? Those with only 0 and 1 are "
        f"{show(flags)}. Pass labels= (--labels) with names, a glob or a count. If there is no "
        "header, pass numbers from 0, as in text=0, labels=1"
    )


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
    features: dict[str, pa.Array], contents: dict[str, Content], options: Options
) -> set[str]:
    if nested := [name for name, column in features.items() if pa.types.is_nested(column.type)]:
        raise Mismatch(f"{show(nested)} holds nested values that are not a list of numbers")
    known = known_columns(options) | dict(options.usual_others)
    nominal = nominal_columns(features, contents)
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
