"""fastText lines: a document in which each word that starts with `__label__` is a label."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._errors import BadLine, ReadError
from dask_mlfs.io._files import ENCODING_ADVICE, File
from dask_mlfs.io._readers.common.interface import Block, Options
from dask_mlfs.io._readers.common.lines import plain_lines
from dask_mlfs.io._readers.common.parsing import parse_lines
from dask_mlfs.io._readers.common.splitting import Body
from dask_mlfs.io._readers.common.stacking import names_in, sorted_names, stack_blocks
from dask_mlfs.io._readers.tables.labels.separators import SEPARATORS, find_joined
from dask_mlfs.io._readers.tables.lines import read_start

_PREFIX = "__label__"
_LABEL = re.compile(rb"(?:^|\s)" + _PREFIX.encode())


def recognises(lines: list[bytes]) -> bool:
    return any(map(_LABEL.search, lines))


def read(files: Sequence[File], options: Options) -> Dataset:
    """Where rows are only to be tagged, a blank line is one too, so rows keep their numbers."""
    keeps_blank = options.skips_labels or not (options.needs_labels or _has_labels(files[0]))
    parse = partial(_parse, keeps_blank, options.label_separator)
    parts = parse_lines([Body(file, parse) for file in files], options)
    names = sorted_names(part.summary for part in parts)
    checks = options.label_separator is None and not options.skips_labels
    if checks and (fault := find_joined(names, SEPARATORS)):
        cause = f"{fault}; pass label_separator= (--label-separator) with that mark, or with ''"
        raise ReadError(files[0].name, None, cause)
    return stack_blocks(parts, "text", [], names)


def _has_labels(file: File) -> bool:
    return recognises([read_start(file)[1]])


def _parse(keeps_blank: bool, separator: str | None, text: bytes) -> Block:
    whole = _decode(plain_lines(text).removesuffix(b"\n"))
    lines = pc.ascii_trim_whitespace(pc.split_pattern(whole, "\n").flatten())
    written = np.flatnonzero(pc.binary_length(lines).to_numpy() + (keeps_blank and bool(text)))
    rows = pc.ascii_split_whitespace(lines.take(written))
    words = rows.flatten()

    if (nameless := pc.index(words, _PREFIX).as_py()) >= 0:
        row = pc.list_parent_indices(rows)[nameless].as_py()
        raise BadLine(int(written[row]), f"no name follows {_PREFIX}; is the file cut short?")

    is_label = pc.starts_with(words, _PREFIX).to_numpy(zero_copy_only=False)
    offsets = rows.offsets.to_numpy()
    labels_before = np.concatenate([[0], is_label.cumsum()])[offsets]
    names = pc.utf8_slice_codeunits(words.filter(is_label), len(_PREFIX))
    # People write __label__a, __label__b and __label__a,__label__b too.
    names = pc.replace_substring_regex(names, r"([^,;])[,;]+$", r"\1")
    between = f"[,;|]*{_PREFIX}" + (f"|{re.escape(separator)}" if separator else "")
    split = pc.split_pattern_regex(names, between)
    labels = pa.LargeListArray.from_arrays(split.offsets.take(labels_before), split.flatten())
    others = pa.LargeListArray.from_arrays(offsets - labels_before, words.filter(~is_label))
    documents = pc.binary_join(others, pa.scalar(" ", pa.large_string()))
    return Block(documents, labels, summary=names_in(labels))


def _decode(text: bytes) -> pa.Array:
    try:
        return pa.array([text.decode().replace("\N{NO-BREAK SPACE}", " ")], pa.large_string())
    except UnicodeDecodeError as error:
        line = text.count(b"\n", 0, error.start)
        raise BadLine(line, f"the text is not UTF-8; {ENCODING_ADVICE}") from None
