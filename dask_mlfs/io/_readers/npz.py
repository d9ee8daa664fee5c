"""The matrices that `scipy.sparse.save_npz` writes: one file of features, and one of labels."""

import io
import os
import zipfile
import zlib
from collections.abc import Sequence

from scipy.sparse import csr_array, load_npz

from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._errors import ReadError
from dask_mlfs.io._files import File
from dask_mlfs.io._readers.common.interface import Options
from dask_mlfs.io._readers.common.matrices import by_rows, from_matrices


def read(files: Sequence[File], options: Options) -> Dataset:
    if isinstance(options.labels, str | os.PathLike):
        files = [*files, File.at(options.labels, files[0].storage_options)]
    elif files[0].plain_name.name.lower().startswith(("y", "label")):
        files = files[::-1]
    if len(files) != 2 and (len(files) > 2 or options.needs_labels):
        cause = "give one .npz file of features and then one of labels, or pass it as labels="
        raise ReadError(files[0].name, None, cause)
    X = _load(files[0], "features")
    Y = _load(files[1], "labels") if files[1:] else csr_array((X.shape[0], 0))
    if X.shape[0] != Y.shape[0]:
        cause = f"it has {Y.shape[0]:,} rows, but {files[0].name} has {X.shape[0]:,}"
        raise ReadError(files[1].name, None, cause)
    return from_matrices(files[:1], [(X, Y)], options, first=0)


def _load(file: File, kind: str) -> csr_array:
    with file.open() as stream:
        content = io.BytesIO(stream.read())
    try:
        matrix = load_npz(content)
        return by_rows(matrix if hasattr(matrix, "check_format") else csr_array(matrix), kind)
    except (ValueError, LookupError, EOFError, TypeError, zipfile.BadZipFile, zlib.error) as error:
        cause = f"it is not a matrix from scipy.sparse.save_npz, or it is damaged ({error})"
        raise ReadError(file.name, None, cause) from None
