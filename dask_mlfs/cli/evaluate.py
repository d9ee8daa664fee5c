"""Measure a saved model on labelled data, or cross-validate what train would fit."""

import argparse

import dask_mlfs as mlfs
from dask_mlfs.cli._classifiers import add_classifier_options, make_classifier
from dask_mlfs.cli._data import add_data_options, read_data, read_for_model
from dask_mlfs.cli._fitting import load_fitted, take_model
from dask_mlfs.cli._methods import add_method_options, make_optional_selector
from dask_mlfs.cli._output import (
    add_json_option,
    add_output_options,
    print_json,
    print_table,
    require_free_table,
)
from dask_mlfs.cli._scheduler import positive
from dask_mlfs.cli._storage import writing
from dask_mlfs.cli._text import add_text_options, make_vectorizer


def add_options(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    add_text_options(parser)
    add_method_options(parser)
    add_classifier_options(parser)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--model", help="a file from train, to test on DATA as it is; or write it before DATA")
    add("--test", nargs="+", metavar="FILE", help="fit on all of DATA, and test on this")
    add("--folds", type=positive, help="default 5")
    parser.add_argument("--per-label", action="store_true", help="a row for each label")
    add_json_option(parser)
    add_output_options(parser, "also write the table, as .csv, .tsv, .json or .jsonl")
    parser.epilog = "--method none keeps every feature."


def run(options: argparse.Namespace) -> None:
    require_free_table(options)
    if not options.model:
        take_model(options, alone=False)
    found = (_test_saved(options) if options.model else _fit_and_test(options)).to_dict()
    table = found["labels" if options.per_label else "summary"]
    if options.output:
        mlfs.io.write_records(table, options.output, **writing(options))
    if options.json:
        print_json(found)
    else:
        print_table(table)


def _test_saved(options: argparse.Namespace) -> "mlfs.Evaluation":
    if options.test or options.folds:
        raise ValueError("A saved model is tested on DATA as it is. Leave out --test and --folds.")
    model = load_fitted(options)
    return mlfs.evaluate(model, read_for_model(options, model), cv="prefit")


def _fit_and_test(options: argparse.Namespace) -> "mlfs.Evaluation":
    from sklearn.pipeline import make_pipeline

    selector, classifier = make_optional_selector(options), make_classifier(options)
    data = read_data(options)
    vectorizer = make_vectorizer(options, data, selector)
    model = make_pipeline(*filter(None, [vectorizer, selector, classifier]))
    test = None
    if options.test:
        test = read_data(argparse.Namespace(**vars(options) | {"data": options.test}), data)
    return mlfs.evaluate(model, data, cv=options.folds or 5, test=test, random_state=options.seed)
