"""Print the features that matter, best first."""

import argparse

import dask_mlfs as mlfs
from dask_mlfs.cli._data import add_data_options
from dask_mlfs.cli._methods import add_method_options, make_selector
from dask_mlfs.cli._output import (
    add_json_option,
    add_output_options,
    print_json,
    print_table,
    require_free,
)
from dask_mlfs.cli._text import add_text_options, read_features


def add_options(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    add_text_options(parser)
    add_method_options(parser)
    add_json_option(parser)
    add_output_options(parser, "also write the table, as .csv, .tsv, .json or .jsonl")


def run(options: argparse.Namespace) -> None:
    require_free(options)
    selector = make_selector(options)
    data = read_features(options)
    report = selector.fit(data.X, data.Y).report(data.feature_names, data.label_names)
    features = report.to_dict("records")
    if options.output:
        mlfs.io.write_records(features, options.output, overwrite=options.overwrite)
    if options.json:
        print_json({"method": options.method, "seed": options.seed, "features": features})
    else:
        print_table(features)
