"""Write the data with the selected features alone."""

import argparse

import dask_mlfs as mlfs
from dask_mlfs.cli._data import add_data_options, read_for_model
from dask_mlfs.cli._fitting import load_fitted
from dask_mlfs.cli._methods import add_method_options, make_selector
from dask_mlfs.cli._output import add_output_options, announce, require_free
from dask_mlfs.cli._storage import writing
from dask_mlfs.cli._text import add_text_options, read_features


def add_options(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    add_text_options(parser)
    add_method_options(parser)
    parser.add_argument("--model", help="apply this file from select or train, and fit nothing")
    add_output_options(parser, "a .arff or .libsvm file, or a corpus folder", required=True)


def run(options: argparse.Namespace) -> None:
    require_free(options)
    if not options.model:
        selector = make_selector(options)
        data = read_features(options)
        model = mlfs.train(data, selector)
    else:
        model = load_fitted(options)
        data = read_for_model(options, model)
    reduced = mlfs.transform(data, model)
    mlfs.write(reduced, options.output, **writing(options))
    announce(options, reduced)
