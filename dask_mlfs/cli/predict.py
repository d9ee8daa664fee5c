"""Tag each row with a saved model: one row out for each row in, in order."""

import argparse
import sys

import dask_mlfs as mlfs
from dask_mlfs.cli._data import add_data_options, read_data
from dask_mlfs.cli._output import add_json_option, add_output_options, announce, require_free
from dask_mlfs.cli._scheduler import positive


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file from train")
    add_data_options(parser)
    parser.add_argument(
        "--top", type=positive, metavar="N", help="the N best labels, whatever their thresholds"
    )
    parser.add_argument("--scores", action="store_true", help="add each given label's score")
    add_json_option(parser)
    add_output_options(parser, "a .csv, .tsv, .json or .jsonl file; default CSV on stdout")


def run(options: argparse.Namespace) -> None:
    require_free(options)
    if options.output:
        mlfs.io.table_suffix(options.output)
    model = mlfs.load_model(options.model)
    options.labels = False
    data = read_data(options, like=model)
    tags = mlfs.tag(data, model, top=options.top, scores=options.scores)
    if options.output:
        mlfs.io.write_batches(tags, options.output, overwrite=options.overwrite)
        announce(options, f"the labels of {data.X.shape[0]:,} rows")
    else:
        mlfs.io.print_batches(tags, sys.stdout, ".json" if options.json else ".csv")
