"""Cross-validate methods, feature counts and classifiers against simple baselines."""

import argparse
import sys
from dataclasses import asdict
from typing import Any

import dask_mlfs as mlfs
from dask_mlfs.cli._data import add_data_options, read_data
from dask_mlfs.cli._methods import feature_count
from dask_mlfs.cli._output import (
    add_json_option,
    add_output_options,
    print_json,
    print_table,
    require_free_table,
)
from dask_mlfs.cli._report import add_report_option, plan_report
from dask_mlfs.cli._scheduler import positive
from dask_mlfs.cli._storage import writing
from dask_mlfs.cli._text import add_text_options, given_parameters


def add_options(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    add_text_options(parser)
    add = parser.add_argument_group("what to compare", "lists have commas between").add_argument
    listed: dict[str, Any] = {"type": names, "metavar": "NAMES"}
    add("--method", **listed, default="dmmc,ig", help="as for select; default %(default)s")
    add("-k", type=counts, default="auto", help="counts, fractions or auto; default %(default)s")
    add("--classifier", **listed, default="linear", help="as for train; default %(default)s")
    add("--baselines", **listed, default="all,random,frequent", help="default %(default)s; or ''")
    add(
        "--thresholds",
        choices=("tuned", "plain"),
        default="tuned",
        help="as for train; default %(default)s",
    )
    add("--folds", type=positive, default=5, help="default 5")
    add("--seed", type=int, default=0, help="for every random choice; default 0")
    add_json_option(parser)
    add_output_options(parser, "also write every mean and spread, as .csv, .tsv, .json or .jsonl")
    add_report_option(parser)


def run(options: argparse.Namespace) -> None:
    require_free_table(options)
    report = plan_report(options, "write_comparison_report", "Methods compared on")
    data = read_data(options)
    comparison = mlfs.compare(
        data,
        methods=options.method,
        n_features=options.k,
        classifiers=options.classifier,
        cv=options.folds,
        vectorizer=given_parameters(options, data) or None,
        baselines=options.baselines,
        thresholds=options.thresholds,
        random_state=options.seed,
    )
    found = comparison.to_dict()
    if options.output:
        mlfs.io.write_records(found["summary"], options.output, **writing(options))
    report(comparison)
    recommendation = comparison.recommend()
    if options.json:
        recommended = asdict(recommendation) if recommendation else None
        print_json({"seed": options.seed, "recommendation": recommended, **found})
    else:
        print_table(comparison.headlines())
    if recommendation:
        sys.stdout.flush()  # In a log of both streams, the advice still follows the table.
        print(recommendation, file=sys.stderr)


def names(text: str) -> list[str]:
    """An option's type: a,b."""
    return [name.strip() for name in text.split(",") if name.strip()]


def counts(text: str) -> list[int | float | str]:
    """An option's type: 25,0.1,auto."""
    return [feature_count(each) for each in names(text)]
