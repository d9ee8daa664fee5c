"""Which chunks a task makes for itself, and that it gets the same values either way."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import chunked

import dask_mlfs as mlfs
from dask_mlfs._blocks.inputs import open_rows
from dask_mlfs._blocks.run import compute
from dask_mlfs._blocks.streams import detach, stream

WHOLE = np.arange(40_000.0).reshape(-1, 2)
CHUNK_BYTES = WHOLE.nbytes // 4


def made():
    return da.arange(WHOLE.size, chunks=WHOLE.size // 4, dtype=float).reshape(-1, 2)


def held_share(array):
    """Of a chunk's bytes, how many its task holds from the start."""
    parts = open_rows(array).chunks.parts
    chunk_inputs = detach(parts, [CHUNK_BYTES] * len(parts))
    [chunks] = compute([stream(list, chunk_inputs)], "")
    assert_array_equal(np.concatenate(chunks), WHOLE)
    return np.mean([chunk_input.held for chunk_input in chunk_inputs]) / CHUNK_BYTES


def test_a_chunk_that_is_made_from_nothing_takes_no_room():
    assert held_share(made()) < 0.1


@pytest.mark.parametrize(
    "make",
    [
        lambda: da.from_array(WHOLE, chunks=(5000, 2)),
        lambda: chunked(WHOLE, [5000] * 4, np.asarray),
        lambda: made() - made().min(),
        lambda: made().rechunk((10_000, 2)).persist().rechunk((5000, 2)),
    ],
    ids=["in the graph", "an argument", "after a reduction", "cut from stored chunks"],
)
def test_stored_data_and_shared_work_count_in_full(make):
    assert held_share(make()) >= 1


def test_chunks_on_workers_count_in_full(client):
    assert held_share(made().persist()) == 1


def test_a_shuffle_stays_with_the_scheduler(client):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(2, size=(4000, 4)), columns=list("abcd"))
    table = dd.from_pandas(frame.assign(key=frame.index), npartitions=8).shuffle("key")
    with dask.config.set(scheduler="threads"):
        expected = mlfs.score_features(frame[list("abc")], frame[["d"]])
    assert_allclose(mlfs.score_features(table[list("abc")], table[["d"]]), expected)


def test_a_task_that_takes_a_future(client):
    assert held_share(made().map_blocks(np.multiply, client.scatter(np.ones(2)), dtype=float)) == 1
