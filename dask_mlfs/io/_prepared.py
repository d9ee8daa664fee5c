"""The prepared corpus: a folder of Parquet shards with a manifest. See docs/saved-files.md."""

import json
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from fsspec import AbstractFileSystem
from scipy.sparse import csr_array, issparse

from dask_mlfs._blocks.arrays import to_array
from dask_mlfs._blocks.chunks import Chunks, map_chunks
from dask_mlfs._blocks.graph import call
from dask_mlfs._blocks.inputs import aligned, open_features, open_labels, open_rows
from dask_mlfs._blocks.run import compute
from dask_mlfs._core.arrays.csr import Array, Matrix, wrap_csr
from dask_mlfs.io._align_terms import heeded_stop_words
from dask_mlfs.io._atomic import whole_or_nothing
from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._errors import ReadError
from dask_mlfs.io._storage import Location, StorageOptions, locate

FORMAT = "dask-mlfs corpus"
VERSION = 2
_MANIFEST = "manifest.json"
_FEATURES = "features.parquet"


class _ParquetFile(NamedTuple):
    """One Parquet file of a prepared corpus."""

    fs: AbstractFileSystem
    path: str

    def write(self, columns: dict[str, Any]) -> None:
        try:
            with self.fs.open(self.path, "wb") as file:
                pq.write_table(
                    pa.table(columns), file, compression="zstd", write_page_checksum=True
                )
        except FileNotFoundError:
            raise FileNotFoundError(
                f"A worker cannot see {posixpath.dirname(posixpath.dirname(self.path))}. "
                "On a cluster, write to storage that all the workers share."
            ) from None
        pa.default_memory_pool().release_unused()

    @contextmanager
    def read(self, columns: list[str], n_rows: int) -> Iterator[list[pa.Array]]:
        """Copy what is needed: Arrow's allocator would keep the memory for good."""
        try:
            with self.fs.open(self.path) as file:
                reader = pq.ParquetFile(file, page_checksum_verification=True)
                table = reader.read(columns, use_threads=False)
            if len(table) != n_rows:
                raise ValueError(f"it has {len(table)} rows, and the manifest says {n_rows}")
            yield [table[column].combine_chunks() for column in columns]
        except FileNotFoundError:
            raise ReadError(self.path, None, "it is missing, or a worker cannot see it") from None
        except (pa.ArrowException, OSError, KeyError, ValueError) as error:
            raise ReadError(self.path, None, f"the file is damaged: {error}") from None
        pa.default_memory_pool().release_unused()


def write_prepared(data: Dataset, location: Location, **output: Any) -> None:
    """Write each chunk as a shard, from the worker that holds it."""
    features = open_features(data.X)
    ids = [] if data.ids is None else [open_rows(data.ids).chunks]
    chunks = aligned(features.chunks, open_labels(data.Y).chunks, *ids)
    with whole_or_nothing(location, folder=True, is_ours=is_prepared, **output) as (
        fs,
        path,
    ):
        shards = Chunks([_shard(fs, path, number) for number in range(len(chunks[0].parts))])
        lengths = compute(map_chunks(_write_shard, shards, *chunks).parts, "writing")
        _ParquetFile(fs, posixpath.join(path, _FEATURES)).write({"name": data.feature_names})
        manifest = {
            "format": FORMAT,
            "version": VERSION,
            "shard_rows": lengths,
            "n_features": features.width,
            "sparse": issparse(features.empty),
            "dtype": features.empty.dtype.name,
            "has_ids": bool(ids),
            "label_names": data.label_names,
            "vectorizer": data.vectorizer,
            "text_columns": data.text_columns,
            "label_columns": data.label_columns,
        }
        fs.pipe_file(posixpath.join(path, _MANIFEST), json.dumps(manifest, indent=1).encode())


def read_prepared(location: Location, storage_options: StorageOptions) -> Dataset | None:
    """The prepared corpus at `location`, lazily, or None if that is something else."""
    fs, path = locate(location, storage_options)
    if not is_prepared(fs, path):
        return None
    name = posixpath.join(path, _MANIFEST)
    try:
        manifest = json.loads(fs.cat_file(name))
        if manifest["version"] == 1 and manifest["vectorizer"]:
            parameters = manifest["vectorizer"]["parameters"]
            parameters["stop_words"] = heeded_stop_words(parameters)
        if manifest["version"] <= VERSION:
            return _open(fs, path, manifest)
    except ReadError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise ReadError(name, None, f"the manifest is damaged: {error!r}") from None
    cause = f"format version {manifest['version']} is newer than {VERSION}; upgrade dask-mlfs"
    raise ReadError(name, None, cause)


def is_prepared(fs: AbstractFileSystem, path: str) -> bool:
    """Whether a folder is a prepared corpus, of any version, whole or damaged."""
    manifest = posixpath.join(path, _MANIFEST)
    return not fs.isfile(path) and fs.isfile(manifest) and FORMAT.encode() in fs.head(manifest)


def _shard(fs: AbstractFileSystem, path: str, number: int) -> _ParquetFile:
    return _ParquetFile(fs, posixpath.join(path, f"part-{number:06d}.parquet"))


def _open(fs: AbstractFileSystem, path: str, manifest: dict[str, Any]) -> Dataset:
    lengths, width, labels = manifest["shard_rows"], manifest["n_features"], manifest["label_names"]
    with _ParquetFile(fs, posixpath.join(path, _FEATURES)).read(["name"], width) as [names]:
        feature_names = names.to_pylist()
    shards = [(_shard(fs, path, number), length) for number, length in enumerate(lengths)]

    def column(load: Any, meta: Matrix, width: int | None) -> Any:
        return to_array([call(load, *shard, width) for shard in shards], lengths, meta, width)

    empty = np.empty((0, 0), manifest["dtype"])
    load, meta = (_read_sparse, csr_array(empty)) if manifest["sparse"] else (_read_dense, empty)
    return Dataset(
        column(load, meta, width),
        column(_read_labels, csr_array((0, 0), dtype=np.int8), len(labels)),
        feature_names,
        labels,
        ids=column(_read_ids, np.empty(0, object), None) if manifest["has_ids"] else None,
        vectorizer=manifest["vectorizer"],
        text_columns=manifest.get("text_columns"),
        label_columns=manifest.get("label_columns"),
    )


def _write_shard(shard: _ParquetFile, X: Matrix, Y: csr_array, ids: Array | None = None) -> int:
    columns = {"labels": _lists(Y.indptr, Y.indices)}
    if issparse(X):
        columns["indices"] = _lists(X.indptr, X.indices.astype(np.int32, copy=False))
        columns["values"] = _lists(X.indptr, X.data)
    else:
        columns["values"] = _lists(np.arange(len(X) + 1) * X.shape[1], X.ravel())
    if ids is not None:
        columns["id"] = pa.array(ids, pa.large_string())
    shard.write(columns)
    return int(X.shape[0])


def _lists(bounds: Array, values: Array) -> pa.Array:
    return pa.LargeListArray.from_arrays(bounds.astype(np.int64), values)


def _flat(lists: pa.Array) -> Array:
    return lists.flatten().to_numpy(zero_copy_only=False).copy()


def _csr(values: Array, indices: pa.Array, width: int) -> csr_array:
    matrix = wrap_csr(values, _flat(indices), indices.offsets.to_numpy().copy(), width)
    matrix.check_format()
    return matrix


def _read_sparse(shard: _ParquetFile, n_rows: int, width: int) -> csr_array:
    with shard.read(["indices", "values"], n_rows) as (indices, values):
        return _csr(_flat(values), indices, width)


def _read_dense(shard: _ParquetFile, n_rows: int, width: int) -> Array:
    with shard.read(["values"], n_rows) as [values]:
        return _flat(values).reshape(n_rows, width)


def _read_labels(shard: _ParquetFile, n_rows: int, width: int) -> csr_array:
    with shard.read(["labels"], n_rows) as [labels]:
        return _csr(np.ones(len(labels.flatten()), np.int8), labels, width)


def _read_ids(shard: _ParquetFile, n_rows: int, _: None) -> Array:
    with shard.read(["id"], n_rows) as [ids]:
        return ids.to_numpy(zero_copy_only=False)
