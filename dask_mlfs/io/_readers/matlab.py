"""MATLAB files that hold a matrix of features and one of labels, under their usual names."""

import pickle
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Matrix
from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._errors import ReadError
from dask_mlfs.io._files import File
from dask_mlfs.io._readers.common.interface import Options
from dask_mlfs.io._readers.common.matrices import by_rows, from_matrices

# The names of X and Y, in lower case and without underscores. The first pair found is taken.
_PART_NAMES = ["{}data {}target", "{}data {}labels", "{}data {}label", "{}features {}labels"]
_PART_NAMES += ["x{} y{}", "{}x {}y"]
_WHOLE_NAMES = ["x y", "data target", "features labels", "data labels", "data label"]
_NAMES = {
    "train": [pair.replace("{}", "train") for pair in _PART_NAMES] + ["xapp yapp", *_WHOLE_NAMES],
    "test": [pair.replace("{}", "test") for pair in _PART_NAMES] + ["xgen ygen", "xt yt"],
}
_LOADER = """
import io, pickle, sys, scipy.io
pickle.dump(scipy.io.loadmat(io.BytesIO(sys.stdin.buffer.read())), sys.stdout.buffer)
"""


def read(files: Sequence[File], options: Options) -> Dataset:
    pairs = [_read_pair(file, options.split or "train") for file in files]
    return from_matrices(files, pairs, options, first=1)


def _read_pair(file: File, split: str) -> tuple[Matrix, csr_array]:
    found = list(_matrices(_load(file)))
    uses = Counter(name for name, _ in found)
    matrices = {name: matrix for name, matrix in found if uses[name] == 1}
    by_plain_name = {name.lower().replace("_", ""): name for name in matrices}
    pair = next((p for p in map(str.split, _NAMES[split]) if by_plain_name.keys() >= set(p)), None)
    if pair is None:
        raise ReadError(
            file.name,
            None,
            f"it has no {split} features and labels under known names, such as X_{split} and "
            f"Y_{split}; its matrices are: {', '.join(matrices) or 'none'}",
        )
    x, y = (by_plain_name[name] for name in pair)
    try:
        X, Y = _orient(matrices[x], matrices[y], labels_in_rows=y.endswith("target"))
        return by_rows(X, "features"), csr_array(by_rows(Y, "labels"))
    except ValueError as error:
        raise ReadError(file.name, None, f"{x} and {y}: {error}") from None


def _load(file: File) -> dict[str, Any]:
    """`loadmat` in a process of its own, because one wrong byte can make it crash."""
    with file.open() as stream:
        command = [sys.executable, "-P", "-c", _LOADER]
        loader = subprocess.run(command, input=stream.read(), capture_output=True)
    if not loader.returncode:
        return pickle.loads(loader.stdout)
    error = loader.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "SciPy crashed"
    if "v7.3" in error:
        cause = "MATLAB's v7.3 format is not read; save it again with save(..., '-v7')"
    else:
        cause = f"it is not a MATLAB file, or is damaged or cut short ({error})"
    raise ReadError(file.name, None, cause)


def _matrices(variables: dict[str, Any]) -> Iterator[tuple[str, Matrix]]:
    """The numeric matrices, with those inside structs. X in a struct named test is test_X."""
    for name, value in variables.items():
        if not hasattr(value, "dtype") or name.startswith("__"):
            continue
        if value.dtype.names and value.size == 1:
            fields = _matrices(dict(zip(value.dtype.names, value.item(), strict=True)))
            part = next((part for part in _NAMES if part in name.lower()), None)
            yield from ((f"{part}_{own}" if part else own, matrix) for own, matrix in fields)
        elif value.dtype.kind in "biuf" and value.ndim == 2:
            yield name, value


def _orient(X: Matrix, Y: Matrix, labels_in_rows: bool) -> tuple[Matrix, Matrix]:
    """Turn them so that both have a row for each sample. The custom decides only a tie."""
    for features in (X, X.T):
        for labels in (Y.T, Y) if labels_in_rows else (Y, Y.T):
            if features.shape[0] == labels.shape[0]:
                return features, labels
    raise ValueError(f"their shapes {X.shape} and {Y.shape} share no number of samples")
