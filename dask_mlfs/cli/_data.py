"""The options that name the data."""

import argparse
import re
from pathlib import Path

import dask_mlfs as mlfs

_DEMO = "demo"


def add_data_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        nargs="+",
        metavar="DATA",
        help=f"files, folders, globs or URLs; or {_DEMO}, for generated documents",
    )
    parser.add_argument(
        "--labels",
        help="a Mulan XML file, names with commas between, or N (the first N) or -N (the last N)",
    )


def read_data(options: argparse.Namespace) -> "mlfs.Dataset":
    if options.data == [_DEMO] and not Path(_DEMO).exists():
        return mlfs.datasets.make_text(vectorized=True)
    return mlfs.read(options.data, labels=_labels(options.labels))


def _labels(text: str | None) -> str | int | list[str] | None:
    if text is None or text.lower().endswith(".xml"):
        return text
    return int(text) if re.fullmatch(r"-?\d+", text) else [name.strip() for name in text.split(",")]
