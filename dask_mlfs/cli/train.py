"""Select features, fit a classifier on them, and save both as one model."""

import argparse
import sys

import dask_mlfs as mlfs
from dask_mlfs.cli._classifiers import add_classifier_options, make_classifier
from dask_mlfs.cli._data import add_data_options, read_data
from dask_mlfs.cli._methods import add_method_options, make_optional_selector
from dask_mlfs.cli._output import (
    add_json_option,
    add_output_options,
    print_json,
    require_free,
    save_model,
)
from dask_mlfs.cli._text import add_text_options, make_vectorizer


def add_options(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    add_text_options(parser)
    add_method_options(parser)
    add_classifier_options(parser)
    add_json_option(parser)
    add_output_options(parser, "the model file to write", required=True)
    parser.epilog = "--method none keeps every feature."


def run(options: argparse.Namespace) -> None:
    require_free(options)
    selector = make_optional_selector(options)
    classifier = make_classifier(options)
    data = read_data(options)
    vectorizer = make_vectorizer(options, data, selector)
    save_model(options, mlfs.train(data, vectorizer, selector, classifier))
    recall = getattr(classifier, "expected_recall_", None)
    if recall is not None:
        print(
            f"At a precision of {options.precision:.1%}, expect a recall of {recall:.1%}.",
            file=sys.stderr,
        )
    if options.json:
        features = vectorizer.get_feature_names_out() if vectorizer else data.feature_names
        sizes = {
            "n_samples": data.X.shape[0],
            "n_features": len(features),
            "n_selected": classifier.n_features_in_,
            "n_labels": len(data.label_names),
        }
        promise = {"precision": options.precision, "expected_recall": recall}
        print_json(sizes if recall is None else sizes | promise)
