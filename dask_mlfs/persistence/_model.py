"""`save_model` and `load_model`."""

import tokenize
import zlib
from collections.abc import Sequence
from copy import deepcopy
from typing import Any
from zipfile import BadZipFile

from sklearn.base import BaseEstimator

from dask_mlfs._blocks.steps import steps_of
from dask_mlfs.io import ReadError
from dask_mlfs.io._atomic import whole_or_nothing
from dask_mlfs.io._files import File
from dask_mlfs.io._storage import Location, StorageOptions
from dask_mlfs.persistence._archive import ArchiveReader, begins_as_archive, write_archive
from dask_mlfs.persistence._decode import decode
from dask_mlfs.persistence._encode import Encoder
from dask_mlfs.persistence._names import name_columns, restore_names
from dask_mlfs.persistence._upgrade import upgrade_from_format_1

FORMAT = "dask-mlfs model"
VERSION = 2

# What zipfile, json, NumPy and SciPy raise on bytes that they did not write.
_DAMAGE = (
    *(ArithmeticError, EOFError, LookupError, OSError, RuntimeError, SyntaxError, TypeError),
    *(ValueError, BadZipFile, tokenize.TokenError, zlib.error),
)


def save_model(
    model: Any,
    path: Location,
    *,
    overwrite: bool = False,
    feature_names: Sequence[str] | None = None,
    label_names: Sequence[str] | None = None,
    storage_options: StorageOptions = None,
) -> None:
    """Write a model as one ZIP file of JSON and arrays, whole or not at all.

    Parameters
    ----------
    model : an estimator of this package, or a `Pipeline` of them, fitted or not
        A fitted model is saved without a scorer of your own, which only another fit would need.
    path : str or path
        May be an fsspec URL.
    overwrite : bool
        Replace a file that exists.
    feature_names, label_names : list of str, optional
        The columns of the arrays that it was fitted on, by which new files are matched to it.
        A model from `train`, or one fitted on frames, knows them.
    storage_options : dict, optional
        For fsspec's driver of a URL, such as credentials.

    Examples
    --------
    >>> import tempfile
    >>> import dask_mlfs as mlfs
    >>> model = mlfs.MLMLMClassifier().fit([[0], [1], [8], [9]], [[1, 0], [1, 0], [0, 1], [0, 1]])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     mlfs.save_model(model, f"{folder}/size.mlfs", label_names=["small", "large"])
    ...     loaded = mlfs.load_model(f"{folder}/size.mlfs")
    >>> loaded.label_names_[loaded.predict([[8.5]])[0] == 1].tolist()
    ['large']
    """
    if not isinstance(model, BaseEstimator):
        raise ValueError(f"model must be an estimator or a pipeline, not {type(model).__name__}.")
    if feature_names is not None or label_names is not None:
        model = deepcopy(model)
        name_columns(model, feature_names, label_names)
    encoder = Encoder(named_by_others=steps_of(model)[1:])
    manifest = {"format": FORMAT, "version": VERSION, "model": encoder.encode(model)}
    with (
        whole_or_nothing(path, overwrite=overwrite, storage_options=storage_options) as (fs, draft),
        fs.open(draft, "wb") as file,
    ):
        write_archive(file, manifest, encoder.arrays)


def load_model(path: Location, *, storage_options: StorageOptions = None) -> Any:
    """The model that `save_model` wrote. No code from the file is run.

    Parameters
    ----------
    path : str or path
        May be an fsspec URL.
    storage_options : dict, optional
        For fsspec's driver of a URL, such as credentials.

    Raises
    ------
    ReadError
        If the file is damaged, is from a newer release, or has more than 16 MiB of manifest or
        16 GiB of arrays.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> mlfs.save_model(mlfs.FilterSelector("chi2"), "memory://chi2.mlfs", overwrite=True)
    >>> mlfs.load_model("memory://chi2.mlfs")
    FilterSelector(scorer='chi2')
    """
    source = File.at(path, storage_options)
    with source.fs.open(source.path) as file:
        try:
            return _read(ArchiveReader(file, source.size), source.name)
        except ReadError:
            raise
        except _DAMAGE as error:
            cause = f"it is not a dask-mlfs model, or it is damaged: {error}"
            raise ReadError(source.name, None, cause) from None


def is_model(path: Location, storage_options: StorageOptions = None) -> bool:
    """Whether a file begins as a saved model does, even if it is cut short."""
    file = File.at(path, storage_options)
    return file.fs.isfile(file.path) and begins_as_archive(file.fs.head(file.path))


def _read(archive: ArchiveReader, name: str) -> Any:
    manifest = archive.manifest()
    if manifest["format"] != FORMAT:
        raise ValueError(f"its format is {manifest['format']!r}")
    if manifest["version"] > VERSION:
        cause = f"format version {manifest['version']} is newer than {VERSION}; upgrade dask-mlfs"
        raise ReadError(name, None, cause)
    model = decode(manifest["model"], archive)
    if not isinstance(model, BaseEstimator):
        raise ValueError("it holds no estimator")
    if manifest["version"] == 1:
        upgrade_from_format_1(model)
    restore_names(model)
    return model
