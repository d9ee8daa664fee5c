"""MATLAB files that hold a matrix of features and one of labels, under their usual names."""

import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from dask_mlfs._blocks.graph import share
from dask_mlfs._core.csr import Matrix, row_ids
from dask_mlfs._core.parsing import BadLine
from dask_mlfs.io._assemble import assemble
from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._errors import ReadError
from dask_mlfs.io._files import File
from dask_mlfs.io._format import Block, Options
from dask_mlfs.io._numbered import MOST, count_from, first_number
from dask_mlfs.io._parts import parse_pieces
from dask_mlfs.io._pieces import KnownRows, Piece

# The names of X and Y, in lower case and without underscores. The first pair found is taken.
_PART_NAMES = ["{}data {}target", "{}data {}labels", "{}data {}label", "x{} y{}", "{}x {}y"]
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
    widths = [(X.shape[1], Y.shape[1]) for X, Y in pairs]
    pieces: list[Piece] = []
    for file, pair, width in zip(files, pairs, widths, strict=True):
        if width != widths[0]:
            cause = f"it has {width} features and labels, but {files[0].name} has {widths[0]}"
            raise ReadError(file.name, None, cause)
        pieces += _cut(file, *pair, options)

    like, (n_features, n_labels) = options.like, widths[0]
    return assemble(
        parse_pieces(pieces),
        "sparse" if any(issparse(X) for X, _ in pairs) else "dense",
        count_from(first_number(like.feature_names if like else [], 1), n_features),
        count_from(first_number(like.label_names if like else [], 1), n_labels),
    )


def _read_pair(file: File, split: str) -> tuple[Matrix, csr_array]:
    matrices = dict(_matrices(_load(file)))
    spelling = {name.lower().replace("_", ""): name for name in matrices}
    pair = next((p for p in map(str.split, _NAMES[split]) if spelling.keys() >= set(p)), None)
    if pair is None:
        raise ReadError(
            file.name,
            None,
            f"it has no {split} features and labels under known names, such as X_{split} and "
            f"Y_{split}; its matrices are: {', '.join(matrices) or 'none'}",
        )
    x, y = (spelling[name] for name in pair)
    try:
        X, Y = _orient(matrices[x], matrices[y], labels_in_rows=y.endswith("target"))
        return _by_rows(X, "features"), csr_array(_by_rows(Y, "labels"))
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
    """The numeric matrices, with those inside structs."""
    for name, value in variables.items():
        if not hasattr(value, "dtype") or name.startswith("__"):
            continue
        if value.dtype.names and value.size == 1:
            yield from _matrices(dict(zip(value.dtype.names, value.item(), strict=True)))
        elif value.dtype.kind in "biuf" and value.ndim == 2:
            yield name, value


def _orient(X: Matrix, Y: Matrix, labels_in_rows: bool) -> tuple[Matrix, Matrix]:
    """Turn them so that both have a row for each sample. The custom decides only a tie."""
    for features in (X, X.T):
        for labels in (Y.T, Y) if labels_in_rows else (Y, Y.T):
            if features.shape[0] == labels.shape[0]:
                return features, labels
    raise ValueError(f"their shapes {X.shape} and {Y.shape} share no number of samples")


def _by_rows(matrix: Matrix, kind: str) -> Matrix:
    if not 0 < matrix.shape[1] <= MOST[kind]:
        raise ValueError(f"there are {matrix.shape[1]:,} {kind}, not from 1 to {MOST[kind]:,}")
    if not issparse(matrix):
        return matrix
    matrix.check_format()  # Converting trusts the indices.
    return csr_array(matrix)


def _cut(file: File, X: Matrix, Y: csr_array, options: Options) -> Iterator[Piece]:
    n_rows = X.shape[0]
    step = max(options.block_size * n_rows // (8 * X.size or 1), 1)
    for start in range(0, n_rows, step) or [0]:
        rows = slice(start, start + step)
        yield Piece(_clean, share((X[rows], Y[rows], options.missing)), KnownRows(file, start))


def _clean(content: tuple[Matrix, csr_array, float]) -> Block:
    X, Y, missing = content
    X = X.astype(np.float64) if issparse(X) else X.astype(np.float64, order="C")
    values = X.data if issparse(X) else X
    if (infinite := np.isinf(values)).any():
        row = row_ids(X)[infinite][0] if issparse(X) else infinite.any(axis=1).argmax()
        raise BadLine(int(row), "a feature is infinite")
    values[np.isnan(values)] = missing
    return Block(X, Y == 1, _first_unknown(Y))


def _first_unknown(Y: csr_array) -> BadLine | None:
    """Among labels of -1 and +1, a 0 is the custom for one that is not known."""
    if (wrong := ~np.isin(Y.data, (-1, 0, 1))).any():
        cause = f"a label is {Y.data[wrong][0]:g}, not 0/1 or -1/+1"
        raise BadLine(int(row_ids(Y)[wrong][0]), cause)
    incomplete = (Y != 0).sum(axis=1) < Y.shape[1]
    if (Y.data == -1).any() and incomplete.any():
        cause = "a label is 0 among -1 and +1, so the file can be predicted on but not learned from"
        return BadLine(int(incomplete.argmax()), cause)
    return None
