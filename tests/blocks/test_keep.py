import gc

import dask
import numpy as np
import pytest
from scipy.sparse import csr_array

from dask_mlfs._blocks import keep as keeping
from dask_mlfs._blocks.graph import call
from dask_mlfs._blocks.run import compute


@pytest.mark.parametrize("as_given", [list, iter])
@pytest.mark.parametrize("on_cluster", [False, True])
def test_what_exceeds_memory_waits_in_files_until_it_is_dropped(
    as_given, on_cluster, tmp_path, request, monkeypatch
):
    if on_cluster:
        request.getfixturevalue("client")
    monkeypatch.setattr(keeping, "_MOST_IN_MEMORY", 1000)
    with dask.config.set(temporary_directory=tmp_path, num_workers=2):
        kept = keeping.keep(as_given([call(np.random.rand, 100) for _ in range(30)]), "test")
    assert len(list(tmp_path.glob("*/*"))) == (30 if on_cluster else 22)
    assert np.array_equal(compute(kept, "test"), compute(kept, "test"))
    del kept
    gc.collect()
    assert not list(tmp_path.iterdir())


def test_sparse_chunks_count_by_their_size_on_a_cluster(client, tmp_path, monkeypatch):
    monkeypatch.setattr(keeping, "_MOST_IN_MEMORY", 10_000)
    with dask.config.set(temporary_directory=tmp_path):
        kept = keeping.keep([call(csr_array, np.ones((50, 50))) for _ in range(20)], "test")
    assert len(list(tmp_path.glob("*/*"))) == len(kept)
