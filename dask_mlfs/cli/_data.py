"""The options that name the data."""

import argparse
import re
from pathlib import Path
from typing import Any

import dask_mlfs as mlfs

_DEMO = "demo"
_READ_OPTIONS = (
    *("text", "labels", "features", "id", "format", "header", "delimiter", "quoted", "decimal"),
    *("label_separator", "zero_based", "split", "encoding", "block_size"),
)


def add_data_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        nargs="+",
        metavar="DATA",
        help=f"files, folders, globs, URLs or a Mulan set; or {_DEMO}, for generated documents",
    )
    add = parser.add_argument_group(
        "columns", "COLUMNS are names, globs or numbers from 0, with commas between"
    ).add_argument
    add("--text", type=_columns, metavar="COLUMNS", help="those that hold the document")
    add("--features", type=_columns, metavar="COLUMNS", help="those of numbers; default all")
    add(
        "--labels",
        type=_labels,
        metavar="COLUMNS",
        help="one that lists the labels or one for each; the first N or last -N; a Mulan XML file",
    )
    add("--id", metavar="COLUMN", help="the one that identifies each row")

    add = parser.add_argument_group("format", "by default, the files tell").add_argument
    yes_or_no = argparse.BooleanOptionalAction
    add("--format", help="csv, tsv, jsonl, parquet, arff, libsvm, fasttext or matlab")
    add("--header", action=yes_or_no, help="whether CSV has a row of names")
    add("--delimiter", type=_mark, metavar="MARK", help="between cells, such as ';' or tab")
    add("--quoted", action=yes_or_no, help="whether quotes enclose cells")
    add("--decimal", metavar="MARK", help="'.' or ','")
    add("--label-separator", type=_mark, metavar="MARK", help="between labels; '' for none")
    add("--zero-based", action=yes_or_no, help="whether LIBSVM features count from 0")
    add("--split", choices=("train", "test"), help="the part of a MATLAB file")
    add("--encoding", help="such as cp1252 or utf-16; default utf-8")
    add("--block-size", metavar="SIZE", help="text to a chunk of rows, such as 16MiB")


def read_data(options: argparse.Namespace, like: Any = None) -> "mlfs.Dataset":
    """`like` is a dataset or a model, in whose feature and label space the data is read."""
    if options.data == [_DEMO] and not Path(_DEMO).exists():
        return mlfs.datasets.make_text()
    given = {name: value for name in _READ_OPTIONS if (value := getattr(options, name)) is not None}
    return mlfs.read(options.data, like=like, **given)


def _columns(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _labels(text: str) -> str | int | list[str]:
    if text.lower().endswith(".xml"):
        return text
    return int(text) if re.fullmatch(r"-?\d+", text) else _columns(text)


def _mark(text: str) -> str:
    return {"tab": "\t", r"\t": "\t", "space": " "}.get(text, text)
