"""The `dask-mlfs` command: one module for each verb, with no logic of its own.

These modules reach the library as `mlfs.name`, which loads on first use, so `--help` is instant.
"""

import argparse
import gc
import os
import signal
import sys
import warnings
from collections.abc import Sequence

from dask_mlfs.cli import (
    compare,
    describe,
    evaluate,
    keywords,
    predict,
    prepare,
    select,
    train,
    transform,
)
from dask_mlfs.cli._failures import Terminated, unwind_on_sigterm
from dask_mlfs.cli._scheduler import add_scheduler_options, scheduler
from dask_mlfs.cli._storage import settle_storage_options

_SIGNALLED = 128
_VERBS = (describe, select, keywords, prepare, transform, train, predict, evaluate, compare)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one verb, and give the exit status. Results go to stdout and all else to stderr."""
    options = _parser().parse_args(arguments)
    try:
        settle_storage_options(options)
        with unwind_on_sigterm(), warnings.catch_warnings(), scheduler(options):
            warnings.showwarning = _show_warning
            options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:  # As in `dask-mlfs select ... | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, OSError, MemoryError, ImportError) as error:
        print(f"dask-mlfs: error: {error or type(error).__name__}", file=sys.stderr)
        return 1
    except KeyboardInterrupt as stop:
        print("dask-mlfs: interrupted", file=sys.stderr)
        return _SIGNALLED + (signal.SIGTERM if isinstance(stop, Terminated) else signal.SIGINT)
    return 0


def run_as_process() -> None:
    """`main`, and then exit."""
    # The libraries make a million objects that live to the end. Searching them all for cycles,
    # again and again and once more at the exit, would take a second.
    gc.set_threshold(10_000, 10, 1000)
    status = main()
    if status > _SIGNALLED:  # Python would wait for the tasks that are still running.
        from dask_mlfs._blocks.scratch import remove_all

        remove_all()
        sys.stderr.flush()
        os._exit(status)
    gc.freeze()
    sys.exit(status)


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print("dask-mlfs: warning:", *str(message).splitlines(), file=sys.stderr)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="dask-mlfs", description="Feature selection for multi-label data, above all text."
    )
    verbs = parser.add_subparsers(title="verbs", metavar="VERB", required=True)
    for verb in _VERBS:
        name = verb.__name__.rpartition(".")[2]
        own = verbs.add_parser(name, help=verb.__doc__, description=verb.__doc__)
        verb.add_options(own)
        add_scheduler_options(own)
        own.set_defaults(run=verb.run)
    return parser
