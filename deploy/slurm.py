"""Select terms on SLURM, with one job for each worker. Needs dask-jobqueue.

python deploy/slurm.py /scratch/me/news.csv /scratch/me/features.csv --interface ib0
"""

import argparse
from pathlib import Path

import dask
from dask_jobqueue import SLURMCluster
from distributed import Client

import dask_mlfs as mlfs


def make_cluster(shared: Path, interface: str, queue: str | None = None) -> SLURMCluster:
    """`shared` is a folder that every node mounts. No job is submitted yet."""
    return SLURMCluster(
        job_name="dask-mlfs",
        queue=queue,
        walltime="04:00:00",
        cores=1,
        processes=1,
        memory="2GiB",
        interface=interface,
        local_directory="${TMPDIR:-/tmp}",
        log_directory=str(shared / "dask-mlfs-logs"),
        job_script_prologue=['export NUMBA_CACHE_DIR="${NUMBA_CACHE_DIR:-$HOME/.cache/numba}"'],
        worker_extra_args=["--no-dashboard"],
        scheduler_options={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        # Other users reach these nodes, so require TLS, with keys made for this run.
        security=True,
        shared_temp_directory=str(shared),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a table with the columns text and labels")
    parser.add_argument("output", type=Path, help="a CSV file, in a folder that every node mounts")
    parser.add_argument("--interface", required=True, help="the nodes' own network, such as ib0")
    parser.add_argument("--queue")
    parser.add_argument("--workers", type=int, default=8)
    options = parser.parse_args()

    shared = options.output.resolve().parent
    with make_cluster(shared, options.interface, options.queue) as cluster, Client(cluster):
        cluster.scale(options.workers)
        cluster.wait_for_workers(1)
        with dask.config.set(temporary_directory=str(shared)):
            data = mlfs.vectorize(mlfs.read(options.data, text="text", labels="labels"))
            selector = mlfs.DMMCEFS(random_state=0).fit(data.X, data.Y)
    selector.report(data.feature_names, data.label_names).to_csv(options.output, index=False)


if __name__ == "__main__":
    main()
