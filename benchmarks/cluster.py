"""A watched cluster of small worker processes."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil
from distributed import Client, LocalCluster
from timing import peaks, resident

import dask_mlfs as mlfs


@contextmanager
def small_cluster(n_workers: int = 2) -> Iterator[Client]:
    """Workers of one thread and 1 GB, with their kernels loaded."""
    options = {"threads_per_worker": 1, "memory_limit": "1GB", "silence_logs": logging.ERROR}
    with (
        LocalCluster(n_workers=n_workers, dashboard_address=None, **options) as cluster,
        Client(cluster) as client,
    ):
        data = mlfs.datasets.make_matrix(4000, chunk_rows=500)
        mlfs.DMMCEFS().fit(data.X, data.Y)
        yield client


@contextmanager
def watch(job: str, client: Client) -> Iterator[None]:
    """Print a Markdown row: seconds, peak MB of a worker and of client plus scheduler, restarts."""
    pids = {nanny.pid for nanny in client.cluster.workers.values()}
    workers = list(map(psutil.Process, pids))
    start = time.perf_counter()
    with peaks(lambda: [max(resident(*workers)), *resident(psutil.Process())], 0.05) as highest:
        yield
    restarts = len(pids - {nanny.pid for nanny in client.cluster.workers.values()})
    seconds, megabytes = time.perf_counter() - start, [f"{peak / 1e6:.0f}" for peak in highest]
    print(f"| {job} | {seconds:.0f} | {' | '.join(megabytes)} | {restarts} |", flush=True)
