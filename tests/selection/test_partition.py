import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from samples import CONTAINERS, chunked, dense, make

import dask_mlfs as mlfs


def members(Y, n_partitions, seed, wrap=np.asarray):
    rows, _ = mlfs.partition(wrap(np.arange(len(Y))), Y, n_partitions, seed)
    blocks = [block.compute().tolist() for block in rows.blocks.ravel()]
    assert rows.chunks[0] == tuple(map(len, blocks))
    return blocks


@given(st.integers(1, 150), st.integers(1, 9), st.integers(0, 1000))
def test_every_stratum_and_the_whole_are_dealt_evenly(n, n_partitions, seed):
    _, Y = make(seed=seed, n=n)
    parts = members(Y, n_partitions, seed)
    assert sorted(row for part in parts for row in part) == list(range(n))
    strata = np.array([min(np.flatnonzero(y), key=Y.sum(axis=0).__getitem__, default=4) for y in Y])
    counts = np.array([np.bincount(strata[part], minlength=5) for part in parts])
    assert np.ptp(counts, axis=0).max() <= 1
    assert np.ptp(counts.sum(axis=1)) <= 1


def test_the_seed_alone_decides():
    _, Y = make()
    assert members(Y, 4, 1) == members(
        Y, 4, 1, lambda a: chunked(a, [7, 0, 153], np.asarray, False)
    )
    assert members(Y, 4, 1) != members(Y, 4, 2)


@pytest.mark.parametrize("container", CONTAINERS)
def test_rows_keep_their_labels_in_every_container(container):
    X, Y = make()
    order = np.concatenate(members(Y, 3, 0))
    moved = mlfs.partition(CONTAINERS[container](X), CONTAINERS[container](Y), 3, 0)
    assert_array_equal(dense(moved[0]), X[order])
    assert_array_equal(dense(moved[1]), Y[order])
