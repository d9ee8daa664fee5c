"""From the tables of one source to a dataset, whatever their format."""

import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from operator import attrgetter
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._errors import BadLine, ReadError
from dask_mlfs.io._files import File
from dask_mlfs.io._readers.common.interface import Options
from dask_mlfs.io._readers.common.parsing import Part
from dask_mlfs.io._readers.common.splitting import KnownLines
from dask_mlfs.io._readers.common.stacking import Getter, Kind, stack_blocks
from dask_mlfs.io._readers.tables.columns import Mismatch, as_known, fold, show
from dask_mlfs.io._readers.tables.labels.names import settle_labels
from dask_mlfs.io._readers.tables.labels.repeats import gather_repeated_rows
from dask_mlfs.io._readers.tables.nominal import plan_expansion
from dask_mlfs.io._readers.tables.roles import Roles, assign_roles, known_columns

_MOST_DENSE_VALUES = 100
Work = TypeVar("Work")


class Table(NamedTuple, Generic[Work]):
    """A file whose columns are known."""

    file: File
    names: list[str]
    sample: Callable[[], pa.Table]  # The first rows, which no block size changes.
    plan: Callable[[Roles, list[str]], Work]  # It is told the file's names for `Roles.columns`.


def read_tables(
    files: Sequence[File],
    options: Options,
    open_table: Callable[[File, Options], Table[Work]],
    parse: Callable[[list[Work], Options], list[Part]],
) -> Dataset:
    tables = []
    for file in files:
        with _blaming(file):
            table = open_table(file, options)
            if repeated := [name for name, n in Counter(table.names).items() if n > 1]:
                raise Mismatch(f"more than one column is named {show(repeated)}")
        if table.names:
            tables.append(table)
    if not tables:
        raise ReadError(files[0].name, None, "the file is empty")

    for first in tables:
        with _blaming(first.file):
            if len(sample := first.sample()):
                break
    with _blaming(first.file):
        if not len(sample):
            raise Mismatch(f"no row follows the header, which has {show(first.names)}")
        sample = sample.rename_columns(as_known(first.names, _known_names(options)))
        roles = assign_roles(sample, options, first.file.name)
        parts = parse([table.plan(roles, _own_names(table, roles)) for table in tables], options)
        kind, feature_names, features = _settle_features(parts, roles, options)
        labels = settle_labels(parts, roles, options)
        for names in (feature_names, labels.names):
            _warn_of_twins(names, first.file)
        data = stack_blocks(parts, kind, feature_names, labels.names, features, labels.get)
        if roles.text and labels.one_a_row and not any(part.unlabelled for part in parts):
            data = gather_repeated_rows(data, must_differ=options.label_separator is None)
    text_columns = _with_field(roles.text, roles.text_field)
    label_columns = _with_field(roles.tags, roles.tag_field) or roles.flags
    return replace(data, text_columns=text_columns or None, label_columns=label_columns or None)


def _with_field(columns: list[str], field: str | None) -> list[str]:
    return [f"{name}.{field}" if field else name for name in columns]


@contextmanager
def _blaming(file: File) -> Iterator[None]:
    try:
        yield
    except Mismatch as error:
        raise ReadError(file.name, None, str(error)) from None
    except BadLine as bad:
        raise KnownLines(file, 1).locate(bad) from None


def _warn_of_twins(names: list[str], file: File) -> None:
    """Names are kept as typed, so a slip of the hand makes a column of its own."""
    forms = {name: fold(unicodedata.normalize("NFKC", name)).rstrip(".") for name in names}
    uses = Counter(forms.values())
    if twins := sorted((name for name in names if uses[forms[name]] > 1), key=forms.__getitem__):
        message = f"{file.name}: these names are nearly the same, and are kept apart: {show(twins)}"
        warnings.warn(message, stacklevel=2)


def _known_names(options: Options) -> list[str]:
    labels = options.like.label_names if options.like else ()
    usual = [*options.usual_text, *options.usual_others, *options.usual_labels]
    return [*known_columns(options), *labels, *usual]


def _own_names(table: Table, roles: Roles) -> list[str]:
    own = dict(zip(as_known(table.names, roles.columns), table.names, strict=True))
    if lacking := [name for name in roles.columns if name not in own]:
        cause = f"it lacks {show(lacking)} of the first file; its columns are {show(table.names)}"
        raise ReadError(table.file.name, None, cause)
    return [own[name] for name in roles.columns]


def _settle_features(
    parts: list[Part], roles: Roles, options: Options
) -> tuple[Kind, list[str], Getter]:
    if roles.text:
        return _row_type(roles) if roles.features else "text", [], attrgetter("X")
    if not roles.nominal:
        return "dense", roles.numbered_features, attrgetter("X")
    expansion = plan_expansion(roles, [part.summary for part in parts], options.like is not None)
    wide = len(expansion.names) - len(expansion.targets) > _MOST_DENSE_VALUES
    return "sparse" if wide else "dense", expansion.names, expansion.apply


def _row_type(roles: Roles) -> np.dtype:
    """For text with other columns."""
    others = [
        (name, object) if name in roles.nominal else (name, float, (roles.width(name),))
        for name in roles.features
    ]
    return np.dtype([(roles.text[0], object), *others])
