"""Parse and tokenize once, into a corpus that every verb opens at once."""

import argparse

import dask_mlfs as mlfs
from dask_mlfs.cli._data import add_data_options
from dask_mlfs.cli._output import add_output_options, announce, require_free
from dask_mlfs.cli._storage import writing
from dask_mlfs.cli._text import add_text_options, read_features


def add_options(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    add_text_options(parser)
    add_output_options(parser, "the folder to write", required=True)


def run(options: argparse.Namespace) -> None:
    require_free(options)
    data = read_features(options)
    mlfs.write(data, options.output, format="store", **writing(options))
    announce(options, data)
