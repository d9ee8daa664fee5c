"""JSON Lines: one object on each line."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.json

from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._errors import BadLine, ReadError
from dask_mlfs.io._files import File
from dask_mlfs.io._readers.common.interface import Options
from dask_mlfs.io._readers.common.parsing import parse_lines
from dask_mlfs.io._readers.common.splitting import Body
from dask_mlfs.io._readers.tables.columns import LABEL_NAMES, TEXT_NAME, as_known, fold, matches
from dask_mlfs.io._readers.tables.lines import SAMPLE_BYTES, LineParser, read_start, require_utf8
from dask_mlfs.io._readers.tables.roles import Roles, given_names, known_columns
from dask_mlfs.io._readers.tables.source import Table, read_tables

_LARGEST_ARRAY = 2**30
_NO_OBJECT = re.compile(rb"\n[ \t\r]*[^{\n \t\r]")


def recognises(lines: list[bytes]) -> bool:
    return bool(re.match(rb'\s*(\[\s*)?\{\s*("|\}|$)', b"".join(lines[:3])))


def read(files: Sequence[File], options: Options) -> Dataset:
    return read_tables(list(map(_as_lines, files)), options, _open, parse_lines)


def _as_lines(file: File) -> File:
    """An array of objects is loaded whole, and becomes a line for each."""
    if not read_start(file)[1].lstrip().startswith(b"["):
        return file
    with file.open() as stream:
        text = stream.read(_LARGEST_ARRAY + 1).decode("utf-8-sig")
    if len(text) > _LARGEST_ARRAY:
        cause = f"a JSON array may have {_LARGEST_ARRAY >> 20} MiB; save it as JSON Lines"
        raise ReadError(file.name, None, cause)
    try:
        lines = "\n".join(map(json.dumps, json.loads(text)))
    except json.JSONDecodeError as error:
        raise ReadError(file.name, error.lineno, f"not valid JSON ({error.msg})") from None
    except RecursionError:
        raise ReadError(file.name, None, "its JSON is nested too deeply") from None
    return file.holding(lines.encode(), f"{file.name} (with an object to a line)")


def _open(file: File, options: Options) -> Table[Body]:
    mark, text = read_start(file)
    require_utf8(text)
    schema = _tabulate(text).schema
    absent = [key for key in _given_keys(options) if not matches(schema.names, key)]
    # Records from further on, with the keys that were given and the start lacks.
    late = b"".join(_first_holders(file, mark + len(text), text.count(b"\n"), absent))
    if late:
        schema = _tabulate(text + late).schema
    elif not schema.names and text.strip():  # Nothing but `{}`.
        schema = _tabulate(text, options.usual_text).schema

    def sample() -> pa.Table:
        return _tabulate(read_start(file)[1] + late, schema.names).select(schema.names)

    def plan(roles: Roles, columns: list[str]) -> Body:
        used = pa.schema(map(schema.field, columns))
        load = _Loader(used, set(schema.names), _telling_keys(roles, options))
        return Body(file, LineParser(roles, columns, load), mark)

    return Table(file, schema.names, sample, plan)


def _given_keys(options: Options) -> list[str]:
    keys = given_names(options)
    return keys + [key.partition(".")[0] for key in keys if "." in key]


def _first_holders(file: File, start: int, line: int, keys: list[str]) -> Iterator[bytes]:
    """For each of `keys`, the records that have it in the first run of lines that has any."""
    with file.open() as stream:
        stream.read(start)  # Not every stream can seek.
        while keys and (text := stream.read(SAMPLE_BYTES) + file.read_line(stream)):
            try:
                present = _load(text, pa.schema([])).column_names
            except BadLine as bad:
                raise BadLine(line + bad.line, bad.cause) from None
            if found := {name for key in keys for name in matches(present, key)}:
                yield from (record + b"\n" for _, record in _holders(text, found))
                keys = [key for key in keys if not matches(present, key)]
            line += text.count(b"\n")


def _holders(text: bytes, keys: set[str]) -> Iterator[tuple[int, bytes]]:
    return (line for line in _lines(text) if not keys.isdisjoint(map(_as_text, _object(*line))))


def _telling_keys(roles: Roles, options: Options) -> list[str]:
    """Names and globs of the keys that would have changed `roles`, had the sample held them."""
    keys = _given_keys(options)
    if options.text is None and options.features is None:
        if roles.features:
            keys += known_columns(options)
        if not options.usual_text:
            keys.append(TEXT_NAME)
    if options.labels is None and roles.has_labels:
        keys += LABEL_NAMES
    return keys


@dataclass(frozen=True)
class _Loader:
    schema: pa.Schema  # The keys that are used.
    sampled: set[str]
    telling: list[str]

    def __call__(self, text: bytes) -> tuple[pa.Table, Iterator[int]]:
        table = _load(text, self.schema)
        used = set(map(fold, self.schema.names))
        others = set(table.column_names) - set(self.schema.names)
        retyped = {key for key in others if fold(key) in used}
        late = sorted(others - self.sampled - retyped)
        if late and (missed := [name for key in self.telling for name in matches(late, key)]):
            cause = (
                f"the key {missed[0]!r} is not in the first records, which tell the columns; "
                "name it with text= (--text) or labels= (--labels), "
                "or give it to the first record as null"
            )
            raise BadLine(next(_holders(text, {missed[0]}))[0], cause)
        lines = (number for number, _ in _lines(text))
        return _tabulate(text, self.schema.names) if retyped else table, lines


def _load(text: bytes, schema: pa.Schema) -> pa.Table:
    """A column for each key of `schema` and of the records."""
    require_utf8(text)
    reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(text) + 1)
    parsing = pyarrow.json.ParseOptions(schema, unexpected_field_behavior="infer")
    if text.lstrip()[:1] in b"{" and not _NO_OBJECT.search(text):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return pyarrow.json.read_json(pa.BufferReader(text), reading, parsing)
    # A line is malformed, or a key changes its type, of which Arrow tells too little.
    return _tabulate(text, schema.names)


def _lines(text: bytes) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(text.split(b"\n")):
        if line.strip():
            yield number, line


def _tabulate(text: bytes, known: Sequence[str] = ()) -> pa.Table:
    """A column for each key. Those that are `known` get one in any case, however retyped."""
    rows = [_object(*line) for line in _lines(text)]
    if known:
        rename = cache(lambda keys: as_known(keys, known))
        rows = [dict(zip(rename(tuple(row)), row.values(), strict=True)) for row in rows]
    keys = dict.fromkeys(chain(known, *rows))
    return pa.table({_as_text(key): as_column([row.get(key) for row in rows]) for key in keys})


def _object(number: int, line: bytes) -> dict[str, Any]:
    if not line.lstrip().startswith(b"{"):
        found = line.decode().strip()[:20]
        raise BadLine(number, f"JSON Lines has one {{object}} on each line, but this is {found!r}")
    try:
        return json.loads(line.decode())
    except json.JSONDecodeError as error:
        why = f"{error.msg} at column {error.colno}"
    except (ValueError, RecursionError) as error:
        why = str(error)
    raise BadLine(number, f"not one whole JSON object ({why}); is it cut short?")


def as_column(values: list[Any]) -> pa.Array:
    """Values of mixed types become text."""
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError, UnicodeError):
        return pa.array([None if value is None else _as_text(value) for value in values])


def _as_text(value: Any) -> str:
    """A value of any type as a CSV cell would have it. Half of a surrogate pair becomes `?`."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace").decode()
