"""Tag each row with a saved model: one row out for each row in, in order."""

import argparse
import sys
from typing import Any

import dask_mlfs as mlfs
from dask_mlfs.cli._data import add_data_options, read_data
from dask_mlfs.cli._fitting import load_fitted, with_label_names
from dask_mlfs.cli._output import add_json_option, add_output_options, announce, require_free_table
from dask_mlfs.cli._scheduler import positive
from dask_mlfs.cli._storage import writing


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file from train")
    add_data_options(parser)
    parser.add_argument(
        "--top", type=positive, metavar="N", help="the N best labels, whatever their thresholds"
    )
    add = parser.add_mutually_exclusive_group().add_argument
    add("--scores", action="store_true", help="add each given label's score")
    add("--explain", action="store_true", help="a row for each term of each tag: what it added")
    add_json_option(parser)
    add_output_options(parser, "a .csv, .tsv, .json or .jsonl file; default CSV on stdout")


def run(options: argparse.Namespace) -> None:
    require_free_table(options)
    model = with_label_names(load_fitted(options), options)
    options.labels = False
    data = read_data(options, like=model)
    if options.explain:
        tags = _explained(data, model, options.top)
    else:
        tags = mlfs.tag(data, model, top=options.top, scores=options.scores)
    if options.output:
        mlfs.io.write_batches(tags, options.output, **writing(options))
        written = "explanations" if options.explain else "labels"
        announce(options, f"the {written} of {data.X.shape[0]:,} rows")
    else:
        mlfs.io.print_batches(tags, sys.stdout, ".json" if options.json else ".csv")


def _explained(data: "mlfs.Dataset", model: Any, top: int | None) -> Any:
    import pyarrow as pa

    table = mlfs.explain(data, model, top=top)
    return pa.Table.from_pandas(table, preserve_index=False).to_reader()
