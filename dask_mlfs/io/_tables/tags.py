"""Labels that are listed in one cell."""

import ast
import heapq
import re
import zlib
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dask_mlfs._core.parsing import BadLine
from dask_mlfs.io._tables import cells
from dask_mlfs.io._tables.columns import Mismatch, show

_MARKS = "|;,"
_SAMPLE_CELLS = 2000
_LISTS = pa.large_list(pa.large_string())
_ITEM = re.compile(r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|[^,\s'"][^,]*""")
_BRACKETED = re.compile(r"\[.*\]|\{.*\}|\(\s*(?:['\"\d].*[,'\"\d]\s*)?\)", re.DOTALL)
_ANGLED = re.compile(r"(?:<[^<>]+>)+")
_ADVICE = (
    "pass label_separator= (--label-separator) with what parts the labels, or '' if nothing does"
)


class Evidence(NamedTuple):
    """What a block's cells tell about the separator."""

    marked: dict[str, str]  # For each mark that occurs, a cell that has it.
    sample: list[str]


class Splitter(NamedTuple):
    """With `positions`, a cell such as [0, 1, 1] has the labels 1 and 2."""

    separator: str
    positions: bool = False

    def split(self, tags: pa.Array) -> pa.Array:
        """A list of names for each row."""
        if cells.is_list(tags) and not self.positions and _are_tidy(tags):
            return tags
        if cells.is_list(tags):
            return pa.array(map(self._tidy, tags.to_pylist()), _LISTS)
        coded = tags.dictionary_encode()
        lists = [self._tidy(self._items(cell)) for cell in coded.dictionary.to_pylist()]
        return pa.array(lists, _LISTS).take(coded.indices)

    def _items(self, cell: str) -> list[str]:
        if (items := _enclosed_items(cell)) is not None:
            return items
        if self.separator == " ":
            return cell.split()
        return cell.split(self.separator) if self.separator else [cell]

    def _tidy(self, items: list[str] | None) -> list[str]:
        names = [item.strip() for item in items or () if item and not item.isspace()]
        if self.positions:
            return [str(at) for at, name in enumerate(names) if name in cells.ONE]
        return names


def _are_tidy(lists: pa.Array) -> bool:
    names = pc.unique(lists.flatten()).to_pylist()
    return not lists.null_count and all(name and name == name.strip() for name in names)


def take_tags(column: pa.Array, name: str) -> pa.Array:
    """The column as strings or lists of them, to be split once the whole source is seen."""
    if cells.is_list(column):
        try:
            return column.cast(_LISTS)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            raise BadLine(0, f"column {name!r} holds {column.type}, not label names") from None
    tags = pc.utf8_trim_whitespace(cells.strings(column, name))
    # CSV leaves its quotes in a cell that has a space before them.
    tags = pc.replace_substring_regex(tags, r'^"([^"]*)"$', r"\1")
    if (unclosed := cells.matching(tags, r"""^\[['"\d][^\]]*$""")).any():
        raise cells.bad_cell(column, name, unclosed, "a list that is not closed")
    return tags


def unknown_tags(tags: pa.Array) -> np.ndarray:
    return np.zeros(len(tags), bool) if cells.is_list(tags) else cells.among(tags, ("?",))


def gather_evidence(tags: pa.Array) -> Evidence:
    distinct = [] if cells.is_list(tags) else pc.unique(tags).to_pylist()
    bare = [cell for cell in distinct if _enclosed_items(cell) is None]
    marked = {mark: next((cell for cell in bare if mark in cell), "") for mark in _MARKS + " "}
    return Evidence({mark: cell for mark, cell in marked.items() if cell}, _sample(bare))


def choose_splitter(
    evidence: list[Evidence], first: pa.Array, separator: str | None, known: list[str]
) -> Splitter:
    """One splitter for all blocks. `first` are the cells of the source's first rows.

    `known` are the labels that the source is expected to have, if any are.
    """
    splitter = Splitter(_separator(evidence, known) if separator is None else separator)
    rows = [row for row in splitter.split(first).to_pylist() if row]
    positions = (
        len({len(row) for row in rows}) == 1
        and set().union(*rows) <= {*cells.ONE, *cells.ZERO}
        and any(len(set(row)) < len(row) or row[0] > row[-1] for row in rows)
    )
    return splitter._replace(positions=positions)


def _separator(evidence: list[Evidence], known: list[str]) -> str:
    marked = {mark: cell for each in reversed(evidence) for mark, cell in each.marked.items()}
    in_names = set("".join(known))
    marked = {mark: cell for mark, cell in marked.items() if mark not in in_names}
    marks = [mark for mark in _MARKS if mark in marked]
    if len(marks) > 1:
        examples = show(list(dict.fromkeys(marked[mark] for mark in marks)))
        raise Mismatch(f"the label cells have each of {show(marks)}, as in {examples}; {_ADVICE}")
    if marks or not marked:
        return "".join(marks)
    if known or _words_recombine(_sample({cell for each in evidence for cell in each.sample})):
        return " "
    raise Mismatch(f"the label cell {marked[' ']!r} may be one label or several; {_ADVICE}")


def _words_recombine(sample: list[str]) -> bool:
    """Tags turn up alone and in other company. The words of a name such as Film Noir do not."""
    rows = [cell.split() for cell in sample]
    uses = Counter(word for row in rows for word in set(row))
    words = [word for row in rows if len(row) > 1 for word in row]
    shared = sum(uses[word] > 1 for word in words)
    return 2 * shared + (not set(words).isdisjoint(sample)) > len(words)


def _sample(distinct: Iterable[str]) -> list[str]:
    """A fair sample, which is the same when drawn from samples as when drawn from the whole."""
    return heapq.nsmallest(
        _SAMPLE_CELLS, distinct, key=lambda cell: (zlib.crc32(cell.encode()), cell)
    )


def _enclosed_items(cell: str) -> list[str] | None:
    """The items of a list as Python, JSON, NumPy or Stack Exchange prints it."""
    if _ANGLED.fullmatch(cell):
        return cell[1:-1].split("><")
    if not _BRACKETED.fullmatch(cell):
        return None
    inside = cell[1:-1]
    if re.fullmatch(r"[\d\s.]*", inside):
        return [number.rstrip(".") for number in inside.split()]
    return [_unquote(item) for item in _ITEM.findall(inside)]


def _unquote(item: str) -> str:
    if item[0] not in "'\"":
        return item
    try:
        # JSON writes a character beyond 16 bits as two escapes, which Python leaves apart.
        text = ast.literal_eval(item.replace("\\/", "/")) if "\\" in item else item[1:-1]
        return text.encode("utf-16", "surrogatepass").decode("utf-16")
    except (SyntaxError, ValueError):
        return item[1:-1]
