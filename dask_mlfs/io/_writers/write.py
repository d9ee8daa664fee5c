"""`write`: a `Dataset` in the format that its name asks for."""

from contextlib import suppress

from dask_mlfs.io._atomic import whole_or_nothing
from dask_mlfs.io._dataset import Dataset, require_dataset
from dask_mlfs.io._files import plain_name
from dask_mlfs.io._prepared import is_prepared, write_prepared
from dask_mlfs.io._storage import Location, StorageOptions, locate
from dask_mlfs.io._writers import write_arff, write_libsvm

_WRITERS = {"store": write_prepared, "arff": write_arff, "libsvm": write_libsvm}
_SUFFIXES = {
    ".arff": "arff",
    ".libsvm": "libsvm",
    ".svm": "libsvm",
    ".svmlight": "libsvm",
    ".txt": "libsvm",
}
_MISLEADING = (".csv", ".tsv", ".json", ".jsonl", ".mat", ".xlsx")


def write(
    data: Dataset,
    location: Location,
    *,
    format: str | None = None,
    overwrite: bool = False,
    storage_options: StorageOptions = None,
) -> None:
    """Write features and labels, whole or not at all.

    Parameters
    ----------
    data : Dataset
        With numeric features. `vectorize` makes those from text.
    location : str or path
        May be an fsspec URL.
    format : {"store", "arff", "libsvm"}, optional
        By default ARFF for .arff; LIBSVM for .libsvm, .svm, .svmlight and .txt; and otherwise a
        prepared corpus, which is a folder of Parquet shards that `read` opens with no parsing.
    overwrite : bool
        Replace a file or a prepared corpus. No other folder is ever replaced.
    storage_options : dict, optional
        For fsspec's driver of a URL, such as credentials.

    Examples
    --------
    >>> import tempfile
    >>> import dask_mlfs as mlfs
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     mlfs.write(mlfs.datasets.make_matrix(100, 500, 3), f"{folder}/corpus")
    ...     mlfs.read(f"{folder}/corpus")
    <Dataset: 100 rows, 500 features, 3 labels>
    """
    require_dataset(data, "write")
    suffix = plain_name(location).suffix.lower()
    if format is None and suffix in _MISLEADING:
        raise ValueError(f"Cannot write {suffix} data. Name a folder, a .arff or a .libsvm file.")
    format = format or _SUFFIXES.get(suffix, "store")
    if format not in _WRITERS:
        raise ValueError(f"format must be one of {', '.join(_WRITERS)}, not {format!r}.")
    _WRITERS[format](data, location, overwrite=overwrite, storage_options=storage_options)


def require_writable(
    location: Location, *, overwrite: bool, storage_options: StorageOptions = None
) -> None:
    """Raise now what writing to `location` would raise after the work, and change nothing."""
    fs, path = locate(location, storage_options)
    writing = whole_or_nothing(
        location,
        overwrite=overwrite,
        folder=fs.isdir(path),
        is_ours=is_prepared,
        storage_options=storage_options,
    )
    with suppress(_Rehearsed), writing:
        raise _Rehearsed


class _Rehearsed(Exception):
    """Ends a write before anything is moved into place."""
