"""The options that choose a selector."""

import argparse

import dask_mlfs as mlfs
from dask_mlfs.cli._fitting import FittingOption
from dask_mlfs.cli._storage import read_text


def add_method_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-k",
        action=FittingOption,
        type=feature_count,
        default="auto",
        help="features to select: a count, a fraction such as 0.1, or auto (the default)",
    )
    parser.add_argument(
        "--method",
        action=FittingOption,
        default="dmmc",
        help="dmmc (the default), dmmc-pairwise, mean, vote, kruskal, or one scorer: "
        "ig, mi, fscore, npmi, npmi_paper, chi2, relief; for train and evaluate, also none",
    )
    parser.add_argument(
        "--cutoff",
        action=FittingOption,
        type=float,
        help="for --method kruskal without -k: from 0 to 1, higher keeps fewer; default 0.01",
    )
    for name, must in (("--include", "must"), ("--exclude", "must not")):
        what = f"terms or columns that {must} be selected, one a line"
        parser.add_argument(name, action=FittingOption, metavar="FILE", help=what)
    parser.add_argument("--seed", type=int, default=0, help="for every random choice; default 0")


def feature_count(text: str) -> int | float | str:
    """An option's type: what `n_features_to_select` takes."""
    return text if text == "auto" else float(text) if "." in text else int(text)


def make_selector(options: argparse.Namespace) -> "mlfs.Selector":
    selector = mlfs.make_selector(options.method, options.k, options.seed)
    selector.set_params(
        include=_lines(options.include, options), exclude=_lines(options.exclude, options)
    )
    if options.cutoff is None:
        return selector
    if options.method != "kruskal" or options.k != "auto":
        raise ValueError("--cutoff decides how many to keep. It needs --method kruskal and no -k.")
    return selector.set_params(cutoff=options.cutoff)


def make_optional_selector(options: argparse.Namespace) -> "mlfs.Selector | None":
    if options.method != "none":
        return make_selector(options)
    if options.k != "auto" or options.cutoff is not None or options.include or options.exclude:
        raise ValueError(
            "--method none keeps every feature, so it takes no -k or --cutoff, and no --include "
            "or --exclude."
        )
    return None


def _lines(path: str | None, options: argparse.Namespace) -> list[str] | None:
    if path is None:
        return None
    lines = read_text(path, options).splitlines()
    return [" ".join(line.split()) for line in lines if line.strip()]
