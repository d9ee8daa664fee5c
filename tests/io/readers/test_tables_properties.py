"""What is written is read back, and no damage gives anything but a `ReadError`."""

import csv
import io
import json
from contextlib import suppress

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dask_mlfs as mlfs
from dask_mlfs.io import ReadError

TEXTS = st.text(st.sampled_from('ab é中,;|\t"\n\r\\'), max_size=12)
LABELS = st.lists(st.sampled_from(["007", "NA", "a b", "null"]), unique=True).map(sorted)
ROWS = st.lists(st.tuples(TEXTS, LABELS), min_size=1, max_size=8)
SUFFIXES = pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet"])
seeded = settings(derandomize=True, deadline=None, max_examples=30)


def dumps(rows, suffix):
    records = [{"id": at, "text": text, "labels": tags} for at, (text, tags) in enumerate(rows)]
    if suffix == "jsonl":
        return "\n".join(map(json.dumps, records)).encode()
    if suffix == "parquet":
        pq.write_table(pa.Table.from_pylist(records), buffer := io.BytesIO(), row_group_size=2)
        return buffer.getvalue()
    writer = csv.writer(text := io.StringIO(), delimiter="," if suffix == "csv" else "\t")
    writer.writerow(records[0])
    writer.writerows((each["id"], each["text"], "|".join(each["labels"])) for each in records)
    return text.getvalue().encode()


def store(content, suffix):
    url = f"memory://tables/data.{suffix}"
    fsspec.filesystem("memory").pipe_file(url, content)
    return url


@SUFFIXES
@seeded
@given(rows=ROWS, block_size=st.integers(1, 100))
def test_round_trip(suffix, rows, block_size):
    rows = [*rows, ("last", ["007", "NA"])]
    data = mlfs.read(store(dumps(rows, suffix), suffix), block_size=block_size)
    labels = [
        [data.label_names[at] for at in row.nonzero()[0]] for row in data.Y.compute().toarray()
    ]
    assert list(zip(data.X.compute(), labels, strict=True)) == rows


@SUFFIXES
@seeded
@given(rows=ROWS, at=st.floats(0, 1), removed=st.integers(0, 400), added=st.binary(max_size=2))
def test_damage(suffix, rows, at, removed, added):
    content = dumps(rows, suffix)
    cut = int(at * len(content))
    with suppress(ReadError):
        data = mlfs.read(store(content[:cut] + added + content[cut + removed :], suffix))
        assert len(data.X.compute()) == data.Y.compute().shape[0] == data.X.shape[0]
