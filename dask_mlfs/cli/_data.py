"""The options that name the data."""

import argparse
import inspect
import re
import sys
from pathlib import Path
from typing import Any

import dask_mlfs as mlfs
from dask_mlfs._markup import shorten
from dask_mlfs.cli._storage import json_object

_DEMO = "demo"
_N_COMMONEST = 4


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
    add("--features", type=_columns, metavar="COLUMNS", help="numbers, categories, vectors")
    add(
        "--labels",
        type=_labels,
        metavar="COLUMNS",
        help="those that list the labels, or one for each; COLUMN.FIELD of objects; the first N or "
        "last -N; a Mulan XML or .npz file",
    )
    add("--id", metavar="COLUMN", help="the one that identifies each document")
    add(
        "--label-names", metavar="FILE", help="CSV or TSV with each label and a name to show for it"
    )
    add("--fill-absent", action="store_true", help="take those of the model that DATA lacks for 0")

    add = parser.add_argument_group("format", "by default, the files tell").add_argument
    yes_or_no = argparse.BooleanOptionalAction
    add("--format", help="csv, tsv, jsonl, parquet, xlsx, arff, libsvm, fasttext, matlab or npz")
    add("--header", action=yes_or_no, help="whether CSV has a row of names")
    add("--delimiter", type=_mark, metavar="MARK", help="between cells, such as ';' or tab")
    add("--quoted", action=yes_or_no, help="whether quotes enclose cells")
    add("--decimal", metavar="MARK", help="'.' or ','")
    add("--label-separator", type=_mark, metavar="MARK", help="between labels; '' for none")
    add("--zero-based", action=yes_or_no, help="whether LIBSVM features count from 0")
    add("--split", choices=("train", "test"), help="the part of a MATLAB file")
    add("--sheet", metavar="NAME", help="that of a workbook, if several have cells")
    add("--encoding", help="such as cp1252 or utf-16; default utf-8")
    add(
        "--storage-options",
        type=json_object,
        metavar="JSON",
        help='for fsspec, to read and write URLs; by protocol if they have several: {"s3": {...}}',
    )
    add("--block-size", metavar="SIZE", help="text to a chunk of rows, such as 16MiB")


def read_data(options: argparse.Namespace, like: Any = None) -> "mlfs.Dataset":
    """`like` is a dataset or a model, in whose feature and label space the data is read."""
    if _is_demo(options):
        data: mlfs.Dataset = mlfs.datasets.make_text()
    else:
        data = _read_files(options, like)
    if options.labels is not False:
        print(_labels_read(data), file=sys.stderr)
    return data


def read_for_model(options: argparse.Namespace, model: Any) -> "mlfs.Dataset":
    """Labelled data in a model's space. Its labels tell which column of --label-names has ids."""
    from dask_mlfs._blocks.steps import space_of
    from dask_mlfs.persistence import name_columns

    data = read_data(options, like=space_of(model))
    if options.label_names and not _is_demo(options):
        name_columns(model, None, data.label_names)
    return data


def _read_files(options: argparse.Namespace, like: Any) -> "mlfs.Dataset":
    names = inspect.signature(mlfs.read).parameters
    given = {name: value for name, value in vars(options).items() if value is not None}
    try:
        return mlfs.read(options.data, like=like, **{n: given[n] for n in given.keys() & names})
    except mlfs.ReadError:
        from dask_mlfs.persistence import is_model

        if is_model(first := options.data[0], options.storage_options):
            raise ValueError(f"{first} is a saved model, where data was expected.") from None
        raise


def _is_demo(options: argparse.Namespace) -> bool:
    return options.data == [_DEMO] and not Path(_DEMO).exists()


def _labels_read(data: "mlfs.Dataset") -> str:
    counts = data.count_labels()
    commonest = [f"{shorten(name, 60)} ({counts[name]:,})" for name in list(counts)[:_N_COMMONEST]]
    more = ", ..." * (len(counts) > _N_COMMONEST)
    return (
        f"Read {data.X.shape[0]:,} rows with {len(counts):,} labels: {', '.join(commonest)}{more}"
    )


def _columns(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _labels(text: str) -> str | int | list[str]:
    if text.lower().endswith((".xml", ".npz")):
        return text
    return int(text) if re.fullmatch(r"-?\d+", text) else _columns(text)


def _mark(text: str) -> str:
    return {"tab": "\t", r"\t": "\t", r"\n": "\n", "space": " "}.get(text, text)
