"""Print the features that matter, best first."""

import argparse
import sys

import dask_mlfs as mlfs
from dask_mlfs.cli._data import add_data_options
from dask_mlfs.cli._methods import add_method_options, make_selector
from dask_mlfs.cli._output import (
    add_json_option,
    add_output_options,
    print_json,
    print_table,
    require_free,
    save_model,
)
from dask_mlfs.cli._report import add_report_option, plan_report
from dask_mlfs.cli._storage import writing
from dask_mlfs.cli._text import add_text_options, read_features

_MOST_SHOWN = 200


def add_options(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    add_text_options(parser)
    add_method_options(parser)
    add_json_option(parser)
    add_output_options(parser, "also write the table (.csv, .tsv, .json, .jsonl) or else a model")
    add_report_option(parser)
    parser.add_argument(
        "--no-quality",
        action="store_true",
        help="for a quicker --report, do not measure the selection on held-out rows",
    )


def run(options: argparse.Namespace) -> None:
    require_free(options)
    report = plan_report(options, "write_selection_report", "Features selected from")
    selector = make_selector(options)
    data = read_features(options)
    model = mlfs.train(data, selector)
    features = selector.report(data.feature_names, data.label_names).to_dict("records")
    if options.output and mlfs.io.names_table(options.output):
        mlfs.io.write_records(features, options.output, **writing(options))
    elif options.output:
        save_model(options, model)
    if options.report and not options.no_quality:
        print("Measuring the selection for the report. --no-quality skips this.", file=sys.stderr)
    report(selector, data, quality=not options.no_quality)
    if options.json:
        print_json({"method": options.method, "seed": options.seed, "features": features})
    elif options.k == "auto" and len(features) > _MOST_SHOWN and sys.stdout.isatty():
        print_table(features[:_MOST_SHOWN])
        advice = "Choose a number with -k, or write them all with -o or a pipe"
        print(f"These are the best of {len(features):,} selected. {advice}.", file=sys.stderr)
    else:
        print_table(features)
