"""The inputs of the speed benchmark, each made once."""

import re
import shutil
import tempfile
from functools import cache
from pathlib import Path

import dask
import numpy as np
import polars as pl
from corpora import data_folder, load
from scipy.sparse import csr_array

import dask_mlfs as mlfs

_SHAPES = {
    "35M": (500_000, 100_000, 100),
    "3 labels": (400_000, 30_000, 3),
    "2,000 labels": (100_000, 20_000, 2000),
    "100,000 x 2,000": (100_000, 2000, 40),
}
_HEADER = re.compile(rb"(?ims).*?^@data\s*|(?:#[^\n]*\n)*")
scratch = tempfile.TemporaryDirectory()


@cache
def matrices(name):
    """X, and Y as dense as X is."""
    if name in _SHAPES:
        data = mlfs.datasets.make_matrix(*_SHAPES[name])
        return dask.compute(data.X, data.Y, scheduler="threads")
    if name == "dense":
        rng = np.random.default_rng(0)
        Y = (rng.random((200_000, 20)) < 0.1).astype(np.int8)
        return rng.random((200_000, 200), np.float32) + np.tile(Y, 10) * np.float32(0.1), Y
    X, Y, *_ = load(name.lower())
    return (X.toarray(), Y) if name == "Scene" else (X, csr_array(Y))


@cache
def news(times):
    """ModApte's documents and labels, repeated."""
    table = pl.read_csv(data_folder() / "text/modapte.csv.gz").select("text", "labels")
    return pl.concat([table.fill_null("")] * times, rechunk=True)


@cache
def news_file(times, suffix):
    path, table = Path(scratch.name, f"news-{times}{suffix}"), news(times)
    write = {".csv": table.write_csv, ".jsonl": table.write_ndjson, ".parquet": table.write_parquet}
    write[suffix](path)
    return path


@cache
def bibtex_file(times, suffix):
    source = data_folder() / "mulan/bibtex/bibtex-train.arff"
    shutil.copy(source.with_name("bibtex.xml"), scratch.name)
    path = Path(scratch.name, f"bibtex-x{times}{suffix}")
    if suffix != ".arff":
        mlfs.write(mlfs.read(source), path)
    content = (source if suffix == ".arff" else path).read_bytes()
    end = _HEADER.match(content).end()
    header = content[:end] if suffix == ".arff" else b""
    path.write_bytes(header + (content[end:].rstrip() + b"\n") * times)
    return path
