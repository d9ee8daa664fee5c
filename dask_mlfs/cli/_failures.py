"""Signals, and failures of the disk or the cluster, as errors that unwind and say what to do."""

import errno
import logging
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from pathlib import Path


class Terminated(KeyboardInterrupt):
    """SIGTERM, which is how containers and batch jobs are stopped."""


@contextmanager
def unwind_on_sigterm() -> Iterator[None]:
    """By default SIGTERM ends Python at once, with no cleaning up."""

    def unwind(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # `timeout` sends it twice.
        raise Terminated

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, unwind))
        yield


@contextmanager
def explain_full_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        # An error about an output file names it already, in place of the system's words.
        full = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        if error.strerror not in [os.strerror(number) for number in full]:
            raise
        from dask_mlfs._blocks.scratch import temporary_folder

        raise OSError(
            f"{error.strerror}. Temporary files go to {temporary_folder()}; if that is the full "
            "disk, free some of it or set DASK_TEMPORARY_DIRECTORY to a larger one."
        ) from None


@contextmanager
def explain_cluster_failures() -> Iterator[None]:
    """One message for each failure, in place of the tracebacks that Dask logs and raises."""
    from distributed import KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError

    logging.disable(logging.CRITICAL)
    try:
        yield
    except KilledWorker as error:
        raise MemoryError(
            f"Workers kept dying on one task, the last at {error.last_worker.address}. The usual "
            "cause is too little memory: raise --memory-limit (on a running cluster, the "
            "workers' own), or lower --block-size."
        ) from None
    except (CancelledError, ClosedClientError, CommClosedError):
        raise ConnectionError(
            "The scheduler went away or cancelled the work. Its log may say why."
        ) from None
    except FileNotFoundError as error:
        if not (error.filename and Path(error.filename).exists()):
            raise
        raise FileNotFoundError(
            f"A worker cannot see {error.filename}. On a cluster, use storage that all the "
            "workers mount at the same path, or a URL such as s3://."
        ) from None
    finally:
        logging.disable(logging.NOTSET)
