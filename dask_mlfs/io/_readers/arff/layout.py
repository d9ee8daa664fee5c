"""How attributes become the columns of X and Y."""

import reprlib
import warnings
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dask_mlfs.io._errors import ReadError
from dask_mlfs.io._files import File
from dask_mlfs.io._readers.arff.header import Attribute, Header, read_header
from dask_mlfs.io._readers.arff.labels import find_labels
from dask_mlfs.io._readers.arff.parser import NUMERIC, Coding, make_schema
from dask_mlfs.io._readers.arff.rows import RowParser
from dask_mlfs.io._readers.common.interface import Options

_ZERO_AND_ONE = (("0", "1"), ("0.0", "1.0"))
_NO_AND_YES = (("false", "true"), ("no", "yes"))


class Layout(NamedTuple):
    header: Header
    feature_names: list[str]
    label_names: list[str]
    parser: RowParser


def read_layout(file: File, options: Options) -> Layout:
    header = read_header(file)
    attributes = header.attributes
    labels = find_labels(file, header, options)
    is_label = set(labels)
    features = _find_features(file, attributes, is_label)

    codings = [_coding(attribute.values) for attribute in attributes]
    for at in labels:
        codings[at] = _label_coding(file, attributes[at])
    first_columns = [-1] * len(attributes)
    columns: list[str] = []
    fills: list[float] = []
    for at in features + labels:
        names = (
            [attributes[at].name] if at in is_label else _column_names(attributes[at], codings[at])
        )
        first_columns[at] = len(columns)
        columns += names
        fills += [options.missing or 0.0 if codings[at] is NUMERIC else 0.0] * len(names)

    n_features = len(columns) - len(labels)
    parser = RowParser(
        schema=make_schema(codings, first_columns),
        attribute_names=[attribute.name for attribute in attributes],
        label_names=columns[n_features:],
        fills=np.array(fills[:n_features], np.float64),
    )
    return Layout(header, columns[:n_features], columns[n_features:], parser)


def _label_coding(file: File, label: Attribute) -> Coding:
    words = {value.lower(): value for value in label.values or ()}
    for no, yes in _NO_AND_YES:
        if words.keys() == {no, yes}:
            return Coding(tuple(words.values()), (words[yes],))
    if label.values is None or not _word_for_one(label.values):
        found = "text" if label.values is None else f"the values {reprlib.repr(label.values)}"
        raise ReadError(file.name, label.line, f"target {label.name!r} has {found}, not 0 and 1")
    return _coding(label.values)


def _find_features(file: File, attributes: list[Attribute], labels: set[int]) -> list[int]:
    if skipped := [attribute.name for attribute in attributes if attribute.values is None]:
        message = f"{file.name}: string and date attributes are left out: {reprlib.repr(skipped)}"
        warnings.warn(message, stacklevel=2)
    features = [at for at, a in enumerate(attributes) if a.values is not None and at not in labels]
    if not features:
        raise ReadError(file.name, None, "no numeric or nominal attribute is left as a feature")
    return features


@lru_cache(maxsize=64)
def _word_for_one(values: tuple[str, ...]) -> str | None:
    """How 1 is written, if `values` holds nothing but 0 and 1."""
    return next((one for zero, one in _ZERO_AND_ONE if {zero, one}.issuperset(values)), None)


@lru_cache(maxsize=64)
def _coding(values: tuple[str, ...] | None) -> Coding:
    if not values:
        return NUMERIC
    if one := _word_for_one(values):
        return Coding(values, (one,))
    return Coding(values, values[1:] if len(values) == 2 else values)


def _column_names(attribute: Attribute, coding: Coding) -> list[str]:
    if coding is NUMERIC or _word_for_one(coding.values):
        return [attribute.name]
    return [f"{attribute.name}={value}" for value in coding.marked]
