"""Print each label's most telling terms, from data or from a saved tagger."""

import argparse

import dask_mlfs as mlfs
from dask_mlfs.cli._data import add_data_options
from dask_mlfs.cli._fitting import load_fitted, take_model, with_label_names
from dask_mlfs.cli._output import (
    add_json_option,
    add_output_options,
    print_columns,
    print_json,
    require_free_table,
)
from dask_mlfs.cli._scheduler import positive
from dask_mlfs.cli._storage import writing
from dask_mlfs.cli._text import add_text_options, read_features


def add_options(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    add_text_options(parser)
    parser.add_argument("-n", type=positive, default=10, help="terms for each label; default 10")
    add_json_option(parser)
    add_output_options(parser, "write the table, as .csv, .tsv, .json or .jsonl")
    parser.epilog = "DATA may be a file from train."


def run(options: argparse.Namespace) -> None:
    require_free_table(options)
    if take_model(options, alone=True):
        source = with_label_names(load_fitted(options), options)
    else:
        source = read_features(options)
    table = mlfs.keywords(source, options.n)
    if options.output:
        mlfs.io.write_records(table.to_dict("records"), options.output, **writing(options))
    if options.json:
        print_json(table.to_dict("records"))
    elif len(table) and not options.output:
        table["sign"] = table["sign"].map({1: "+1", -1: "-1"})
        print_columns({name: table[name].tolist() for name in table})
