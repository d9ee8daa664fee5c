"""Small tables of results, as files that people open in spreadsheets."""

import csv
import io
import json
from collections.abc import Iterable, Mapping
from typing import IO, Any

from dask_mlfs.io._atomic import whole_or_nothing
from dask_mlfs.io._files import File, Location

TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl")
_FORMULA_STARTS = ("=", "+", "-", "@")


def write_records(
    records: Iterable[Mapping[str, Any]], location: Location, *, overwrite: bool = False
) -> None:
    """Write rows that share their keys as CSV, TSV, JSON or JSON Lines, by the name's suffix."""
    suffix = File.at(location).plain_name.suffix.lower()
    if suffix not in TABLE_SUFFIXES:
        raise ValueError(f"{location} must end in one of {', '.join(TABLE_SUFFIXES)}.")
    with (
        whole_or_nothing(location, overwrite=overwrite) as (fs, path),
        fs.open(path, "wb", compression="infer") as file,
        io.TextIOWrapper(file, "utf-8", newline="") as stream,
    ):
        print_records(records, stream, suffix)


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


def _cell(value: Any) -> Any:
    """A list becomes a|b. Text that a spreadsheet would run gets an apostrophe in front."""
    if isinstance(value, list):
        value = "|".join(map(str, value))
    if isinstance(value, str) and (
        value.lstrip().startswith(_FORMULA_STARTS) or value[:1] in ("\t", "\r")
    ):
        return "'" + value
    return value
