"""Files that hold X and Y as whole matrices, with no names for their columns."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array, issparse

from dask_mlfs._blocks.graph import share
from dask_mlfs._core.arrays.csr import Matrix, row_ids
from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._errors import BadLine, ReadError
from dask_mlfs.io._files import File
from dask_mlfs.io._readers.common.interface import Block, Options
from dask_mlfs.io._readers.common.numbered import MOST, count_from, first_number
from dask_mlfs.io._readers.common.parsing import parse_pieces
from dask_mlfs.io._readers.common.splitting import KnownRows, Piece
from dask_mlfs.io._readers.common.stacking import stack_blocks


def from_matrices(
    files: Sequence[File], pairs: Sequence[tuple[Matrix, csr_array]], options: Options, first: int
) -> Dataset:
    """Stack each file's X and Y. Their columns count as those of `like`, or from `first`."""
    widths = [(X.shape[1], Y.shape[1]) for X, Y in pairs]
    pieces: list[Piece] = []
    for file, pair, width in zip(files, pairs, widths, strict=True):
        if width != widths[0]:
            cause = f"it has {width} features and labels, but {files[0].name} has {widths[0]}"
            raise ReadError(file.name, None, cause)
        pieces += _cut(file, *pair, options)

    like, (n_features, n_labels) = options.like, widths[0]
    return stack_blocks(
        parse_pieces(pieces),
        "sparse" if any(issparse(X) for X, _ in pairs) else "dense",
        count_from(first_number(like.feature_names if like else [], first), n_features),
        count_from(first_number(like.label_names if like else [], first), n_labels),
    )


def by_rows(matrix: Matrix, kind: str) -> Matrix:
    """The matrix, checked, as NumPy or CSR. `kind` is "features" or "labels"."""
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
        yield Piece(
            _clean, share((X[rows], Y[rows], options.missing or 0.0)), KnownRows(file, start)
        )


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
