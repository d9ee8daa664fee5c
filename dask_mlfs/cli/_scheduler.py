"""Where a command's work runs."""

import argparse
import logging
import os
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import Any

import dask_mlfs as mlfs
from dask_mlfs.cli._failures import explain_cluster_failures, explain_full_disk

_LEAST_MEMORY = "400MB"
_KEEP_RESTARTING = {"distributed.deploy.lost-worker-timeout": "365d"}
"""Or a LocalCluster gives up on a worker that is down 15 s after a loss, until it has none."""


def add_scheduler_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("where to run")
    group.add_argument(
        "--scheduler",
        help="threads (the default), processes, synchronous, or the address of a Dask scheduler",
    )
    group.add_argument("--workers", type=positive, help="threads or processes; default one a core")
    group.add_argument(
        "--memory-limit", metavar="SIZE", help="for each worker, such as 2GB; implies processes"
    )
    group.add_argument(
        "--wait",
        type=positive,
        default=5,
        metavar="SECONDS",
        help="for a scheduler to answer, and again for its first worker; default %(default)s",
    )
    group.add_argument(
        "--progress",
        action=argparse.BooleanOptionalAction,
        help="show progress bars on stderr; by default if it is a terminal",
    )


def positive(text: str) -> int:
    """An option's type: a whole number above zero."""
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above zero")
    return int(text)


@contextmanager
def scheduler(options: argparse.Namespace) -> Iterator[None]:
    """Make the scheduler that the options ask for ambient, and stop whatever was started."""
    name = options.scheduler or ("processes" if options.memory_limit else "threads")
    if options.memory_limit and name != "processes":
        raise ValueError("--memory-limit applies only to --scheduler processes.")
    shown = sys.stderr.isatty() if options.progress is None else options.progress
    with mlfs.show_progress(shown), explain_full_disk(), _place(name, options):
        yield


def _place(name: str, options: argparse.Namespace) -> AbstractContextManager[object]:
    import dask

    if name in ("threads", "synchronous"):
        return dask.config.set(scheduler=name, num_workers=options.workers)
    if name == "processes":
        return _own_cluster(options.workers, options.memory_limit)
    if ":" not in name:
        raise ValueError(
            f"Unknown scheduler {name!r}. Use threads, processes, synchronous, "
            "or an address such as tcp://HOST:8786."
        )
    if options.workers:
        raise ValueError("--workers cannot resize a cluster that is already running.")
    return _running_cluster(name, options.wait)


@contextmanager
def _own_cluster(n_workers: int | None, memory_limit: str | None) -> Iterator[None]:
    import dask
    from dask.system import CPU_COUNT
    from dask.utils import parse_bytes
    from distributed import Client, LocalCluster

    from dask_mlfs._blocks.scratch import Scratch

    if memory_limit and 0 < parse_bytes(memory_limit) < parse_bytes(_LEAST_MEMORY):
        raise ValueError(
            f"--memory-limit {memory_limit} leaves no room beside a worker's libraries. "
            f"Give at least {_LEAST_MEMORY}; 1GB is better."
        )

    def start() -> LocalCluster:
        _keep_ctrl_c_from_children()
        # Whoever reaches a scheduler can run code on it, so it listens on loopback alone.
        cluster = LocalCluster(
            n_workers=n_workers or CPU_COUNT,
            threads_per_worker=1,
            memory_limit=memory_limit or "auto",
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        )
        return stack.enter_context(cluster)

    with ExitStack() as stack:
        # Dask never removes its scratch folder, so it gets one inside a folder of ours.
        scratch = Scratch()
        stack.callback(scratch.remove)
        stack.enter_context(
            dask.config.set(_KEEP_RESTARTING, temporary_directory=str(scratch.path))
        )
        stack.enter_context(explain_cluster_failures())
        # A half-started cluster cannot be closed, so it starts where no signal interrupts it.
        with ThreadPoolExecutor(1) as starter:
            cluster = starter.submit(start).result()
        stack.enter_context(Client(cluster))
        try:
            yield
        except BaseException:
            _kill_workers(cluster)
            raise


def _keep_ctrl_c_from_children() -> None:
    """It reaches the whole process group, and workers would each print a traceback."""
    if sys.platform != "win32":
        from multiprocessing import resource_tracker

        resource_tracker.ensure_running()  # Starting it later would unblock the signal.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def _kill_workers(cluster: Any) -> None:
    """Their results are no longer wanted, and closing would wait for their running tasks."""
    from dask_mlfs._blocks.internals import stop_restarting

    for nanny in cluster.workers.values():
        stop_restarting(nanny)
        if nanny.pid:
            with suppress(ProcessLookupError):
                os.kill(nanny.pid, signal.SIGTERM)


@contextmanager
def _running_cluster(address: str, wait: int) -> Iterator[None]:
    from distributed import Client

    with explain_cluster_failures():
        _require_workers(address, wait)
        with Client(address):  # A new one, since a client keeps its timeout for good.
            yield


def _require_workers(address: str, wait: int) -> None:
    from distributed import Client, Security

    if address.startswith("tls://") and not Security().get_connection_args("client")["ssl_context"]:
        raise ValueError(
            f"{address} needs certificates. Set ca-file, client.cert and client.key "
            "under distributed.comm.tls in Dask's configuration."
        )
    try:
        client = Client(address, timeout=wait)
    except (OSError, RuntimeError) as error:
        raise ConnectionError(
            f"Cannot reach a scheduler at {address}: {error.__cause__ or error}. "
            "Check the address and any TLS settings, or raise --wait."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=wait)
        except TimeoutError:
            raise TimeoutError(
                f"The scheduler at {address} has no workers after {wait} s. "
                f"Start one with `dask worker {address}`, or raise --wait."
            ) from None
