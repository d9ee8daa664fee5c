"""Count the rows, features and labels."""

import argparse

import dask_mlfs as mlfs
from dask_mlfs._markup import show
from dask_mlfs.cli._data import add_data_options
from dask_mlfs.cli._output import add_json_option, print_json
from dask_mlfs.cli._text import add_text_options, read_features


def add_options(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    add_text_options(parser)
    add_json_option(parser)


def run(options: argparse.Namespace) -> None:
    data = read_features(options)
    facts = mlfs.describe(data.X, data.Y)._asdict()
    counts = dict(zip(data.label_names, facts.pop("label_counts").tolist(), strict=True))
    if options.json:
        print_json({**facts, "label_counts": counts})
        return
    commonest = sorted(counts, key=counts.__getitem__, reverse=True)[:5]
    facts["commonest_labels"] = [f"{name} ({counts[name]})" for name in commonest]
    for name, value in facts.items():
        print(f"{name:<21}{show(value)}")
