"""Tables of results, as files that people open in spreadsheets."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any

import pyarrow as pa

from dask_mlfs.io._atomic import whole_or_nothing
from dask_mlfs.io._files import plain_name
from dask_mlfs.io._storage import Location, StorageOptions

if TYPE_CHECKING:
    import polars as pl

TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl")
_FORMULA = r"^(\s*[=+@-]|[\t\r])"
_NUMBER = r"^[-+]?[0-9]+(\.[0-9]+)?$"
_NEEDS_QUOTES = r'\||^"'


def names_table(location: Location) -> bool:
    """Whether a name has the suffix of a table, compressed or not."""
    return _suffix(location) in TABLE_SUFFIXES


def table_suffix(location: Location) -> str:
    """The suffix that tells a table's format. Any other name is refused."""
    if not names_table(location):
        raise ValueError(f"{location} must end in one of {', '.join(TABLE_SUFFIXES)}.")
    return _suffix(location)


def write_records(
    records: Iterable[Mapping[str, Any]],
    location: Location,
    *,
    overwrite: bool = False,
    storage_options: StorageOptions = None,
) -> None:
    """Write rows that share their keys as CSV, TSV, JSON or JSON Lines, by the name's suffix."""
    suffix = table_suffix(location)
    with _open_text(location, overwrite, storage_options) as stream:
        print_records(records, stream, suffix)


def write_batches(
    batches: pa.RecordBatchReader,
    location: Location,
    *,
    overwrite: bool = False,
    storage_options: StorageOptions = None,
) -> None:
    """`write_records` for a stream of Arrow batches, of any length."""
    suffix = table_suffix(location)
    with _open_text(location, overwrite, storage_options) as stream:
        print_batches(batches, stream, suffix)


def print_records(records: Iterable[Mapping[str, Any]], stream: IO[str], suffix: str) -> None:
    """`write_records` to an open stream, one row at a time."""
    if suffix == ".jsonl":
        stream.writelines(json.dumps(record) + "\n" for record in records)
    elif suffix == ".json":
        stream.write("[")
        stream.writelines(
            f"{',' if n else ''}\n{json.dumps(each)}" for n, each in enumerate(records)
        )
        stream.write("\n]\n")
    else:
        writer = csv.writer(stream, "excel-tab" if suffix == ".tsv" else "excel")
        for number, record in enumerate(records):
            if not number:
                writer.writerow(map(_cell, record))
            writer.writerow(map(_cell, record.values()))


def print_batches(batches: pa.RecordBatchReader, stream: IO[str], suffix: str) -> None:
    """`write_batches` to an open stream, one batch at a time."""
    import polars as pl

    frames = (pl.DataFrame(batch) for batch in batches if len(batch))
    if suffix == ".jsonl":
        stream.writelines(frame.write_ndjson() for frame in frames)
    elif suffix == ".json":
        stream.write("[")
        for number, frame in enumerate(frames):
            rows = frame.write_ndjson().rstrip("\n").replace("\n", ",\n")
            stream.write(f"{',' if number else ''}\n{rows}")
        stream.write("\n]\n")
    else:
        separator = "\t" if suffix == ".tsv" else ","
        print(*batches.schema.names, sep=separator, file=stream)
        for frame in frames:
            stream.write(_cells(frame).write_csv(include_header=False, separator=separator))


def _suffix(location: Location) -> str:
    return plain_name(location).suffix.lower()


@contextmanager
def _open_text(
    location: Location, overwrite: bool, storage_options: StorageOptions
) -> Iterator[IO[str]]:
    with (
        whole_or_nothing(location, overwrite=overwrite, storage_options=storage_options) as (
            fs,
            path,
        ),
        fs.open(path, "wb", compression="infer") as file,
        io.TextIOWrapper(file, "utf-8", newline="") as stream,
    ):
        yield stream


def _cell(value: Any) -> Any:
    """A list becomes a|"b|c". Text that a spreadsheet would run gets an apostrophe in front."""
    if isinstance(value, list):
        value = "|".join(map(_item, map(str, value)))
    runs = isinstance(value, str) and re.match(_FORMULA, value) and not re.match(_NUMBER, value)
    return "'" + value if runs else value


def _item(name: str) -> str:
    return '"' + name.replace('"', '""') + '"' if re.search(_NEEDS_QUOTES, name) else name


def _cells(frame: "pl.DataFrame") -> "pl.DataFrame":
    """`_cell`, a column at a time."""
    import polars as pl

    name = pl.element().cast(pl.String)
    quoted = pl.format('"{}"', name.str.replace_all('"', '""'))
    item = pl.when(name.str.contains(_NEEDS_QUOTES)).then(quoted).otherwise(name)
    lists = [name for name, dtype in frame.schema.items() if dtype == pl.List]
    frame = frame.with_columns(pl.col(lists).list.eval(item).list.join("|"))
    text = pl.col(pl.String)
    guarded = text.str.replace(_FORMULA, "'$1")
    return frame.with_columns(pl.when(text.str.contains(_NUMBER)).then(text).otherwise(guarded))
