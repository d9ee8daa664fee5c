"""Print the features that matter, best first."""

import argparse

from dask_mlfs.cli._data import add_data_options, read_data
from dask_mlfs.cli._methods import add_method_options, make_selector
from dask_mlfs.cli._output import add_json_option, print_json, print_table


def add_options(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    add_method_options(parser)
    add_json_option(parser)


def run(options: argparse.Namespace) -> None:
    selector = make_selector(options)
    data = read_data(options)
    report = selector.fit(data.X, data.Y).report(data.feature_names, data.label_names)
    features = report.to_dict("records")
    if options.json:
        print_json({"method": options.method, "seed": options.seed, "features": features})
    else:
        print_table(features)
