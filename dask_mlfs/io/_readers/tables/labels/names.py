"""The names of a source's labels, once all its blocks are parsed."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from operator import attrgetter
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from dask_mlfs._blocks.graph import call
from dask_mlfs._blocks.run import compute
from dask_mlfs.io._readers.common.interface import Block, Options
from dask_mlfs.io._readers.common.parsing import Part
from dask_mlfs.io._readers.common.stacking import Getter, names_in, sorted_names
from dask_mlfs.io._readers.tables import cells
from dask_mlfs.io._readers.tables.columns import Mismatch, show
from dask_mlfs.io._readers.tables.labels.separators import (
    SEPARATORS,
    choose_separator,
    find_fault,
    require_whole_items,
)
from dask_mlfs.io._readers.tables.labels.tags import Evidence, Splitter
from dask_mlfs.io._readers.tables.roles import Roles

_FRACTION = re.compile(r"0?\.\d*[1-9]\d*|\d(\.\d+)?e-\d+")


class LabelColumns(NamedTuple):
    names: list[str]
    get: Getter
    one_a_row: bool = False


class _Found(NamedTuple):
    names: set[str]
    most_in_a_row: int


def settle_labels(parts: list[Part], roles: Roles, options: Options) -> LabelColumns:
    if not roles.tags:
        return LabelColumns(roles.flags, attrgetter("Y"))
    evidence: list[Evidence] = [part.summary.evidence for part in parts]
    is_stated = bool(options.label_separator)
    find = cache(lambda mark: _find_names(parts, Splitter(mark, splits_items=is_stated)))
    lengths = set().union(*(each.list_lengths for each in evidence))
    if -1 not in lengths and any(each.proves_positions for each in evidence):
        if len(lengths) == 1:
            names = list(map(str, range(*lengths)))
            return LabelColumns(names, partial(_lists, Splitter("", positions=True)))
        if max(lengths) > 2:
            raise Mismatch(f"the lists of 0 and 1 differ in length: {sorted(lengths)[:5]}")

    separator = options.label_separator
    if separator is None:
        _require_no_scores(_commonest(evidence) or find("").names, roles.tags)
        separator = _choose(evidence, roles, options, lambda mark: find(mark).names)
    found = find(separator)
    unknown = {"?"} if any(part.unlabelled for part in parts) else set()
    get = partial(_lists, Splitter(separator, splits_items=is_stated))
    return LabelColumns(sorted_names([found.names - unknown]), get, found.most_in_a_row == 1)


def _choose(
    evidence: list[Evidence], roles: Roles, options: Options, names_by: Callable[[str], set[str]]
) -> str:
    separators = "".join(
        mark for mark in SEPARATORS if any(mark in each.separators for each in evidence)
    )
    commonest = _commonest(evidence)
    if not commonest:
        require_whole_items(names_by(""))
        return ""
    if (
        len(roles.tags) > 1 and not separators and not find_fault(commonest, "")
    ):  # A name in each cell.
        return ""
    known = set(options.like.label_names if options.like else ())
    return choose_separator(separators, commonest, names_by, known)


def _commonest(evidence: Sequence[Evidence]) -> set[str]:
    return {cell for each in evidence for cell in each.commonest}


def _require_no_scores(names: set[str], columns: list[str]) -> None:
    scores = set(filter(_FRACTION.fullmatch, names))
    if scores and names - scores <= {*cells.ONE, *cells.ZERO}:
        raise Mismatch(
            f"{show(columns)} holds scores such as {min(scores)}, not labels. Round them to 0 and "
            "1, or pass label_separator='' (--label-separator) if they are names"
        )


def _find_names(parts: list[Part], splitter: Splitter) -> _Found:
    splitting = [call(_describe, splitter, part.block) for part in parts]
    names, most = zip(*compute(splitting, "Finding labels"), strict=True)
    return _Found(set().union(*names), max(most))


def _lists(splitter: Splitter, block: Block) -> pa.Array:
    return splitter.split(block.Y)


def _describe(splitter: Splitter, block: Block) -> tuple[list[str], int]:
    lists = _lists(splitter, block)
    return names_in(lists), pc.max(pc.list_value_length(lists)).as_py() or 0
