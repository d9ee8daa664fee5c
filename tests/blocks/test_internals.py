"""What we use of our dependencies' private parts still works."""

import time

import dask
import dask.dataframe as dd
import numba
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, system, wait

from dask_mlfs._blocks import internals
from dask_mlfs._core import prefetch


def test_the_client_of_the_scheduler_need_not_be_the_default(cluster):
    with Client(cluster, set_as_default=False) as client:
        assert internals.client_of_scheduler() is None
        with dask.config.set(scheduler=client):
            assert internals.client_of_scheduler() is client


def test_the_memory_limit_is_that_of_dask():
    assert internals.memory_limit() == system.MEMORY_LIMIT


def test_a_worker_tells_its_unmanaged_memory(client):
    before = client.run(internals.unmanaged_memory)
    result = client.submit(np.ones, 2**24)
    [holder] = client.who_has(wait(result).done)[result.key]
    after = client.run(internals.unmanaged_memory)
    assert before[holder] > 2**25
    assert after[holder] < before[holder] + 2**26


def test_progress_counts_the_tasks_behind_a_result(client, capsys):
    updates = []
    futures = [client.submit(sum, client.map(abs, range(5), pure=False))]
    internals.follow_tasks(client, futures, lambda *counts: updates.append(counts))
    assert updates[-1] == (6, 6)
    assert not capsys.readouterr().out


@pytest.mark.slow
def test_a_stopped_nanny_starts_no_other_worker():
    with LocalCluster(n_workers=1, dashboard_address=None) as cluster:
        [nanny] = cluster.workers.values()
        first = nanny.process.process
        internals.stop_restarting(nanny)
        cluster.sync(first.terminate)
        time.sleep(1)
        assert nanny.pid is None


@pytest.mark.parametrize("method", ["disk", "tasks"])
def test_a_shuffle_on_disk_is_found(method):
    frame = dd.from_pandas(pd.DataFrame({"key": range(9)}), npartitions=3)
    array = frame.shuffle("key", shuffle_method=method).to_dask_array()
    assert internals.shuffles_on_disk(array.dask) == (method == "disk")


@pytest.mark.parametrize("works", [True, False])
def test_the_prefetch_hint_is_given_or_else_left_out(works, monkeypatch):
    if not works:
        monkeypatch.delattr(prefetch, "_emit")
    hint = prefetch.prefetch

    @numba.njit
    def first(values):
        hint(values, 10**9)
        return values[0]

    assert first(np.ones(2)) == 1
    assert ("llvm.prefetch" in first.inspect_llvm(first.signatures[0])) == works
