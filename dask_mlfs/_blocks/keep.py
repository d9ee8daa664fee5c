"""Computing chunks once for many later passes, such as parsed or tokenized text."""

import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path
from typing import Any

import dask
from dask.sizeof import sizeof

from dask_mlfs._blocks.graph import Lazy, call
from dask_mlfs._blocks.inputs import deliver_rows, open_rows
from dask_mlfs._blocks.run import (
    ambient_client,
    capacity,
    compute,
    is_submitting,
    persist,
    workers_see,
)
from dask_mlfs._blocks.scratch import Scratch
from dask_mlfs._blocks.shuffles import require_repeatable

_MOST_IN_MEMORY = 2**29
_lent: weakref.WeakKeyDictionary[Any, set[Scratch]] = weakref.WeakKeyDictionary()
"""For each client, the folders that its cluster may read after this process is done with them."""


class _Spool:
    """A private folder that lasts while a task in this process refers to it."""

    def __init__(self) -> None:
        self._scratch = Scratch()
        self.folder = self._scratch.path

    def __getstate__(self) -> dict[str, Path]:
        # We wait for the graphs that we send. A user's `persist` returns at once, and drops its
        # graph.
        if hasattr(self, "_scratch") and not is_submitting() and (client := ambient_client()):
            _lent.setdefault(client, set()).add(self._scratch)
        return {"folder": self.folder}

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
    resources = capacity()
    budget = min(_MOST_IN_MEMORY, resources.threads * resources.memory // 32)
    waves = _waves(values, 4 * resources.threads)
    kept: list[Lazy] = []
    while budget > 0 and (wave := next(waves, None)):
        kept += persist(wave, title)
        budget -= sum(compute([call(size_of, value) for value in kept[-len(wave) :]], title))

    spool, is_shared = None, False
    while wave := list(chain(*waves)) if isinstance(values, Sequence) else next(waves, None):
        if not spool:
            spool = _Spool()
            is_shared = workers_see(spool.folder)
            # Small workers need the room. And what a lost one held could not be made again once the
            # files behind it are gone.
            if ambient_client() and is_shared:
                wave, kept = kept + wave, []
        if is_shared:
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


def _waves(values: Iterable[Lazy], size: int) -> Iterator[list[Lazy]]:
    """The next wave of a stream is read while this one is computed."""
    pending = iter(values)

    def draw() -> list[Lazy]:
        return list(islice(pending, size))

    if isinstance(values, Sequence):
        yield from iter(draw, [])
        return
    with ThreadPoolExecutor(1) as reader:
        wave = draw()
        while wave:
            following = reader.submit(draw)
            yield wave
            wave = following.result()


def keep_collection(data: Any) -> Any:
    """A Dask collection as an array whose chunks are computed now, for many passes."""
    if not dask.is_dask_collection(data):
        return data
    source = open_rows(data)
    require_repeatable(source.chunks, "The data")
    chunks = source.chunks._replace(parts=keep(source.chunks.parts, "keeping"))
    return deliver_rows(chunks, source, lazily=True)


def size_of(value: Any) -> int:
    """Sent to a worker itself, `sizeof` would be a copy that never learns of SciPy's types."""
    return sizeof(value)
