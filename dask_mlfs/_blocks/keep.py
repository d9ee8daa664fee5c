"""Computing chunks once for many later passes, such as parsed or tokenized text."""

import pickle
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import dask
import numpy as np
from dask.sizeof import sizeof

from dask_mlfs._blocks.chunks import Chunks
from dask_mlfs._blocks.graph import Lazy, call
from dask_mlfs._blocks.inputs import aligned, deliver_lazily, open_rows
from dask_mlfs._blocks.run import capacity, compute, on_cluster, persist, workers_see

_MOST_IN_MEMORY = 2**29
_LARGE_CHUNK = 2**25
_CHUNKS_FOR_A_THREAD = 4


class _Spool:
    """A private folder that lasts while a task in this process refers to it."""

    def __init__(self) -> None:
        parent = dask.config.get("temporary-directory", None)
        self.folder = Path(tempfile.mkdtemp(prefix="dask-mlfs-", dir=parent)).resolve()
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)

    def save(self, number: int, value: Any) -> None:
        # A task may run twice at once when a worker is thought dead, so each writes its own file.
        with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as file:
            pickle.dump(value, file, protocol=5)
        Path(file.name).replace(self.folder / str(number))

    def load(self, number: int) -> Any:
        with (self.folder / str(number)).open("rb") as file:
            return pickle.load(file)


def keep(values: Iterable[Lazy], title: str) -> list[Lazy]:
    """Compute `values` now. The first stay in memory, and the rest go to temporary files.

    On a cluster, they all go to files if any does.
    An iterator is drawn from a few values at a time, so it may stream a file of any size.
    """
    room = capacity()
    budget = min(_MOST_IN_MEMORY, room.threads * room.memory // 32)
    pending = iter(values)
    kept: list[Lazy] = []
    while budget > 0 and (wave := list(islice(pending, 4 * room.threads))):
        kept += persist(wave, title)
        budget -= sum(compute([call(_size, value) for value in kept[-len(wave) :]], title))

    spool = None
    while wave := list(islice(pending, None if isinstance(values, Sequence) else 4 * room.threads)):
        if not spool:
            spool = _Spool()
            # Small workers need the room. And what a lost one held could not be made again once the
            # files behind it are gone.
            if on_cluster() and workers_see(spool.folder):
                wave, kept = kept + wave, []
        if workers_see(spool.folder):
            numbers = range(len(kept), len(kept) + len(wave))
            compute([call(spool.save, *each) for each in zip(numbers, wave, strict=True)], title)
            kept += [call(spool.load, number) for number in numbers]
        elif isinstance(values, Sequence):
            kept += persist(wave, title)  # Each worker spills to its own disk.
        else:
            raise ValueError(
                f"This much streamed input needs a folder that the workers share, and they cannot "
                f"see {spool.folder.parent}. Set Dask's temporary-directory "
                "(DASK_TEMPORARY_DIRECTORY) to shared storage."
            )
    return kept


def keep_collection(data: Any) -> Any:
    """A Dask collection as an array whose chunks are computed now, for many passes."""
    if not dask.is_dask_collection(data):
        return data
    source = open_rows(data)
    chunks = source.chunks._replace(parts=keep(source.chunks.parts, "keeping"))
    return deliver_lazily(chunks, source, source.empty)


def keep_in_large_chunks(X: Any, Y: Any) -> tuple[Any, Any]:
    """`keep_collection` for both, with neighbouring chunks joined if X has many small ones.

    Each pass spends some time on every feature for every chunk, and a chunk of text holds few of
    its corpus's terms. A frame of labels is left as it is, for the sake of its names.
    """
    features = open_rows(X)
    if not features.lazy:
        return X, Y
    labels = open_rows(Y)
    X_chunks, Y_chunks = aligned(_joined(features.chunks), labels.chunks)
    if labels.lazy and not hasattr(Y, "columns"):
        Y = keep_collection(deliver_lazily(Y_chunks, labels, labels.empty))
    return keep_collection(deliver_lazily(X_chunks, features, features.empty)), Y


def _joined(chunks: Chunks) -> Chunks:
    room = capacity()
    most = len(chunks.parts) // (_CHUNKS_FOR_A_THREAD * room.threads)
    if most < 2 or chunks.lengths is None:
        return chunks
    [nbytes] = compute([call(_size, chunks.parts[int(np.argmax(chunks.lengths))])], "keeping")
    step = np.clip(min(_LARGE_CHUNK, room.memory // 40) // nbytes, 1, most)
    return chunks.recut(np.add.reduceat(chunks.lengths, range(0, len(chunks.parts), step)).tolist())


def _size(value: Any) -> int:
    """Sent to a worker itself, `sizeof` would be a copy that never learns of SciPy's types."""
    return sizeof(value)
