"""The option that also writes a page."""

import argparse
import posixpath
import sys
from collections.abc import Callable
from functools import partial
from urllib.parse import urlsplit

import dask_mlfs as mlfs
from dask_mlfs.cli._storage import writing

_MOST_NAMES = 3


def add_report_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--report", metavar="FILE.html", help="also write one page with plots; needs matplotlib"
    )


def plan_report(options: argparse.Namespace, writer: str, subject: str) -> Callable[..., None]:
    """Refuse now a page that cannot be written, and give the function that will write it."""
    if not options.report:
        return lambda *_, **__: None
    if not options.report.lower().endswith((".html", ".htm")):
        raise ValueError(f"--report writes a page, so name a .html file, not {options.report}.")
    if options.report == options.output:
        raise ValueError("--report and -o name the same file.")
    mlfs.io.require_writable(options.report, **writing(options))
    # The page gets sent on, so it shows no folder, nor a URL's password or token.
    paths = [urlsplit(each).path if "://" in each else each for each in options.data]
    names = [posixpath.basename(path.replace("\\", "/").rstrip("/")) for path in paths]
    title = f"{subject} {', '.join(names[:_MOST_NAMES])}{', …' * (len(names) > _MOST_NAMES)}"
    return partial(_write, getattr(mlfs.plotting, writer), title, options)


def _write(
    writer: Callable[..., None],
    title: str,
    options: argparse.Namespace,
    *results: object,
    **settings: object,
) -> None:
    writer(*results, options.report, title=title, **writing(options), **settings)
    print(f"Wrote a report to {options.report}", file=sys.stderr)
