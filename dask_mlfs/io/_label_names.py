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

_ANNIF_NAME = re.compile(r"label_[a-z]{2,3}")


def read_label_names(
    source: Location | Mapping[str, str], *, storage_options: StorageOptions = None
) -> dict[str, str]:
    """Each id's name, from a mapping, or from CSV or TSV with an id and then a name in each row.

    Under a header such as Annif's `uri,notation,label_en`, the names are the first language's. An
    id with several names has the first. A name that several ids have gets its id after it.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> mlfs.io.read_label_names({"p1": "oil", "p2": "bank", "p3": "bank"})
    {'p1': 'oil', 'p2': 'bank (p2)', 'p3': 'bank (p3)'}
    """
    pairs = (
        _read_pairs(File.at(source, storage_options))
        if isinstance(source, str | os.PathLike)
        else source.items()
    )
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


def _read_pairs(file: File) -> list[tuple[str, str]]:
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
    languages = [at for at, cell in enumerate(rows[0].cells) if _ANNIF_NAME.fullmatch(cell.strip())]
    column = languages[0] if languages else 1
    for row in rows:
        if len(row.cells) <= column:
            raise ReadError(file.name, row.lines.start + 1, "a row needs a label and then its name")
    return [(row.cells[0], row.cells[column]) for row in rows]


def _rows(text: bytes) -> list[Record]:
    first_line = text.decode().lstrip().partition("\n")[0]
    if "\t" in first_line:
        # Spreadsheets quote the cells of TSV, and in Annif's a quote is a plain character.
        dialect = Dialect("\t", quoted=Dialect("\t").is_sound(text))
        return [row for row in dialect.records(text) if row.n_filled]
    # A name may hold the other mark, and an id hardly does.
    delimiter = next((mark for mark in first_line if mark in ",;"), ",")
    rows = [row for row in Dialect(delimiter).records(text) if row.n_filled]
    for row in rows:
        if row.n_filled > len(rows[0].cells) > 1:
            cause = f"it has more cells than the first row; quote a name that holds {delimiter!r}"
            raise BadLine(row.lines.start, cause)
    return rows
