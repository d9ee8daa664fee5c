"""Count the rows, features and labels of data, or say what is in a saved model."""

import argparse
from typing import Any

import dask_mlfs as mlfs
from dask_mlfs._markup import show
from dask_mlfs.cli._data import add_data_options
from dask_mlfs.cli._fitting import load_fitted, take_model, with_label_names
from dask_mlfs.cli._output import add_json_option, print_json
from dask_mlfs.cli._text import add_text_options, read_features

_N_LABELS, _N_FEATURES = 5, 20


def add_options(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    add_text_options(parser)
    add_json_option(parser)
    parser.epilog = "DATA may be a saved model. --json has all its labels and features."


def run(options: argparse.Namespace) -> None:
    is_model = take_model(options, alone=True)
    if is_model:
        facts = mlfs.describe_model(with_label_names(load_fitted(options), options))
    else:
        facts = _describe_data(options)
    if options.json:
        print_json(facts)
        return
    counts = facts.pop("label_counts")
    commonest = sorted(counts, key=lambda name: -(counts[name] or 0))[:_N_LABELS]
    facts["first_labels" if None in counts.values() else "commonest_labels"] = [
        f"{name} ({counts[name]})" if counts[name] else name for name in commonest
    ]
    if is_model:
        facts["first_features"] = facts.pop("features")[:_N_FEATURES]
    for step in facts.pop("steps", []):
        print(f"{'step':<21}{show(step)}")
    for name, value in facts.items():
        if value not in (None, []):
            print(f"{name:<21}{show(value)}")


def _describe_data(options: argparse.Namespace) -> dict[str, Any]:
    data = read_features(options)
    facts = mlfs.describe(data.X, data.Y)._asdict()
    facts["label_counts"] = dict(zip(data.label_names, facts["label_counts"].tolist(), strict=True))
    return facts
