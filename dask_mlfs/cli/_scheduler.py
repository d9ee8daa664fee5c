"""Where a command's work runs."""

import argparse
import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import dask_mlfs as mlfs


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
    import dask
    from dask.system import CPU_COUNT
    from distributed import Client, LocalCluster

    name = options.scheduler or ("processes" if options.memory_limit else "threads")
    with ExitStack() as stack:
        shown = sys.stderr.isatty() if options.progress is None else options.progress
        stack.enter_context(mlfs.show_progress(shown))
        if options.memory_limit and name != "processes":
            raise ValueError("--memory-limit applies only to --scheduler processes.")
        if name in ("threads", "synchronous"):
            stack.enter_context(dask.config.set(scheduler=name, num_workers=options.workers))
        elif name == "processes":
            # Whoever reaches a scheduler can run code on it, so it listens on loopback alone.
            cluster = LocalCluster(
                n_workers=options.workers or CPU_COUNT,
                threads_per_worker=1,
                memory_limit=options.memory_limit or "auto",
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                silence_logs=logging.CRITICAL,
            )
            stack.enter_context(Client(stack.enter_context(cluster)))
        elif ":" not in name:
            raise ValueError(
                f"Unknown scheduler {name!r}. Use threads, processes, synchronous, "
                "or an address such as tcp://HOST:8786."
            )
        elif options.workers:
            raise ValueError("--workers cannot resize a cluster that is already running.")
        else:
            stack.enter_context(Client(name))
        yield
