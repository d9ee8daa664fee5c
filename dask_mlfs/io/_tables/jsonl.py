"""JSON Lines: one object on each line."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.json

from dask_mlfs._core.parsing import BadLine
from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._files import File
from dask_mlfs.io._format import Block, Options
from dask_mlfs.io._parts import Part, parse_lines
from dask_mlfs.io._pieces import Body
from dask_mlfs.io._tables.blocks import make_located_block, read_start, require_utf8
from dask_mlfs.io._tables.roles import Roles
from dask_mlfs.io._tables.source import read_tables

_NO_OBJECT = re.compile(rb"\n[ \t\r]*+[^{\n]")


def recognises(lines: list[bytes]) -> bool:
    return lines[0].lstrip().startswith((b"{", b"["))  # An array gets a message of its own.


def read(files: Sequence[File], options: Options) -> Dataset:
    return read_tables(files, options, _open, _parse_all)


class _Records(NamedTuple):
    file: File
    schema: pa.Schema
    mark_bytes: int

    @property
    def names(self) -> list[str]:
        return self.schema.names

    def sample(self) -> pa.Table:
        return _tabulate(read_start(self.file)[1])


def _open(file: File, _: Options) -> _Records:
    mark, text = read_start(file)
    require_utf8(text)
    return _Records(file, _tabulate(text).schema, mark)


def _parse_all(
    tables: list[tuple[_Records, list[str]]], roles: Roles, options: Options
) -> list[Part]:
    bodies = []
    for table, columns in tables:
        schema = pa.schema(table.schema.field(name) for name in columns)
        bodies.append(Body(table.file, partial(_parse, roles, schema), table.mark_bytes))
    return parse_lines(bodies, options)


def _parse(roles: Roles, schema: pa.Schema, text: bytes) -> Block:
    require_utf8(text)
    table = _read_natively(text, schema)
    if table is None:
        table = _tabulate(text, schema.names)
    return make_located_block(roles, table, lambda row: next(islice(_lines(text), row, None))[0])


def _read_natively(text: bytes, schema: pa.Schema) -> pa.Table | None:
    """None if a line is malformed, or a key changes its type, of which Arrow tells too little."""
    if _NO_OBJECT.search(b"\n" + text):
        return None
    try:
        return pyarrow.json.read_json(
            pa.BufferReader(text),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(text) + 1),
            pyarrow.json.ParseOptions(schema, unexpected_field_behavior="ignore"),
        )
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def _lines(text: bytes) -> Iterator[tuple[int, bytes]]:
    return ((number, line) for number, line in enumerate(text.split(b"\n")) if line.strip())


def _tabulate(text: bytes, keys: list[str] | None = None) -> pa.Table:
    rows = [_object(*line) for line in _lines(text)]
    keys = keys or list(dict.fromkeys(key for row in rows for key in row))
    return pa.table({_spell(key): _column([row.get(key) for row in rows]) for key in keys})


def _object(number: int, line: bytes) -> dict[str, Any]:
    if not line.lstrip().startswith(b"{"):
        found = line.decode().strip()[:20]
        raise BadLine(number, f"JSON Lines has one {{object}} on each line, but this is {found!r}")
    try:
        return json.loads(line.decode())
    except (ValueError, RecursionError) as error:
        why = (
            f"{error.msg} at column {error.colno}"
            if isinstance(error, json.JSONDecodeError)
            else error
        )
        raise BadLine(number, f"not one whole JSON object ({why}); is it cut short?") from None


def _column(values: list[Any]) -> pa.Array:
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError, UnicodeError):
        return pa.array([None if value is None else _spell(value) for value in values])


def _spell(value: Any) -> str:
    """A value of any type as a CSV cell would have it. Half of a surrogate pair becomes `?`."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace").decode()
