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
    parser.add_argument(
        "--precision",
        action=FittingOption,
        type=float,
        metavar="SHARE",
        help="give as many tags as possible while this share of them is right, such as 0.95",
    )


def make_classifier(options: argparse.Namespace) -> "mlfs.Classifier":
    classifier = mlfs.make_classifier(options.classifier, options.thresholds, options.seed)
    if options.precision is None:
        return classifier
    if options.classifier != "linear":
        raise ValueError("--precision needs calibrated scores, which only --classifier linear has.")
    if options.thresholds != "tuned":
        raise ValueError("--precision sets the thresholds, so it takes no --thresholds plain.")
    return classifier.set_params(precision=options.precision)
