import os
import re
from pathlib import Path

import dask
import pytest
from distributed import Client, LocalCluster
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Worker processes take seconds to start, and the `sparse` package compiles in each process."""
    for item in items:
        uses_sparse = re.search(r"\[.*(COO|GCXS|DOK)", item.name)
        if "cluster" in getattr(item, "fixturenames", ()) or uses_sparse:
            item.add_marker("slow")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets."""
    if "DASK_MLFS_DATA" not in os.environ:
        pytest.skip("set DASK_MLFS_DATA to test on real data")
    return Path(os.environ["DASK_MLFS_DATA"]).resolve()


@pytest.fixture(scope="session")
def cluster():
    """Two real worker processes."""
    with LocalCluster(
        n_workers=2, threads_per_worker=1, memory_limit="1GB", dashboard_address=None
    ) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    """Makes the cluster the ambient scheduler for one test."""
    with Client(cluster) as client:
        yield client


@pytest.fixture
def no_compute():
    """A context in which any Dask computation fails."""

    def refuse(*args, **kwargs):
        raise AssertionError("something was computed")

    return lambda: dask.config.set(scheduler=refuse)


@pytest.fixture
def small_memory(monkeypatch):
    """Plans as for a machine with 100 kB, so that small data needs tiles, batches and sweeps."""
    monkeypatch.setattr("dask_mlfs._blocks.run.memory_limit", lambda: 100_000)
