"""The options that choose a classifier."""

import argparse

import dask_mlfs as mlfs
from dask_mlfs.cli._fitting import FittingOption


def add_classifier_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--classifier",
        action=FittingOption,
        default="linear",
        metavar="NAME",
        help="linear (the default); a chain of svm, knn, nb or their vote; or mlm or adaboost",
    )
    parser.add_argument(
        "--thresholds",
        action=FittingOption,
        choices=("tuned", "plain"),
        default="tuned",
        help="tuned on held-out rows (the default), or the method's own",
    )


def make_classifier(options: argparse.Namespace) -> "mlfs.Classifier":
    return mlfs.make_classifier(options.classifier, options.thresholds, options.seed)
