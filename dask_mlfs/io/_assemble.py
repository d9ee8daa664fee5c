"""From pieces of text to X and Y, which share one parse of each piece."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._blocks.arrays import to_array
from dask_mlfs._blocks.graph import call, share
from dask_mlfs._blocks.run import compute, persist
from dask_mlfs._core.parsing import BadLine
from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._errors import ReadError
from dask_mlfs.io._files import File
from dask_mlfs.io._format import Block, Layout
from dask_mlfs.io._pieces import Piece, Place

Part = TypeVar("Part")


class _Recipe(NamedTuple):
    """How one file's text becomes blocks with the columns of the first file."""

    parse: Callable[[bytes], Block]
    feature_order: np.ndarray | None
    label_order: np.ndarray | None
    sparse: bool


class _Rows(NamedTuple):
    """A parsed piece. A fault takes the place of each part that it spoils."""

    X: csr_array | np.ndarray | BadLine
    Y: csr_array | BadLine


def assemble(
    files: Sequence[File], layouts: Sequence[Layout], pieces: Sequence[Piece], eager: bool
) -> Dataset:
    """Stack the pieces. If `eager`, parse them now, count their rows and raise the first fault."""
    first = layouts[0]
    sparse = any(layout.sparse for layout in layouts)
    recipes = []
    for file, layout in zip(files, layouts, strict=True):
        features = _match("feature", layout.feature_names, file, first.feature_names, files[0])
        labels = _match("label", layout.label_names, file, first.label_names, files[0])
        recipes.append(share(_Recipe(layout.parse, features, labels, sparse)))

    parsed = [call(_parse, recipes[piece.source], piece.text) for piece in pieces]
    places = [piece.place for piece in pieces]
    lengths = None
    if eager:
        parsed = persist(parsed, "Reading")
        counts = compute([call(_count, rows) for rows in parsed], "Counting rows")
        lengths = [_sound(count, place) for count, place in zip(counts, places, strict=True)]

    located = [(rows, share(place)) for rows, place in zip(parsed, places, strict=True)]
    X = [call(_features, *args) for args in located]
    Y = [call(_labels, *args) for args in located]
    X_meta = csr_array((0, 0), dtype=np.float64) if sparse else np.empty((0, 0))
    return Dataset(
        X=to_array(X, lengths, X_meta, len(first.feature_names)),
        Y=to_array(Y, lengths, csr_array((0, 0), dtype=np.int8), len(first.label_names)),
        feature_names=first.feature_names,
        label_names=first.label_names,
    )


def _match(
    kind: str, names: list[str], file: File, wanted: list[str], first: File
) -> np.ndarray | None:
    """Where each of `wanted` is in `names`, or None if they are in step already."""
    if names == wanted:
        return None
    if lacking := Counter(wanted) - Counter(names):
        raise ReadError(file.name, None, f"{kind} {min(lacking)!r} of {first.name} is missing")
    if extra := Counter(names) - Counter(wanted):
        raise ReadError(file.name, None, f"{kind} {min(extra)!r} is not in {first.name}")
    position = {name: at for at, name in enumerate(names)}
    return np.array([position[name] for name in wanted])


def _parse(recipe: _Recipe, text: bytes) -> _Rows:
    try:
        block = recipe.parse(text)
    except BadLine as bad:
        return _Rows(bad, bad)
    X, Y = _arrange(block.X, recipe.feature_order), _arrange(block.Y, recipe.label_order)
    return _Rows(X if recipe.sparse else X.toarray(), block.unlabelled or Y)


def _arrange(matrix: csr_array, order: np.ndarray | None) -> csr_array:
    matrix = matrix if order is None else matrix[:, order]
    matrix.sort_indices()
    return matrix


def _count(rows: _Rows) -> int | BadLine:
    return rows.X if isinstance(rows.X, BadLine) else rows.X.shape[0]


def _features(rows: _Rows, place: Place) -> csr_array | np.ndarray:
    return _sound(rows.X, place)


def _labels(rows: _Rows, place: Place) -> csr_array:
    return _sound(rows.Y, place)


def _sound(part: Part | BadLine, place: Place) -> Part:
    if isinstance(part, BadLine):
        raise place.locate(part)
    return part
