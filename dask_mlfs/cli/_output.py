"""Results on stdout."""

import argparse
import json
from collections.abc import Mapping, Sequence
from typing import Any


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON in place of a table")


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))


def print_table(rows: Sequence[Mapping[str, Any]]) -> None:
    """Aligned columns under the rows' keys: numbers to the right, and text to the left."""
    columns = []
    for key, first in rows[0].items():
        cells = [key, *(show(row[key]) for row in rows)]
        align = str.rjust if isinstance(first, int | float) else str.ljust
        width = min(max(map(len, cells)), 40)
        columns.append([align(cell, width) for cell in cells])
    for line in zip(*columns, strict=True):
        print("  ".join(line).rstrip())


def show(value: Any) -> str:
    """One cell. Control characters in users' text are spelled out, not sent to the terminal."""
    if isinstance(value, list):
        return ", ".join(map(show, value))
    if isinstance(value, float):
        return f"{value:#.4g}".rstrip(".")
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in str(value))
