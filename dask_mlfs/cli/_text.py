"""The options that turn text into terms."""

import argparse
from functools import partial
from typing import Any

import dask_mlfs as mlfs
from dask_mlfs.cli._data import read_data
from dask_mlfs.cli._fitting import FittingFlag, FittingOption
from dask_mlfs.cli._scheduler import positive
from dask_mlfs.cli._storage import read_text

_PARAMETERS = (
    "min_df",
    "max_df",
    "max_features",
    "analyzer",
    "ngram_range",
    "pieces",
    "token_pattern",
    "stop_words",
    "weighting",
    "sublinear_tf",
)


def add_text_options(parser: argparse.ArgumentParser) -> None:
    defaults = "train, evaluate and compare choose these to suit the text; other verbs count words"
    group = parser.add_argument_group("terms, for raw text", defaults)
    add = partial(group.add_argument, action=FittingOption)
    limit: dict[str, Any] = {"type": count_or_share, "metavar": "N"}
    add("--min-df", **limit, help="the fewest documents, or their share, for a term")
    add("--max-df", **limit, help="the most documents, or their share, for a term")
    add("--max-features", type=positive, metavar="N", help="keep the N most used")
    add(
        "--analyzer",
        choices=("auto", "word", "char", "char_wb"),
        help="default auto: words in any script",
    )
    add("--ngrams", dest="ngram_range", type=lengths, metavar="LOW-HIGH", help="such as 1-2")
    add("--pieces", action=FittingFlag, help="whether pieces of words are terms too")
    add("--token-pattern", metavar="REGEX", help="your own rule for what a word is")
    add("--stop-words", metavar="FILE", help="a file of words, or english")
    add("--weighting", choices=("count", "binary", "tfidf"))
    add("--sublinear-tf", action=FittingFlag, help="whether tf-idf takes 1 + log(count)")


def count_or_share(text: str) -> int | float:
    """An option's type: 1 is a count, and 1.0 is a share."""
    return int(text) if text.isdecimal() else float(text)


def lengths(text: str) -> tuple[int, int]:
    """An option's type: 2-3, or 3 for 1-3."""
    low, _, high = text.replace(",", "-").rpartition("-")
    return int(low or 1), int(high)


def make_vectorizer(
    options: argparse.Namespace, data: "mlfs.Dataset", selector: "mlfs.Selector | None"
) -> "mlfs.TextVectorizer | None":
    """For a tagger, if the data is text."""
    given = given_parameters(options, data)
    return mlfs.make_vectorizer(data.X, selector, **given) if data.is_text else None


def given_parameters(options: argparse.Namespace, data: "mlfs.Dataset") -> dict[str, Any]:
    given = {name: value for name in _PARAMETERS if (value := getattr(options, name)) is not None}
    if given and not data.is_text:
        raise ValueError(f"{', '.join(given)}: these apply to raw text, and the data is numeric.")
    if given.get("stop_words", "english") != "english":
        given["stop_words"] = read_text(given["stop_words"], options).split()
    return given


def read_features(options: argparse.Namespace) -> "mlfs.Dataset":
    """The data, as terms if it is text."""
    data = read_data(options)
    return mlfs.vectorize(data, mlfs.TextVectorizer(**given_parameters(options, data)))
