"""Readable names for labels that are ids, such as subject URIs."""

from collections import Counter
from collections.abc import Mapping

from dask_mlfs.io._errors import BadLine, ReadError
from dask_mlfs.io._files import File, Location
from dask_mlfs.io._readers.tables.blocks import require_utf8
from dask_mlfs.io._readers.tables.dialect import Dialect


def read_label_names(source: Location | Mapping[str, str]) -> dict[str, str]:
    """Each id's name, from a mapping or from the first two columns of CSV or TSV.

    A name that several ids have gets its id after it, so that they stay apart.
    """
    given = source if isinstance(source, Mapping) else _read_pairs(File.at(source))
    names = {str(key): str(name) for key, name in given.items()}
    uses = Counter(names.values())
    return {key: name if uses[name] == 1 else f"{name} ({key})" for key, name in names.items()}


def _read_pairs(file: File) -> dict[str, str]:
    with file.open() as stream:
        text = stream.read()
    try:
        require_utf8(text)
        first_line = text.lstrip().partition(b"\n")[0].decode()
        delimiter = next((mark for mark in "\t;," if mark in first_line), ",")
        rows = [row for row in Dialect(delimiter, delimiter != "\t").records(text) if row.n_filled]
        if short := [row for row in rows if len(row.cells) < 2]:
            raise BadLine(short[0].lines.start, "a row needs a label and then its name")
    except BadLine as bad:
        raise ReadError(file.name, bad.line + 1, bad.cause) from None
    pairs = ((row.cells[0].strip('\ufeff <>"'), row.cells[1].strip()) for row in rows)
    return {key: name for key, name in pairs if name}
