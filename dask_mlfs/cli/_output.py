"""Results, on stdout or in files."""

import argparse
import json
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import dask_mlfs as mlfs
from dask_mlfs._markup import show
from dask_mlfs.cli._storage import writing


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON in place of a table")


def add_output_options(parser: argparse.ArgumentParser, what: str, required: bool = False) -> None:
    parser.add_argument("-o", "--output", metavar="PATH", required=required, help=what)
    parser.add_argument("--overwrite", action="store_true", help="replace outputs that exist")


def require_free(options: argparse.Namespace) -> None:
    """Refuse an output that cannot be written before the work, not after it."""
    if options.output:
        mlfs.io.require_writable(options.output, **writing(options))


def require_free_table(options: argparse.Namespace) -> None:
    """`require_free`, for an output whose suffix must be a table's."""
    require_free(options)
    if options.output:
        mlfs.io.table_suffix(options.output)


def announce(options: argparse.Namespace, what: object) -> None:
    print(f"Wrote {what} to {options.output}", file=sys.stderr)


def save_model(options: argparse.Namespace, model: Any) -> None:
    mlfs.save_model(model, options.output, **writing(options))
    announce(options, f"a model ({', '.join(type(step).__name__ for _, step in model.steps)})")


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))


def print_table(rows: Sequence[Mapping[str, Any]]) -> None:
    print_columns({key: [row[key] for row in rows] for key in rows[0]})


def print_columns(columns: Mapping[str, Sequence[Any]]) -> None:
    """Aligned under their names: numbers to the right, and text to the left."""
    aligned = []
    for name, values in columns.items():
        cells = [name, *map(show, values)]
        align = str.rjust if isinstance(values[0], int | float) else str.ljust
        width = min(max(map(len, cells)), 40)
        aligned.append([align(cell, width) for cell in cells])
    sys.stdout.writelines("  ".join(line).rstrip() + "\n" for line in zip(*aligned, strict=True))
