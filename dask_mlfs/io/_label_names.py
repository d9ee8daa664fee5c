"""Readable names for labels that are ids, such as subject URIs."""

import codecs
import os
import re
import reprlib
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence

from dask_mlfs.io._errors import BadLine, ReadError
from dask_mlfs.io._files import File
from dask_mlfs.io._readers.tables.dialect import Dialect, Record
from dask_mlfs.io._storage import Location, StorageOptions

_ID_HEADING = re.compile(r"id|uri", re.I)
_NAME_HEADING = re.compile(r"name|label|label_[a-z]{2,3}", re.I)
_CODE = re.compile(r"\S*[\d:]\S*")

Pair = tuple[str, str]


def read_label_names(
    source: Location | Mapping[str, str],
    labels: Sequence[str] = (),
    *,
    may_be_named: bool = False,
    storage_options: StorageOptions = None,
) -> dict[str, str]:
    """Each id's name, from a mapping, or from CSV or TSV with an id and a name in each row.

    A header such as `name,id`, or Annif's `uri,notation,label_en`, tells which column is which.
    Otherwise the ids are in the column that holds the `labels`, or with none given, in the first.
    Labels that `may_be_named` already, as a model's, could be in either, and so tell less.

    An id with several names has the first. A name that several ids have gets its id after it.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> mlfs.io.read_label_names({"p1": "oil", "p2": "bank", "p3": "bank"})
    {'p1': 'oil', 'p2': 'bank (p2)', 'p3': 'bank (p3)'}
    """
    if isinstance(source, str | os.PathLike):
        pairs = _read_pairs(File.at(source, storage_options), labels, may_be_named)
    else:
        pairs = list(source.items())
    names: dict[str, str] = {}
    for key, name in pairs:
        if name := str(name).strip():
            names.setdefault(_bare(str(key)), name)
    uses = Counter(names.values())
    return {key: name if uses[name] == 1 else f"{name} ({key})" for key, name in names.items()}


def name_labels(labels: Sequence[str], names: Mapping[str, str]) -> list[str]:
    """Each label's name, or the label itself if it has none. They stay distinct."""
    unnamed = {label for label in labels if _bare(label) not in names}
    if labels and len(unnamed) == len(labels) and unnamed.isdisjoint(names.values()):
        warnings.warn(
            f"No label has a name: the labels are {reprlib.repr(list(labels))}, and the names are "
            f"for {reprlib.repr(list(names))}.",
            stacklevel=3,
        )
    named = []
    for label in labels:
        name = names.get(_bare(label), label)
        named.append(f"{name} ({label})" if name in unnamed and name != label else name)
    return named


def _bare(label: str) -> str:
    """A URI is the same with or without its brackets."""
    label = label.strip()
    return label[1:-1] if label.startswith("<") and label.endswith(">") else label


def _read_pairs(file: File, labels: Sequence[str], may_be_named: bool) -> list[Pair]:
    rows = _read_rows(file)
    ids, names = _headed(rows[0], _ID_HEADING), _headed(rows[0], _NAME_HEADING)
    if ids and names:
        return _pairs(file, rows[1:], ids[0], names[0])
    pairs = _pairs(file, rows, 0, 1)
    if labels and _id_column(file, pairs, labels, may_be_named) == 1:
        return _pairs(file, rows, 1, 0)
    return pairs


def _headed(header: Record, heading: re.Pattern[str]) -> list[int]:
    return [at for at, cell in enumerate(header.cells) if heading.fullmatch(cell.strip())]


def _pairs(file: File, rows: list[Record], id_column: int, name_column: int) -> list[Pair]:
    for row in rows:
        if len(row.cells) <= max(id_column, name_column):
            raise ReadError(file.name, row.lines.start + 1, "a row needs a label and then its name")
    return [(row.cells[id_column], row.cells[name_column]) for row in rows]


def _id_column(file: File, pairs: list[Pair], labels: Sequence[str], may_be_named: bool) -> int:
    """Whether the ids are in column 0 or 1, where no header says."""
    columns = [list(map(_bare, column)) for column in zip(*pairs, strict=True)]
    first, second = (set(map(_bare, labels)).intersection(column) for column in columns)
    shown = reprlib.repr(list(labels))
    if not first and not second:
        cause = f"no label is in its first two columns: the labels are {shown}, and it begins"
        raise ReadError(file.name, None, f"{cause} {reprlib.repr(pairs[0])}")
    coded = [at for at, column in enumerate(columns) if _holds_codes(column)]
    if may_be_named and len(coded) == 1:
        return coded[0]
    unchanged = {key for key, name in zip(*columns, strict=True) if key == name}
    if len(first) > len(second) or first | second <= unchanged:
        return 0
    if first < second and not may_be_named and coded != [0]:
        return 1
    where = "in both its columns" if first else "in its second column, and may be names already"
    raise ReadError(
        file.name,
        None,
        f"cannot tell which column holds the ids: the labels {shown} are {where}. "
        "Give it the header id,name or name,id",
    )


def _holds_codes(column: list[str]) -> bool:
    """Whether each cell is one word with a digit or a colon, as p12 and URIs are."""
    cells = column[1:] or column  # The first may be a heading.
    return all(_CODE.fullmatch(cell) for cell in cells)


def _read_rows(file: File) -> list[Record]:
    with file.open() as stream:
        lines = stream.read().removeprefix(codecs.BOM_UTF8).splitlines()
    try:
        rows = _rows(b"\n".join(lines))
    except UnicodeDecodeError:
        raise ReadError(file.name, None, "the text is not UTF-8; save it as UTF-8") from None
    except BadLine as bad:
        raise ReadError(file.name, bad.line + 1, bad.cause) from None
    if not rows:
        raise ReadError(file.name, None, "it holds no names")
    return rows


def _rows(text: bytes) -> list[Record]:
    first_line = text.decode().lstrip().partition("\n")[0]
    if "\t" in first_line:
        # Spreadsheets quote the cells of TSV, and in Annif's a quote is a plain character.
        dialect = Dialect("\t", quoted=Dialect("\t").is_sound(text))
        return [row for row in dialect.records(text) if row.n_filled]
    # A name may hold the other mark, but hardly does in every row.
    marks = [mark for mark in first_line if mark in ",;"] or [","]
    lines = text.decode().splitlines()
    delimiter = max(
        marks, key=lambda mark: (Dialect(mark).is_sound(text), sum(mark in line for line in lines))
    )
    rows = [row for row in Dialect(delimiter).records(text) if row.n_filled]
    for row in rows:
        if row.n_filled > len(rows[0].cells) > 1:
            cause = f"it has more cells than the first row; quote a name that holds {delimiter!r}"
            raise BadLine(row.lines.start, cause)
    return rows
