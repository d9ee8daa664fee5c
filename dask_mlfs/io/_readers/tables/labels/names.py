"""The names of a source's labels, once all its blocks are parsed."""

import re
from collections.abc import Callable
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
from dask_mlfs.io._readers.tables.labels.separators import SEPARATORS, choose_separator, find_fault
from dask_mlfs.io._readers.tables.labels.tags import Evidence, Splitter
from dask_mlfs.io._readers.tables.roles import Roles

_FRACTION = re.compile(r"0?\.\d*[1-9]\d*|\d(\.\d+)?e-\d+")


class LabelColumns(NamedTuple):
    names: list[str]
    get: Getter
    one_a_row: bool = False


def settle_labels(parts: list[Part], roles: Roles, options: Options) -> LabelColumns:
    if not roles.tags:
        return LabelColumns(roles.flags, attrgetter("Y"))
    evidence: list[Evidence] = [part.summary.evidence for part in parts]
    lengths = set().union(*(each.list_lengths for each in evidence))
    if -1 not in lengths and any(each.proves_positions for each in evidence):
        if len(lengths) == 1:
            names = list(map(str, range(*lengths)))
            return LabelColumns(names, partial(_lists, Splitter("", positions=True)))
        if max(lengths) > 2:
            raise Mismatch(f"the lists of 0 and 1 differ in length: {sorted(lengths)[:5]}")

    splitter = partial(Splitter, splits_items=bool(options.label_separator))
    find = cache(lambda mark: _find_names(parts, splitter(mark)))
    separator = options.label_separator
    if separator is None:
        separator = _choose(evidence, roles, options, lambda mark: find(mark)[0])
    found, most_in_a_row = find(separator)
    unknown = {"?"} if any(part.unlabelled for part in parts) else set()
    get = partial(_lists, splitter(separator))
    return LabelColumns(sorted_names([found - unknown]), get, most_in_a_row == 1)


def _choose(
    evidence: list[Evidence], roles: Roles, options: Options, names_by: Callable[[str], set[str]]
) -> str:
    commonest = {cell for each in evidence for cell in each.commonest}
    _require_no_scores(commonest or names_by(""), roles.tags)
    used = {mark for each in evidence for mark in each.separators}
    separators = "".join(mark for mark in SEPARATORS if mark in used)
    if len(roles.tags) > 1 and commonest and not separators and not find_fault(commonest, ""):
        return ""  # A name in each cell.
    known = set(options.like.label_names if options.like else ())
    return choose_separator(separators, commonest, names_by, known)


def _require_no_scores(names: set[str], columns: list[str]) -> None:
    scores = set(filter(_FRACTION.fullmatch, names))
    if scores and names - scores <= {*cells.ONE, *cells.ZERO}:
        raise Mismatch(
            f"{show(columns)} holds scores such as {min(scores)}, not labels. Round them to 0 and "
            "1, or pass label_separator='' (--label-separator) if they are names"
        )


def _find_names(parts: list[Part], splitter: Splitter) -> tuple[set[str], int]:
    """With the most that one row has."""
    splitting = [call(_describe, splitter, part.block) for part in parts]
    names, most = zip(*compute(splitting, "Finding labels"), strict=True)
    return set().union(*names), max(most)


def _lists(splitter: Splitter, block: Block) -> pa.Array:
    return splitter.split(block.Y.distinct).take(block.Y.of_row)


def _describe(splitter: Splitter, block: Block) -> tuple[list[str], int]:
    lists = splitter.split(block.Y.distinct)
    return names_in(lists), pc.max(pc.list_value_length(lists)).as_py() or 0
