"""From LIBSVM files to one dataset."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import regex
from scipy.sparse import csr_array

from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._errors import ReadError
from dask_mlfs.io._files import File
from dask_mlfs.io._readers.common.interface import Block, Options
from dask_mlfs.io._readers.common.lines import plain_lines
from dask_mlfs.io._readers.common.numbered import MOST
from dask_mlfs.io._readers.common.parsing import Part, parse_lines
from dask_mlfs.io._readers.common.splitting import Body
from dask_mlfs.io._readers.common.stacking import stack_blocks
from dask_mlfs.io._readers.libsvm.header import SIZES, Header, read_header
from dask_mlfs.io._readers.libsvm.numbering import Seen, number_features, number_labels
from dask_mlfs.io._readers.libsvm.parser import parse_rows

_ROW = regex.compile(rb"(?:[-+\d.]++(?:, *+[-+\d.]++)*+(?!:))?(?:\s*+(?:\d++|qid):[-+\d.eE]++)*+")


def recognises(lines: list[bytes]) -> bool:
    if lines[0].startswith(b"#") and SIZES.fullmatch(lines[0].strip()):
        return True
    rows = [row for line in lines if (row := line.partition(b"#")[0].strip())]
    sound = [row for row in rows if _ROW.fullmatch(row) or SIZES.fullmatch(row)]
    # A few bad lines should get an error that points at them.
    return 2 * len(sound) >= len(rows) and any(b":" in row for row in sound)


def read(files: Sequence[File], options: Options) -> Dataset:
    headers = [read_header(file) for file in files]
    bodies = [
        Body(file, partial(_parse, header), header.n_bytes, header.n_lines)
        for file, header in zip(files, headers, strict=True)
    ]
    parts = parse_lines(bodies, options)
    _require_all_rows(files, headers, parts)

    seen_features, seen_labels = map(Seen.merge, zip(*(p.summary for p in parts), strict=True))
    like, zero_based = options.like, options.zero_based
    try:
        features = number_features(
            seen_features,
            _agreed(headers, "features"),
            _agreed(headers, "zero_based") if zero_based is None else zero_based,
            like.feature_names if like else [],
        )
        labels = number_labels(
            seen_labels, _agreed(headers, "labels"), like.label_names if like else []
        )
    except ValueError as error:
        raise ReadError(files[0].name, headers[0].line, str(error)) from None
    if not features.names:
        raise ReadError(files[0].name, None, "it has no features; is it empty or cut short?")

    X = partial(_shift, "X", features.first)
    Y = partial(_shift, "Y", labels.first)
    return stack_blocks(parts, "sparse", features.names, labels.names, X, Y)


def _parse(header: Header, text: bytes) -> Block:
    # Until every block is seen, n columns may be those from 1 to n.
    last_index = MOST["features"] if header.features is None else header.features
    last_label = MOST["labels"] if header.labels is None else header.labels
    X, Y = parse_rows(plain_lines(text), last_index, last_label)
    summary = Seen.among(X.indices), Seen.among(Y.indices)
    X.eliminate_zeros()
    return Block(X, Y, summary=summary)


def _require_all_rows(files: Sequence[File], headers: list[Header], parts: list[Part]) -> None:
    found: Counter[int] = Counter()
    for part in parts:
        found[id(part.origin.file)] += part.n_rows
    for file, header in zip(files, headers, strict=True):
        if header.rows not in (None, rows := found[id(file)]):
            cause = f"the header gives {header.rows:,} rows, but {rows:,} follow; is it cut short?"
            raise ReadError(file.name, header.line, cause)


def _agreed(headers: list[Header], field: str) -> Any:
    """What the headers that state `field` say, or None."""
    stated = {getattr(header, field) for header in headers} - {None}
    if len(stated) > 1:
        raise ValueError(f"the files' headers disagree on {field}: {sorted(stated)}")
    return next(iter(stated), None)


def _shift(field: str, first: int, block: Block) -> csr_array:
    matrix = getattr(block, field)
    if not first:
        return matrix
    return csr_array((matrix.data, matrix.indices - first, matrix.indptr), shape=matrix.shape)
