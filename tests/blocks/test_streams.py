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
from dask_mlfs._blocks.run import capacity, compute
from dask_mlfs._blocks.streams import detach, stream
from dask_mlfs._blocks.tiles import Tile, sum_tiles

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
    assert held_share(made().persist()) >= 1


def test_a_shuffle_stays_with_the_scheduler(client):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(2, size=(4000, 4)), columns=list("abcd"))
    table = dd.from_pandas(frame.assign(key=frame.index), npartitions=8).shuffle("key")
    with dask.config.set(scheduler="threads"):
        expected = mlfs.score_features(frame[list("abc")], frame[["d"]])
    assert_allclose(mlfs.score_features(table[list("abc")], table[["d"]]), expected)


def test_a_task_that_takes_a_future(client):
    assert held_share(made().map_blocks(np.multiply, client.scatter(np.ones(2)), dtype=float)) == 1


def dealt_out(client, whole, n_chunks):
    """A Dask array whose chunks lie on the workers in turn."""
    workers, pieces = sorted(client.nthreads()), np.array_split(whole, n_chunks)
    futures = [
        client.scatter(piece, workers=workers[at % 2], hash=False)
        for at, piece in enumerate(pieces)
    ]
    graph = {(f"dealt-{futures[0].key}", at, 0): future for at, future in enumerate(futures)}
    chunks = tuple(map(len, pieces)), whole.shape[1:]
    return da.Array(graph, f"dealt-{futures[0].key}", chunks, meta=whole[:0])


def test_a_batch_holds_the_chunks_of_one_worker(client):
    X = open_rows(dealt_out(client, WHOLE, 8)).chunks
    tile = Tile(X, list, lambda seen, chunk: seen.append(chunk[0, 0] // 5000), 100_000, tuple)
    [sweep] = sum_tiles([tile], [WHOLE.nbytes // 8] * 8, capacity())
    assert compute([sweep()[tile]], "") == [([0, 2, 4, 6], [1, 3, 5, 7])]


def test_a_task_holds_the_whole_of_a_future_that_its_chunk_is_cut_from(client):
    chunks = open_rows(dealt_out(client, WHOLE, 4)[:, :1]).chunks
    assert all(each.held >= CHUNK_BYTES for each in detach(chunks.parts, [CHUNK_BYTES // 2] * 4))


def test_where_chunks_lie_changes_no_selection(client):
    data = mlfs.datasets.make_matrix(6000, 60, 4, terms_per_row=20)
    X, Y = (each.compute().toarray() for each in (data.X, data.Y))
    selector = mlfs.DMMCEFS(n_features_to_select=20, random_state=0)
    with dask.config.set(scheduler="threads"):
        expected = selector.fit(X, Y).scores_
    assert_allclose(selector.fit(dealt_out(client, X, 8), Y).scores_, expected, atol=1e-12)
